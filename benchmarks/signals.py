"""Reading tables and recordings, and looking at a signal."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.signal

from benchmarks.timing import Feature, Race, Row, best_of, command_seconds
from shaftwright.charts.signals import waveform_chart
from shaftwright.files.export import write_table
from shaftwright.files.recordings import Channel, Recording, read_recording
from shaftwright.files.tables import read_table
from shaftwright.signals.denoising import compare_denoising
from shaftwright.signals.levels import band_levels
from shaftwright.signals.sea_trial.run_up import track_run_up
from shaftwright.signals.spectra import amplitude_spectrum, spectrogram
from shaftwright.workspace.areas.signals import save_recording
from shaftwright.workspace.store import Workspace
from tests.driving import open_page

RATE_HZ = 48_000
USUAL, LONG = 250_000, 10_000_000


def measure() -> Iterator[Row]:
    samples = np.random.default_rng(0).normal(size=LONG).round(5)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _races(samples, folder)
        yield from _tables(samples, folder)
        yield from _signals(samples, folder)


def _write_log(samples: np.ndarray, folder: Path) -> Path:
    path = folder / f"{len(samples)}.csv"
    times = (np.arange(len(samples)) / RATE_HZ).round(7)
    write_table(pd.DataFrame({"Time [s]": times, "Drive end [g]": samples}), path)
    return path


def _races(samples: np.ndarray, folder: Path) -> Iterator[Row]:
    path = _write_log(samples, folder)
    engines = {
        "pyarrow": best_of(lambda: pd.read_csv(path, engine="pyarrow")),
        "c": best_of(lambda: pd.read_csv(path, engine="c"), repeats=1),
    }
    fastest = min(engines, key=engines.__getitem__)
    yield Race(
        "Read and check a CSV recording of 10 million rows",
        best_of(lambda: read_recording(path)),
        f"pandas.read_csv, {fastest} engine",
        engines[fastest],
        target=1 / 1.5,
    )
    yield Race(
        "Averaged spectrum of 10 million samples",
        best_of(lambda: amplitude_spectrum(samples, RATE_HZ)),
        "scipy.signal.welch",
        best_of(lambda: scipy.signal.welch(samples, RATE_HZ, nperseg=16_384)),
        target=1,
    )
    drawing = best_of(lambda: waveform_chart(samples, RATE_HZ, "g").to_json())
    yield Feature("Plot a waveform with its peaks", "API", "10 million samples", drawing, None)


def _tables(samples: np.ndarray, folder: Path) -> Iterator[Row]:
    for suffix in ("csv", "xlsx"):
        seconds = []
        for rows in (300, 3_000):
            path, headers = folder / f"{rows}.{suffix}", [f"V{n} [MPa]" for n in range(30)]
            write_table(pd.DataFrame(samples[: 30 * rows].reshape(-1, 30), columns=headers), path)
            seconds.append(best_of(lambda path=path: read_table(path).to_frame()))
        yield Feature(f"Read a table ({suffix})", "API", "300 rows, 30 columns", *seconds)


def _signals(samples: np.ndarray, folder: Path) -> Iterator[Row]:
    sizes = (USUAL, 10 * USUAL)
    paths = {size: _write_log(samples[:size], folder) for size in sizes}
    project = Workspace(folder / "workspace").create_project("Benchmark")
    open_page("signals", project)

    def first_view(size: int) -> float:
        save_recording(project, str(size), Recording("", (in_g(size),)))
        return best_of(lambda: open_page("signals", project), repeats=1)

    def in_g(size: int) -> Channel:
        return Channel("Drive end", samples[:size], RATE_HZ, "g")

    def rising(size: int) -> Channel:
        return Channel("Speed", np.linspace(600, 1_800, size), RATE_HZ, "rpm")

    def timed(work: Callable[[np.ndarray, float], object]) -> Callable[[int], float]:
        return lambda size: best_of(lambda: work(samples[:size], RATE_HZ))

    features: dict[tuple[str, str], Callable[[int], float]] = {
        ("Read a CSV recording", "API"): lambda n: best_of(lambda: read_recording(paths[n])),
        ("Spectrum", "API"): timed(amplitude_spectrum),
        ("Spectrogram", "API"): timed(spectrogram),
        ("Denoise", "API"): timed(compare_denoising),
        ("Band levels", "API"): lambda n: best_of(lambda: band_levels(in_g(n))),
        ("Track a run-up", "API"): lambda n: best_of(lambda: track_run_up(in_g(n), rising(n))),
        ("signal levels", "command line"): lambda n: command_seconds("signal", "levels", paths[n]),
        ("signal info", "command line"): lambda n: command_seconds("signal", "info", paths[n]),
        ("signal denoise", "command line"): lambda n: command_seconds(
            "signal", "denoise", paths[n], "--out", folder / "denoised.csv"
        ),
        ("Signals, first view of a recording", "page"): first_view,
    }
    for (name, through), seconds in features.items():
        yield Feature(name, through, "250,000 samples", *map(seconds, sizes))
