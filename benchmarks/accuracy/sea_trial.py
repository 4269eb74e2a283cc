"""Levels and orders against closed forms, and the hints on a rig with known shaft faults.

python -m benchmarks.accuracy.sea_trial
"""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from benchmarks.timing import SHARED_DATA
from shaftwright.files.channels import Channel
from shaftwright.files.recordings import read_recording
from shaftwright.signals.levels import FrequencyBand, band_levels
from shaftwright.signals.sea_trial.level_check import check_level
from shaftwright.signals.sea_trial.run_up import track_run_up

RATE_HZ = 2_048


def level_errors(samples, unit, peak_m_s2, hz):
    """In percent, of acceleration, velocity and displacement."""
    levels = band_levels(Channel("Aft", samples, RATE_HZ, unit))
    found = levels.acceleration_m_s2, levels.velocity_mm_s / 1e3, levels.displacement_mm / 1e3
    exact = [np.sqrt(np.mean((peak_m_s2 / (2 * np.pi * hz) ** n) ** 2) / 2) for n in range(3)]
    return 100 * (np.divide(found, exact) - 1)


def sweep(seconds, start, end):
    times = np.arange(seconds * RATE_HZ) / RATE_HZ
    rpm = start + (end - start) * times / seconds
    return times, rpm, times * (start + rpm) / 120


def levels():
    for unit, power in (("m/s²", 0), ("m/s", 1), ("m", 2)):
        for seconds in (4, 30):
            times, errors = np.arange(seconds * RATE_HZ) / RATE_HZ, []
            for hz in np.geomspace(1, 200, 25):
                samples = np.sin(2 * np.pi * hz * times + 1) + 10 + 0.1 * times
                errors.append(level_errors(samples / (2 * np.pi * hz) ** power, unit, 1, hz))
            print(f"Tones in {unit}, {seconds} s, worst [%]:", np.abs(errors).max(0).round(2))
    for seconds in (30, 120):
        _, rpm, turns = sweep(seconds, 30, 120)
        for name, peaks in (("rising as speed²", rpm**2), ("constant", 1 + 0 * rpm)):
            errors = level_errors(peaks * np.sin(8 * np.pi * turns), "m/s²", peaks, rpm / 15)
            print(f"Order 4, 30 to 120 rpm in {seconds} s, {name} [%]:", errors.round(2))


def orders():
    for seconds, start, end in ((120, 30, 120), (60, 120, 30), (30, 30, 120), (5, 600, 3_000)):
        times, rpm, turns = sweep(seconds, start, end)
        top = max(start, end)
        laws = {
            1: lambda n: 0.2 * n**2,
            4: lambda n: 0.1 / np.hypot(1 - (n / 0.65) ** 2, 0.1 * n / 0.65),
            6: lambda n: 0.3 + 0 * n,
        }
        samples = sum(law(rpm / top) * np.sin(2 * np.pi * k * turns + k) for k, law in laws.items())
        channel = Channel("Aft", samples + 9.81 + 0.01 * times, RATE_HZ, "m/s²")
        pulses = Channel("Tacho", 5.0 * (turns % 1 < 0.3), RATE_HZ, "V")
        for speed in (Channel("rpm", rpm, RATE_HZ, "rpm"), pulses):
            run_up = track_run_up(channel, speed, list(laws))
            exact = [law(np.array(run_up.rpm) / top) for law in laws.values()]
            errors = 100 * np.abs(np.divide(run_up.amplitudes, exact) - 1).max(1)
            print(f"{start} to {end} rpm in {seconds} s, {speed.name}, worst [%]:", errors.round(2))


def hints():
    """The files state no unit, so there is no limit, and no hint is held back for a low level."""
    folder = SHARED_DATA / "rigs"
    manifest = pd.read_csv(folder / "manifest.csv").query("rig == 'adi' and label == 'healthy'")
    found, once = defaultdict(Counter), defaultdict(dict)
    for file, rpm, shaft in manifest[["file", "speed [rpm]", "remark"]].fillna("sound").to_numpy():
        channel = read_recording(folder / file).channel().rescaled(1, "g")
        check = check_level(channel, FrequencyBand(4, 1_000), speed=float(rpm))
        found[shaft].update(check.points_to or ["none"])
        once[shaft][rpm] = check.orders[0].velocity_mm_s
    for shaft, counts in found.items():
        ratios = [round(level / once["sound"][rpm], 1) for rpm, level in once[shaft].items()]
        print(f"{shaft}: {dict(counts)}; order 1 over the sound shaft's: {ratios}")


if __name__ == "__main__":
    levels()
    orders()
    if SHARED_DATA.is_dir():
        hints()
