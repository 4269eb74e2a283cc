"""The figures by which a vibration signal is usually summed up."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shaftwright.files.channels import Recording
from shaftwright.files.samples import blocks_of
from shaftwright.files.text import counted
from shaftwright.results import ResultTable, Verdict

HEADERS = ("RMS", "Peak", "Mean", "Crest factor", "Kurtosis")


@dataclass(frozen=True)
class Statistics:
    """`rms` and `peak` are of the samples as they are, so they include any offset."""

    rms: float
    peak: float
    mean: float
    crest_factor: float
    """The peak over the RMS, both about the mean: 1.41 for a sine."""
    kurtosis: float
    """3 for Gaussian noise, and more where there are impacts."""


def statistics_of(samples: NDArray[np.float64]) -> Statistics:
    """The level and the impulsiveness of a signal.

    Parameters
    ----------
    samples
        One channel.

    Returns
    -------
    `rms`, `peak`, `mean`, `crest_factor` and `kurtosis`. The last two are NaN for a constant.

    Examples
    --------
    >>> round(sw.statistics_of(np.sin(np.arange(800) * np.pi / 4)).crest_factor, 2)
    1.41
    """
    mean, low, high = float(samples.mean(dtype=float)), float(samples.min()), float(samples.max())
    blocks = ((block - mean) ** 2 for block in blocks_of(samples))
    sums = np.sum([(squares.sum(), squares @ squares) for squares in blocks], axis=0)
    variance, fourth_moment = (sums / len(samples)).tolist()
    is_constant = low == high or variance**2 == 0
    return Statistics(
        rms=math.sqrt(variance + mean**2),
        peak=max(-low, high),
        mean=mean,
        crest_factor=math.nan if is_constant else max(high - mean, mean - low) / variance**0.5,
        kurtosis=math.nan if is_constant else fourth_moment / variance**2,
    )


@dataclass(frozen=True)
class RecordingSummary:
    recording: Recording

    @property
    def conclusion(self) -> Verdict:
        count = counted(len(self.recording.channels), "channel")
        return Verdict(
            f"{self.recording.name} holds {count}", not_checked=("levels against limits",)
        )

    def tables(self) -> list[ResultTable]:
        headers = ["Channel", "Samples", "Rate [Hz]", "Length [s]", "Unit", *HEADERS]
        rows = [each.values() for each in self.to_dict()["channels"]]
        whole = all(each.rate_hz % 1 == 0 for each in self.recording.channels)
        return [table_of_rows("Channels", headers, rows, {"Rate [Hz]": 0} if whole else {})]

    def to_dict(self) -> dict[str, Any]:
        channels = [
            {
                "name": each.name,
                "samples": len(each.samples),
                "rate_hz": each.rate_hz,
                "duration_s": each.duration_s,
                "unit": each.unit or None,
                **asdict(statistics_of(each.samples)),
            }
            for each in self.recording.channels
        ]
        return {"channels": channels, "warnings": self.recording.warnings}


def table_of_rows(
    caption: str,
    headers: list[str],
    rows: Iterable[Iterable[object]],
    decimals: dict[str, int] | None = None,
) -> ResultTable:
    import pandas as pd  # only here, since a command that prints JSON can do without it

    return ResultTable(caption, pd.DataFrame(map(list, rows), columns=headers), decimals or {})
