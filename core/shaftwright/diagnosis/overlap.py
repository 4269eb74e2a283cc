"""Recordings that share samples: overlapping windows of one record, and copies under other names.

As in audio fingerprinting, peaks serve as landmarks, and the pattern after each gives a key that
no shift, gain, offset or sign changes. Sorting the keys proposes pairs of recordings and their lag,
so that no two are compared otherwise. A pair is accepted if even its noise is the same.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import maximum_filter1d

from shaftwright.diagnosis.layout import resampled
from shaftwright.diagnosis.specimen import Indices, Samples, Specimen
from shaftwright.signals.demodulation import squared

_PEAK_SPAN = 25  # samples, among which a landmark is the largest
_SIGNS = 32  # in a key. Rounding flips few enough of them that many keys survive
_BLOCK, _MOST_BLOCKS = 128, 32  # of the comparison. A shorter overlap is not found
# The mean cosine of the phase differences. Steady tones agree in few bins, and copies in most.
_LEAST_COHERENCE = 0.7
# Repeated pencil-lead breaks correlate to 0.9999, but differ most where they are strongest.
# Rounding is white: its power at the signal's frequencies is about that at the others.
_MOST_COLOUR, _EXACT = 1.5, 1e-5


def with_overlaps_joined(specimens: Sequence[Specimen]) -> list[Specimen]:
    """Groups that share samples become one, under the first one's name, with a warning."""
    parents = {each.group: each.group for each in specimens}
    place = {group: number for number, group in enumerate(parents)}

    def root(group: str) -> str:
        while parents[group] != group:
            parents[group] = parents[parents[group]]
            group = parents[group]
        return group

    example = ""
    for versions in _at_native_and_lowest_rate(specimens):
        owners = [each for each in versions for _ in each.samples]
        channels = [row for each in versions for row in each.samples]
        for one, other, lag in _candidates(channels):
            groups = sorted({root(owners[at].group) for at in (one, other)}, key=place.__getitem__)
            if len(groups) == 2 and _are_copies(channels[one], channels[other], lag):
                parents[groups[1]] = groups[0]
                example = example or f"{owners[one].name} and {owners[other].name}"
    if not example:
        return list(specimens)
    warning = (
        f"Some recordings share samples, such as {example}. They are kept on one side of every "
        f"test, so the {len(parents):,} groups count as {len(set(map(root, parents))):,}."
    )
    return [
        replace(each, group=root(each.group), warnings=(warning, *each.warnings))
        for each in specimens
    ]


def _at_native_and_lowest_rate(specimens: Sequence[Specimen]) -> Iterator[Sequence[Specimen]]:
    """A resampled copy matches only at one rate, and a shifted one only at its own."""
    yield specimens
    rates = {each.rate_hz for each in specimens}
    if len(rates) > 1:
        yield [resampled(each, min(rates)) for each in specimens]


def _detail(channel: Samples) -> Samples:
    """A band-pass filter about a quarter of the rate, where copies differ least."""
    return np.asarray(channel[4:] - 2 * channel[2:-2] + channel[:-4])


def _landmarks(channel: Samples) -> tuple[np.ndarray, Indices]:
    """Each landmark's key and place. A key holds signs, and the gap to the next landmark."""
    detail = _detail(channel)
    size = np.abs(detail)
    peaks = np.flatnonzero((size == maximum_filter1d(size, _PEAK_SPAN)) & (size > 0))
    peaks = peaks[peaks <= len(detail) - _SIGNS]
    if len(peaks) < 2:
        return np.empty(0, np.int64), np.empty(0, np.intp)
    signs = sliding_window_view(detail > 0, _SIGNS)[peaks[:-1]]
    keys = np.packbits(signs == signs[:, :1]).view(np.uint32) + (np.diff(peaks) << _SIGNS)
    # A key that recurs is no evidence: a clean tacho signal is the same in every recording.
    keys, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return keys[counts == 1], peaks[first[counts == 1]]


def _candidates(channels: list[Samples]) -> list[list[int]]:
    """Two channels and a lag, wherever two keys or more agree on them."""
    found = [_landmarks(channel) for channel in channels]
    owners = np.arange(len(channels), dtype=np.int32).repeat([len(keys) for keys, _ in found])
    keys, places = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.argsort(keys, kind="stable")
    # Each is paired only with the next of the same key. That joins all, in linear time.
    same = np.flatnonzero(np.diff(keys[order]) == 0)
    one, other = order[same], order[same + 1]
    pairs = np.column_stack([owners[one], owners[other], places[one] - places[other]])
    pairs, votes = np.unique(pairs, axis=0, return_counts=True)
    return list(pairs[votes > 1].tolist())


def _are_copies(one: Samples, other: Samples, lag: int) -> bool:
    """Whether the channels are the same where they overlap, but for gain and rounding."""
    one, other = one[max(lag, 0) :], other[max(-lag, 0) :]
    length = min(len(one), len(other))
    if length < _BLOCK:
        return False
    starts = np.linspace(0, length - _BLOCK, min(length // _BLOCK, _MOST_BLOCKS)).astype(int)
    blocks = np.array([sliding_window_view(each, _BLOCK)[starts] for each in (one, other)], float)
    blocks -= blocks.mean(axis=2, keepdims=True)
    blocks = blocks[:, blocks.any(axis=2).all(axis=0)]  # silence is the same everywhere
    if not blocks.size:
        return False
    ours, theirs = fft.rfft(blocks * np.hanning(_BLOCK))
    gain = np.vdot(ours, theirs).real / np.vdot(ours, ours).real
    power, residual = (squared(each).mean(axis=0) for each in (theirs, theirs - gain * ours))
    is_rounding = np.average(residual, weights=power) < _MOST_COLOUR * residual.mean()
    is_exact = residual.sum() < _EXACT * power.sum()
    coherence = np.median(np.cos(np.angle(gain * ours * theirs.conj())).mean(axis=1))
    return bool(coherence > _LEAST_COHERENCE and (is_rounding or is_exact))
