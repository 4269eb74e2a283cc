"""A channel at a lower rate, for work on the slow part of a long recording."""

from dataclasses import replace

import numpy as np

from shaftwright.files.channels import Channel
from shaftwright.files.samples import BLOCK_SAMPLES

# Double integration magnifies an alias near 1 Hz a million times against its source at 1 kHz.
_ATTENUATION_DB = 140
_FEWEST_SAMPLES = 4_000  # so that the filter's run-in is under 1 % of the recording


def decimated(channel: Channel, highest_hz: float) -> tuple[Channel, float]:
    """The channel, exact up to `highest_hz`, and the time of its first sample.

    The filter's run-in at each end is left out, since padding would add slow vibration.
    """
    samples = channel.samples
    step = int(min(channel.rate_hz / (3 * highest_hz), len(samples) / _FEWEST_SAMPLES))
    if step < 2:
        return channel, 0.0
    from scipy.signal import firwin, kaiserord, upfirdn

    count, beta = kaiserord(_ATTENUATION_DB, 2 / (3 * step))
    run_in = -(-count // step)
    taps = firwin(run_in * step + 1, 1 / step, window=("kaiser", beta))
    stride, parts = step * max(BLOCK_SAMPLES // step, 4 * run_in), []
    for start in range(0, len(samples) - run_in * step, stride):
        block = samples[start : start + stride + run_in * step]
        parts.append(upfirdn(taps, block, down=step)[run_in : -(-len(block) // step)])
    slow = replace(channel, samples=np.concatenate(parts), rate_hz=channel.rate_hz / step)
    return slow, run_in / 2 / slow.rate_hz
