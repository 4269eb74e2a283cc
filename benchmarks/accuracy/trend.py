"""The health trend's alarm and interval: python -m benchmarks.accuracy.trend [SEED] [RUNS]"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.timing import SHARED_DATA
from shaftwright.forecasting.trend.assessment import assess
from shaftwright.forecasting.trend.history import Indicator, TrendHistory
from shaftwright.forecasting.trend.reading import read_history

LAWS = ("power", "exponential", "shocks", "two stages", "runaway")
FEMTO_LIMITS_G = (0.75, 1.0, 1.5, 2.0, 3.0)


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


def intervals(history, limit, reached, most=None):
    """Each interval that a replay gives before the limit, beside the time that was really left."""
    raised = np.flatnonzero(assess(history).alarm.raised[:reached])
    for now in raised[:: max(1, -(-len(raised) // most))] if most else raised:
        trend = assess(history.rows(slice(now + 1)), limit=limit)
        left = vars(trend.time_to_limit).values() if trend.time_to_limit else [np.nan] * 3
        if trend.stage != "limit reached":
            times = [np.inf if each is None else each for each in left]
            yield (*times, history.hours[reached] - history.hours[now])


def scores(found):
    found = np.array(found)
    low, likely, high, true = found[~np.isnan(found[:, 0])].T
    return {
        "not rising": len(found) - len(true),
        "intervals": len(true),
        "held": np.mean((low <= true) & (true <= high)),
        "limit came earlier": np.mean(true < low),
        "limit came later": np.mean(true > high),
        "open-ended": np.mean(np.isinf(high)),
        "median high / low": np.quantile(high / np.clip(low, 1e-9, 1e9), 0.5, method="higher"),
        "median likely / true": np.median(likely / true),
    }


def simulated_scores(seed, runs):
    found, warned = {law: [] for law in LAWS}, []
    for run in range(runs):
        law = LAWS[run % len(LAWS)]
        history, level, limit = simulated_run(law, np.random.default_rng([seed, run]))
        reached = int(np.argmax(level >= limit * (1 - 1e-6)))
        found[law] += intervals(history, limit, reached, most=5)
        since = assess(history).alarm.raised_at
        warned.append(np.inf if since is None or since >= reached else level[since])
    found["all"] = [each for law in LAWS for each in found[law]]
    return pd.DataFrame({law: scores(each) for law, each in found.items()}).T, np.array(warned)


def false_alarms(seed, runs):
    healthy = (simulated_run(None, np.random.default_rng([seed, 1, run]))[0] for run in range(runs))
    return sum(bool(assess(history).alarm.raised.any()) for history in healthy)


def femto_history(folder, channel=None):
    files = sorted(folder.glob("acc_*.csv"))
    with TemporaryDirectory() as temporary:
        manifest = Path(temporary, "manifest.csv")
        frame = pd.DataFrame({"file": files, "time [s]": 250 * np.arange(len(files))})
        frame.to_csv(manifest, index=False)
        return read_history(manifest, channel=channel, rate_hz=25_600)


def main(seed=11, runs=200):
    table, warned = simulated_scores(seed, runs)
    print(table.round(3).to_string())
    print(f"Raised before the limit in {np.isfinite(warned).sum()} of {runs} runs,", end=" ")
    print(f"at a median of {np.median(warned):.2f} times the healthy level")
    print(f"Healthy runs with any alarm: {false_alarms(seed, runs)} of {runs}")
    if not SHARED_DATA.is_dir():
        return
    history = femto_history(SHARED_DATA / "femto_bearing1_1")
    for each in history.indicators:
        raised = assess(history, each.name).alarm.raised
        print(f"FEMTO, {each.name}: the alarm changes at", np.flatnonzero(np.diff(raised)) + 2)
    rms = history.indicator().values
    found = {g: list(intervals(history, g, int(np.argmax(rms >= g)))) for g in FEMTO_LIMITS_G}
    found["all"] = [each for g in FEMTO_LIMITS_G for each in found[g]]
    print(
        pd.DataFrame({g: scores(each) for g, each in found.items() if each}).T.round(3).to_string()
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
