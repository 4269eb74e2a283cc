"""The peak memory of each signal command, and of the change alarm, on an hour at 25.6 kHz.

    python -m benchmarks.memory [wav] [tdms] [csv] [levels] [alarm] ...

Words choose formats and commands. The WAV and the TDMS file hold a synthetic vibration and a
tacho, and the CSV times and the vibration. It needs Linux or macOS, and 4 GB of disk.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from nptdms import ChannelObject, TdmsWriter

from shaftwright.files.export import write_table_chunks

RATE_HZ, SECONDS, PIECE_S = 25_600, 3_600, 30
TARGET_MB = 1_500
FORMATS = ("wav", "tdms", "csv")


def pieces(seconds: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Times, vibration and tacho of a run from 60 to 120 rpm. A child inherits our peak memory."""
    noise = np.random.default_rng(0)
    for start in range(0, seconds, PIECE_S):
        times = start + np.arange(PIECE_S * RATE_HZ) / RATE_HZ
        turns = times + times**2 / (2 * SECONDS)
        vibration = 0.1 * np.sin(8 * np.pi * turns) + noise.normal(0, 0.05, len(times))
        yield times, vibration, 0.9 * (turns % 1 < 0.1)


def write(path: Path, seconds: int) -> None:
    if path.suffix == ".wav":
        with soundfile.SoundFile(path, "w", RATE_HZ, 2, "FLOAT") as sound:
            for _, *channels in pieces(seconds):
                sound.write(np.column_stack(channels))
    elif path.suffix == ".tdms":
        stated = {"wf_increment": 1 / RATE_HZ}
        with TdmsWriter(path) as writer:
            for _, *channels in pieces(seconds):
                named = enumerate(channels, 1)
                writer.write_segment(
                    [ChannelObject("Run", f"Channel {n}", at, stated) for n, at in named]
                )
    else:
        frames = (
            pd.DataFrame({"Time [s]": times.round(6), "Channel 1": vibration.round(4)})
            for times, vibration, _ in pieces(seconds)
        )
        write_table_chunks(frames, path)


def peak_mb(*arguments: object) -> tuple[float, float]:
    """Of the command's process, with its CPU seconds."""
    command = [sys.executable, "-m", "shaftwright", *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    size = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1_024)
    return size / 1e6, usage.ru_utime + usage.ru_stime


def commands(path: Path, model: Path) -> dict[str, tuple[object, ...]]:
    points, bearing = path.with_name("points.csv"), "elements=9,element=7.94,pitch=39.04"
    points.write_text(f"Point,File,Place,Unit\nAft,{path.name},Gear,g\n")
    tacho = ("--speed", "Channel 2") if path.suffix != ".csv" else ()
    return {
        "signal info": (path,),
        "signal levels": (path, "--unit", "g", "--scale", 10),
        **({"signal orders": (path, *tacho)} if tacho else {}),
        "signal report": (points, "--out", path.with_name("report.pdf")),
        "signal denoise": (path, "--out", path.with_stem("denoised")),
        "signal defects": (path, "--geometry", bearing, *(tacho or ("--rpm", 90))),
        "forecast alarm": (model, path),
    }


def main(words: set[str]) -> None:
    formats = [each for each in FORMATS if each in words] or FORMATS
    print(f"| File | Command | Peak [MB], target {TARGET_MB:,} | CPU [s] |\n|---|---|---|---|")
    for suffix in formats:
        with tempfile.TemporaryDirectory() as name:
            hour, start, model = (Path(name, at) for at in (f"hour.{suffix}", "start.wav", "model"))
            write(start, PIECE_S)
            peak_mb(
                "forecast", "train", start, "--method", "ridge", "--until", 50_000, "--out", model
            )
            write(hour, SECONDS)
            for command, arguments in commands(hour, model).items():
                if words - set(FORMATS) and command.split()[1] not in words:
                    continue
                megabytes, seconds = peak_mb(*command.split(), *arguments)
                print(f"| {suffix} | {command} | {megabytes:,.0f} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main(set(sys.argv[1:]))
