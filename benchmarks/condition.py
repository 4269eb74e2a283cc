"""Bearing defects, the health trend and the condition survey."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import Feature, Row, best_of, command_seconds
from shaftwright.files.recordings import Channel, Recording, write_recording
from shaftwright.forecasting.trend.assessment import assess
from shaftwright.forecasting.trend.example import write_example
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.quantities import Indicator
from shaftwright.forecasting.trend.reading import read_history
from shaftwright.reports.output import report_bytes
from shaftwright.signals.defects import find_defects
from shaftwright.signals.synthetic import BearingRig, bearing_vibration
from shaftwright.workspace.areas import defects, signals, survey, trends
from shaftwright.workspace.store import Workspace
from tests.driving import open_page

Timings = dict[tuple[str, str], float]


def measure() -> Iterator[Row]:
    yield from _at_both_sizes(_defects, "10 s at 12 kHz")
    yield from _at_both_sizes(_recordings, "100 recordings")
    yield from _at_both_sizes(_trend, "100 readings of 8 indicators")
    yield from _at_both_sizes(_log, "10,000 readings of 4 pads, with speed")


def _at_both_sizes(time: Callable[[Path, int], Timings], size: str) -> Iterator[Row]:
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        usual, large = time(Path(first), 1), time(Path(second), 10)
    for (name, through), seconds in usual.items():
        yield Feature(name, through, size, seconds, large[name, through])


def _defects(folder: Path, scale: int) -> Timings:
    rig = BearingRig()
    samples = bearing_vibration(rig, "inner race", seconds=10 * scale)[0]
    recording = Recording("Bearing", (Channel("Drive end", samples, rig.rate_hz, "g"),))
    write_recording(recording, path := folder / "bearing.wav")
    project = Workspace(folder / "workspace").create_project("Hull")
    item = signals.save_recording(project, "Bearing", recording)
    orders = ",".join(f"{name}={order}" for name, order in vars(rig.orders).items())

    def check_and_show() -> None:
        defects.check_defects(project, item, None, rig.speed_rpm, rig.orders)
        open_page("bearing_defects", project)

    name, arguments = "Bearing defects", ("--rpm", rig.speed_rpm, "--orders", orders)
    return {
        (name, "API"): best_of(
            lambda: find_defects(samples, rig.rate_hz, rig.speed_rpm, rig.orders)
        ),
        (name, "command line"): command_seconds("signal", "defects", path, *arguments),
        (name, "page"): best_of(check_and_show, 2),
    }


def _recordings(folder: Path, scale: int) -> Timings:
    manifest, name = write_example(folder, 100 * scale), "Health trend from recordings"
    return {
        (name, "API"): best_of(lambda: assess(read_history(manifest), limit=2), 1),
        (name, "command line"): command_seconds("trend", "assess", manifest, "--limit", 2),
    }


def _trend(folder: Path, scale: int) -> Timings:
    life = np.linspace(0, 1, 100 * scale)
    scatter = np.random.default_rng(0).lognormal(0, 0.05, (8, len(life)))
    rows = np.exp(3 * np.maximum(life - 0.6, 0)) * scatter
    indicators = tuple(Indicator(f"RMS {number}", "g", row) for number, row in enumerate(rows))
    history = TrendHistory("Bearing", 5_000 * life, False, indicators)
    project = Workspace(folder / "workspace").create_project("Hull")
    item = trends.save_history(project, history, indicator="RMS 0", limits={"RMS 0": 6})
    return {
        ("Health trend", "API"): best_of(lambda: assess(history, limit=6).conclusion),
        ("Health trend", "page"): best_of(lambda: open_page("health_trend", project), 2),
        ("Condition survey as PDF", "API"): best_of(
            lambda: report_bytes(survey.survey(project, [item]), ".pdf"), 2
        ),
    }


def _log(folder: Path, scale: int) -> Timings:
    random, hours = np.random.default_rng(0), np.arange(10_000 * scale + 1) / 6
    speed = np.repeat(random.uniform(50, 100, len(hours) // 100 + 1), 100)[: len(hours)]
    warming = 8 * np.maximum(hours / hours[-1] - 0.8, 0) / 0.2
    pads = (
        30 + 0.2 * speed + np.outer([1, 0, 0, 0], warming) + random.normal(0, 0.3, (4, len(hours)))
    )
    columns = [Indicator(f"Pad {number}", "°C", row) for number, row in enumerate(pads, 1)]
    log = TrendHistory("Thrust", hours, False, (*columns, Indicator("Speed", "rpm", speed)))
    earlier, newest = log.rows(slice(-1)), log.rows(slice(-1, None))
    return {
        ("Add one reading to a trend", "API"): best_of(lambda: earlier.joined(newest)),
        ("Health trend, corrected", "API"): best_of(lambda: assess(log, limit=75).conclusion, 2),
    }
