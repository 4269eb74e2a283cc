"""How far back a network reads, and how many samples make one token."""

import numpy as np

from shaftwright.forecasting.linear import autocorrelation
from shaftwright.forecasting.networks.settings import (
    LONGEST_PATCH,
    LONGEST_WINDOW,
    PAPER_WINDOW,
    NetworkOptions,
)

_TOKENS, _MOST_TOKENS = 32, 128
_LEAST_CORRELATION = 0.3
"""A weaker repeat explains under a tenth of the variance."""
_NEARLY_AS_STRONG = 0.95
_TRAINING_WINDOWS = 8
"""The training part is at least this many windows long."""


def with_look_back(options: NetworkOptions, training: np.ndarray, horizon: int) -> NetworkOptions:
    """`options`, with a window and a patch where none was given.

    The window just covers the lag at which the signal repeats best. What came next at that time
    then lies in its first tokens, where attention finds it much sooner than in the middle.
    """
    window = options.window
    if window is None:
        longest = longest_window(len(training))
        if options.patch:
            longest = min(longest, max(PAPER_WINDOW, _MOST_TOKENS * options.patch))
        lag = max(_repeat_lag(training, horizon, longest), PAPER_WINDOW)
        window = min(lag + -lag % (options.patch or _patch_for(lag)), longest)
    patch = options.patch or _patch_for(window)
    return options.model_copy(update={"window": window, "patch": patch})


def longest_window(samples: int) -> int:
    """The longest that is chosen or tuned. A short recording may still have the paper's."""
    usual = min(samples // _TRAINING_WINDOWS, LONGEST_WINDOW)
    return max(usual, min(samples // 3, PAPER_WINDOW))


def _repeat_lag(signal: np.ndarray, shortest: int, longest: int) -> int:
    """The shortest lag whose autocorrelation is nearly the strongest, or 0 if that is weak."""
    correlation = np.abs(autocorrelation(signal, longest))
    usable = correlation[shortest:]
    if usable.max(initial=0) < _LEAST_CORRELATION * correlation[0]:
        return 0
    return shortest + int(np.argmax(usable >= _NEARLY_AS_STRONG * usable.max()))


def _patch_for(window: int) -> int:
    """The power of two that gives up to 32 tokens. A step's cost grows with the tokens."""
    return min(1 << ((window - 1) // _TOKENS).bit_length(), LONGEST_PATCH)
