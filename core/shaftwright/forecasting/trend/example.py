"""A synthetic run to failure: a bearing that runs in, runs well, and then spalls its outer race."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.export import write_table
from shaftwright.files.recordings import Channel, Recording, write_recording
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.reading import Measuring, measured
from shaftwright.signals.synthetic import BearingRig, bearing_vibration

LIMIT_G = 0.5
_SO_FAR = 90
_TO_FAILURE = 115
_ONSET = 45
_STEP_H = 48.0
_RIG = BearingRig(resonances_hz=(1_250, 2_200))


def example_history(name: str) -> TrendHistory:
    """The run so far. It passes LIMIT_G some weeks later."""
    hours = _STEP_H * np.arange(1, _SO_FAR + 1, dtype=float)
    indicators, sensor = measured(_snapshots(_SO_FAR), Measuring())
    return TrendHistory(name, hours, False, indicators, synthetic=True, sensor=sensor)


def write_example(folder: Path, readings: int = _TO_FAILURE) -> Path:
    """Write the recordings and their manifest, whose path is returned."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: the folder is not empty. Name a new one.")
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for number, (name, channel) in enumerate(_snapshots(readings), 1):
        write_recording(Recording(name, (channel,)), folder / name)
        rows.append({"file": name, "time [h]": _STEP_H * number, "synthetic": "yes"})
    write_table(pd.DataFrame(rows), folder / "manifest.csv")
    return folder / "manifest.csv"


def _snapshots(readings: int) -> Iterator[tuple[str, Channel]]:
    random = np.random.default_rng(1)
    for number in range(readings):
        rig = replace(_RIG, noise=_RIG.noise * (1 + 0.5 * np.exp(-number / 5)))
        severity = 0.22 * np.expm1(np.clip(number - _ONSET, 0, _TO_FAILURE - _ONSET) / 24)
        samples = bearing_vibration(rig, "outer race", seconds=0.4, severity=severity, seed=number)
        load = random.lognormal(0, 0.04)
        channel = Channel("Drive end", load * samples[0], rig.rate_hz, "g")
        yield f"synthetic_{number + 1:03}.tdms", channel
