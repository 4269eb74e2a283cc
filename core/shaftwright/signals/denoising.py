"""Wavelet denoising: shrink the detail coefficients that noise alone could have made."""

import math
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass
from typing import Any, Literal

import numpy as np
import pywt
from numpy.typing import ArrayLike, NDArray

from shaftwright.errors import InputError
from shaftwright.files.samples import BLOCK_SAMPLES, blocks_of, empty_result
from shaftwright.files.text import quoted
from shaftwright.results import ResultTable, Verdict
from shaftwright.signals.statistics import HEADERS, statistics_of, table_of_rows

Floats = NDArray[np.float64]
Rule = Literal["soft", "hard"]

WAVELETS = ("db4", "db2", "db6", "db8", "sym4", "sym8", "coif3", "haar")
_MEDIAN_OF_UNIT_NOISE = 0.6744897501960817


def universal_threshold(samples: ArrayLike, wavelet: str = "db4") -> Floats:
    """Donoho and Johnstone's σ·√(2 ln n), which noise alone hardly ever exceeds.

    σ is the deviation of white noise along the last axis, from the median finest detail.
    """
    finest = _decompose(np.asarray(samples), wavelet, 1)[-1]
    deviation = np.median(np.abs(finest), axis=-1) / _MEDIAN_OF_UNIT_NOISE
    return deviation * np.sqrt(2 * np.log(np.shape(samples)[-1]))


def denoise(
    samples: ArrayLike,
    wavelet: str = "db4",
    levels: int = 3,
    rule: Rule = "soft",
    threshold: ArrayLike | None = None,
) -> Floats:
    """Wavelet shrinkage along the last axis. Each window of a batch depends on itself alone.

    Parameters
    ----------
    samples
        One signal, or a batch of windows.
    wavelet, levels
        A discrete wavelet of PyWavelets, and how many levels of detail to shrink.
    rule, threshold
        "soft" or "hard", and the threshold in the signal's unit. By default the universal one.

    Returns
    -------
    The denoised samples, in the same shape.

    Examples
    --------
    >>> clean = np.sin(np.arange(4_000) / 50)
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.3, 4_000)
    >>> round(float(np.std(sw.denoise(noisy) - clean)), 1)
    0.1
    """
    samples = np.asarray(samples)
    approximation, *details = _decompose(samples, wavelet, levels)
    limit = np.asarray(universal_threshold(samples, wavelet) if threshold is None else threshold)
    if rule not in ("soft", "hard") or not (limit >= 0).all():
        raise InputError("The threshold must be soft or hard, and not negative. Correct it.")
    limit = limit.astype(approximation.dtype)[..., None]
    # pywt.threshold divides by each magnitude, which gives NaN in a silent stretch.
    if rule == "soft":
        details = [detail - np.clip(detail, -limit, limit) for detail in details]
    else:
        details = [detail * (np.abs(detail) > limit) for detail in details]
    return pywt.waverec([approximation, *details], wavelet, axis=-1)[..., : samples.shape[-1]]


@dataclass(frozen=True)
class WaveletLevel:
    """One band of the decomposition, with its energy (a sum of squares) before and after."""

    name: str
    low_hz: float
    high_hz: float
    energy_before: float
    energy_after: float


@dataclass(frozen=True, eq=False)
class Denoising:
    """A signal before and after. The noise is what denoising took away."""

    before: Floats
    after: Floats
    threshold: float
    levels: tuple[WaveletLevel, ...]
    unit: str = ""

    @property
    def snr_db(self) -> float:
        """The power kept over the power removed, both about their means."""
        pairs = zip(blocks_of(self.before), blocks_of(self.after), strict=True)
        means = self.before.mean(dtype=float), self.after.mean(dtype=float)
        kept = removed = np.float64(0)
        for before, after in pairs:
            kept += np.sum((after - means[1]) ** 2)
            removed += np.sum((before - means[0] - after + means[1]) ** 2)
        with np.errstate(all="ignore"):
            return float(10 * np.log10(kept / removed))

    def percentages(self, level: WaveletLevel) -> tuple[float, float]:
        """The level's energy before and after, in percent of the whole signal's before."""
        total = sum(each.energy_before for each in self.levels) or 1.0
        return 100 * level.energy_before / total, 100 * level.energy_after / total

    @property
    def conclusion(self) -> Verdict:
        threshold = f"{self.threshold:.4g} {self.unit}".rstrip()
        headline = f"SNR {self.snr_db:.1f} dB at a threshold of {threshold}"
        return Verdict(headline, not_checked=("whether what was removed is noise or impacts",))

    def tables(self) -> list[ResultTable]:
        signals = {"Before": self.before, "After": self.after}
        figures = [(name, *astuple(statistics_of(each))) for name, each in signals.items()]
        bands = [(e.name, e.low_hz, e.high_hz, *self.percentages(e)) for e in self.levels]
        headers = ["Level", "From [Hz]", "To [Hz]", "Energy before [%]", "Energy after [%]"]
        return [
            table_of_rows("Before and after", ["Signal", *HEADERS], figures),
            table_of_rows("Energy by level", headers, bands, dict.fromkeys(headers[1:3], 1)),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "before": asdict(statistics_of(self.before)),
            "after": asdict(statistics_of(self.after)),
            "snr_db": self.snr_db,
            "threshold": self.threshold,
            "levels": list(map(asdict, self.levels)),
        }


def compare_denoising(
    samples: Floats,
    rate_hz: float,
    wavelet: str = "db4",
    levels: int = 3,
    rule: Rule = "soft",
    strength: float = 1.0,
    unit: str = "",
) -> Denoising:
    """Denoise one signal at `strength` times the universal threshold."""
    _check_levels(len(samples), wavelet, levels)
    threshold = strength * _threshold_of_long(samples, wavelet)
    after, count = empty_result(samples), 0
    for piece, start, end in _pieces(samples, wavelet, levels):
        clean = denoise(piece, wavelet, levels, rule, threshold)[start:end]
        after[count : count + len(clean)] = clean
        count += len(clean)
    edges = [0.0, *(rate_hz / 2 ** (level + 1) for level in range(levels, -1, -1))]
    names = [f"Approximation {levels}", *(f"Detail {level}" for level in range(levels, 0, -1))]
    energies = (_energies(each, wavelet, levels) for each in (samples, after))
    bands = map(WaveletLevel, names, edges, edges[1:], *energies)
    return Denoising(samples, after, threshold, tuple(bands), unit)


def most_levels(length: int, wavelet: str = "db4") -> int:
    return int(pywt.dwt_max_level(length, wavelet))


def _pieces(samples: Floats, wavelet: str, levels: int) -> Iterator[tuple[Floats, int, int | None]]:
    """Each block with a margin on both sides, and where it starts and ends between those.

    All start on the coarsest level's grid, so a block gets the whole signal's coefficients.
    """
    margin = pywt.Wavelet(wavelet).dec_len * 2**levels
    stride = max(BLOCK_SAMPLES, margin)
    for start in range(0, len(samples), stride):
        before, stop = min(start, margin), start + stride
        piece = np.asarray(samples[start - before : stop + margin], float)
        yield piece, before, before + stride if stop < len(samples) else None


def _own_part(band: Floats, level: int, start: int, end: int | None) -> Floats:
    """Those of a piece's coefficients that belong to its block."""
    return band[start >> level : end and end >> level]


def _threshold_of_long(samples: Floats, wavelet: str) -> float:
    """`universal_threshold`, with no copy of the signal."""
    finest, count = empty_result(samples), 0
    for piece, start, end in _pieces(samples, wavelet, 1):
        own = _own_part(_decompose(piece, wavelet, 1)[-1], 1, start, end)
        finest[count : count + len(own)] = np.abs(own)
        count += len(own)
    noise = float(np.median(finest[:count], overwrite_input=True)) / _MEDIAN_OF_UNIT_NOISE
    return noise * math.sqrt(2 * math.log(len(samples)))


def _energies(samples: Floats, wavelet: str, levels: int) -> list[float]:
    mean, energies = samples.mean(dtype=float), np.zeros(levels + 1)
    for piece, start, end in _pieces(samples, wavelet, levels):
        # Zeros beyond the ends add no energy, so the levels sum to the signal's own.
        bands = pywt.wavedec(piece - mean, wavelet, mode="zero", level=levels)
        for number, band in enumerate(bands):
            own = _own_part(band, min(levels, levels + 1 - number), start, end)
            energies[number] += own @ own
    return list(energies.tolist())


def _decompose(samples: Floats, wavelet: str, levels: int) -> list[Floats]:
    _check_levels(samples.shape[-1], wavelet, levels)
    return list(pywt.wavedec(np.require(samples, requirements="W"), wavelet, level=levels, axis=-1))


def _check_levels(length: int, wavelet: str, levels: int) -> None:
    if wavelet not in pywt.wavelist(kind="discrete"):
        raise InputError(f"There is no wavelet {quoted(wavelet)}. Use {', '.join(WAVELETS)}.")
    if not 1 <= levels <= (most := most_levels(length, wavelet)):
        raise InputError(
            f"{length:,} samples allow {most} levels of {wavelet}, not {levels}. "
            "Use a longer signal or fewer levels."
        )
