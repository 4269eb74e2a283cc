"""The health trend's alarm and early end: python -m benchmarks.accuracy.trend [SEED] [RUNS]"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.timing import SHARED_DATA
from shaftwright.forecasting.trend.assessment import assess
from shaftwright.forecasting.trend.growth import hours_at_pace
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.quantities import Indicator
from shaftwright.forecasting.trend.reading import read_history

LAWS = ("power", "exponential", "shocks", "two stages", "runaway")
FEMTO_LIMITS_G = (0.75, 1.0, 1.5, 2.0, 3.0)
RMS_COLUMNS = ("RMS", "Vertical RMS")
SPEED_UPS = np.arange(1.0, 40.5, 0.5)
ALLOWED_MISSES = 0.06
"""In the runs on which the speed-up is chosen. It leaves room below the promised 10 %."""


def wear(law, age, random):
    """From 0 at the onset to 1 at the limit, for ages from 0 to 1."""
    if law == "power":
        return age ** random.uniform(0.8, 3)
    if law == "exponential":
        pace = random.uniform(1, 5)
        return np.expm1(pace * age) / np.expm1(pace)
    if law == "shocks":
        total = np.cumsum(random.gamma(20 / len(age), size=len(age)) * (age > 0))
        return total / total[-1]
    if law == "two stages":
        return np.interp(age, [0, random.uniform(0.6, 0.9), 1], [0, random.uniform(0.2, 0.5), 1])
    nearness = random.uniform(0.6, 0.95)
    return age * (1 - nearness) / (1 - nearness * age)


def simulated_run(law, random):
    """Readings with running-in, correlated scatter and knocks, their true level, and the limit."""
    count = int(np.exp(random.uniform(np.log(40), np.log(400))))
    hours = np.cumsum(random.uniform(0.5, 1.5, count))
    life, limit = hours / hours[-1], random.uniform(2.5, 8)
    level = 1 + random.uniform(0, 0.8) * np.exp(-life / random.uniform(0.02, 0.12))
    if law:
        onset = random.uniform(0.3, 0.75)
        level += (limit - 1) * wear(law, np.maximum(life - onset, 0) / (1 - onset), random)
    memory = random.uniform(0, 0.6)
    noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.standard_normal(count))
    knocks = (random.random(count) < 0.02) * random.uniform(0.2, 0.8, count)
    values = level * np.exp(random.uniform(0.03, 0.15) * noise + knocks)
    return TrendHistory("run", hours, False, (Indicator("RMS", "g", values),)), level, limit


def as_temperature(history, level, limit):
    """The same run as a bearing at 45 °C that warms to 65 °C, with under a kelvin of scatter."""
    true = 45 + 20 * (level - 1) / (limit - 1)
    read = true + 5 * np.log(history.indicator().values / level)
    return replace(history, columns=(Indicator("Bearing", "°C", read),)), true, 65.0


def replayed(history, name, limit, points):
    """What was said at each of these readings, beside the time that was really left."""
    reached = int(np.argmax(history.indicator(name).values >= limit))
    for now in points(reached):
        trend = assess(history.rows(slice(now + 1)), name, limit).subject
        case = {"true": history.hours[reached] - history.hours[now], "early": np.nan}
        if left := trend.time_to_limit:
            level, since = trend.indicator.to_levels(limit), slice(trend.onset, None)
            pace = hours_at_pace(
                trend.hours[since], trend.levels[since], trend.alarm.baseline, level
            )
            case |= {"early": trend.early_end_h, "likely": left.likely_h or np.inf}
            case |= {"at_pace": pace, "fitted": trend.paths.hours_to(level)[0]}
        yield case


def second_half(reached):
    return np.linspace(reached / 2, reached, 8, endpoint=False).astype(int)


def standard_points(reached):
    return [*second_half(reached), *(reached - n for n in (30, 15, 8, 5) if n < reached)]


def real_cases(folder, names=RMS_COLUMNS, every=1, points=standard_points):
    """Each run's columns, against 2.5 and 4 times the median of their first third."""
    cases = []
    for path in sorted(folder.glob("*.csv")):
        history = read_history(path).rows(slice(None, None, -every)).rows(slice(None, None, -1))
        for name in names:
            values = history.indicator(name).values
            for limit in np.median(values[: len(values) // 3]) * np.array([2.5, 4]):
                if np.argmax(values >= limit):
                    cases += [
                        at | {"run": path.stem} for at in replayed(history, name, limit, points)
                    ]
    return pd.DataFrame(cases)


def held_out(cases):
    """Each run's early ends with the speed-up chosen on the other runs, and those speed-ups."""

    def early(cases, speed_up):
        return np.minimum(cases.fitted, cases.at_pace / speed_up)

    chosen = {}
    for run in cases.run.unique():
        rest = cases[cases.run != run].dropna()
        misses = np.array([(early(rest, each) > rest.true).mean() for each in SPEED_UPS])
        chosen[run] = float(SPEED_UPS[np.argmax(misses <= ALLOWED_MISSES)])
    return cases.assign(early=early(cases, cases.run.map(chosen))), chosen


def scores(cases):
    given = cases.dropna()
    return {
        "cases": len(cases),
        "early ends": len(given),
        "limit came sooner": (given.true < given.early).mean(),
        "median early / true": (given.early / given.true).median(),
        "median fitted / true": (given.likely / given.true).median(),
    }


def simulated_cases(seed, runs, temperatures=False):
    """The replays of worn runs, and the level at which each run's alarm was raised."""
    cases, warned = [], []
    for run in range(runs):
        law = LAWS[run % len(LAWS)]
        made = simulated_run(law, np.random.default_rng([seed, run]))
        history, level, limit = as_temperature(*made) if temperatures else made
        name = history.indicator().name
        if np.argmax(history.indicator().values >= limit):
            found = replayed(history, name, limit, lambda reached: second_half(reached)[3::2])
            cases += [at | {"run": law} for at in found]
        trend = assess(history).subject
        since = trend.alarm.raised_at
        warned.append(np.inf if since is None else level[trend.rows][since])
    return pd.DataFrame(cases), np.array(warned)


def false_alarms(seed, runs):
    healthy = (simulated_run(None, np.random.default_rng([seed, 1, run]))[0] for run in range(runs))
    return sum(bool(assess(history).subject.alarm.raised.any()) for history in healthy)


def show(rows):
    print(
        pd.DataFrame({name: scores(cases) for name, cases in rows.items()}).T.round(3).to_string()
    )


def main(seed=12, runs=100):
    vibration, warned = simulated_cases(seed, runs)
    temperature, _ = simulated_cases(seed, runs, temperatures=True)
    by_law = {f"  {law}": cases for law, cases in temperature.groupby("run")}
    show({"Simulated vibration": vibration, "Simulated temperature": temperature} | by_law)
    print(f"Raised in {np.isfinite(warned).sum()} of {runs} worn runs,", end=" ")
    print(f"at a median of {np.median(warned):.2f} times the healthy level")
    print(f"Healthy runs with any alarm: {false_alarms(seed, runs)} of {runs}")
    if not SHARED_DATA.is_dir():
        return
    folder = SHARED_DATA / "runs_to_failure"
    cases = real_cases(folder)
    unseen, chosen = held_out(cases)
    print("Speed-up chosen without each run:", chosen)
    history = read_history(SHARED_DATA / "femto_bearing1_1", rate_hz=25_600, unit="g")
    snapshots = (at for g in FEMTO_LIMITS_G for at in replayed(history, "RMS", g, second_half))
    bands = ("0-1600 Hz", "1600-3200 Hz", "3200-6400 Hz", "6400-12800 Hz")
    show(
        {"RMS, each run held out": unseen}
        | {f"  {run}": each for run, each in unseen.groupby("run")}
        | {"RMS, as shipped": cases, "Bands": real_cases(folder, bands)}
        | {"RMS, every tenth reading": real_cases(folder, every=10, points=second_half)}
        | {"Recordings of bearing 1_1": pd.DataFrame(snapshots)}
    )
    for each in assess(history).each:
        print(
            f"{each.indicator.name}: the alarm changes at",
            np.flatnonzero(np.diff(each.alarm.raised)) + 2,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
