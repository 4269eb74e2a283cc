"""The time of a log's rows."""

from __future__ import annotations

import numpy as np
import pandas as pd

from shaftwright.mechanics.beam import Array

_HALF_SECOND = pd.Timedelta(500, "ms")


def last_of(seconds: Array) -> int:
    """The row of the latest time. Of several, the last."""
    return len(seconds) - 1 - int(seconds[::-1].argmax())


def moments_of(seconds: Array) -> np.ndarray:
    return np.round(np.asarray(seconds) * 1000).astype("datetime64[ms]")


def when(seconds: float, is_elapsed: bool) -> str:
    """A time in a log, for a reader."""
    if is_elapsed:
        return f"{seconds:,.10g} s"
    moment = pd.Timestamp(seconds, unit="s") + _HALF_SECOND
    # A log of bare clock times has no date.
    return f"{moment:%H:%M:%S}" if seconds < 86_400 else f"{moment:%Y-%m-%d %H:%M:%S}"
