"""How often `signal defects` is right: python -m benchmarks.accuracy.defects [PART ...]

The parts are held-out, shipped, simulated and rules. The first two need ../shared/data.
"""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import fft, ndimage

from benchmarks.accuracy.defects_simulated import simulated_recordings
from benchmarks.timing import SHARED_DATA
from shaftwright.files.recordings import read_recording
from shaftwright.signals import defect_search, envelope, harmonics
from shaftwright.signals.defect_search import DefectSearch
from shaftwright.signals.defects import search_of, steady_speed, verdict_of
from shaftwright.signals.orders import DefectOrders

CWRU_ORDERS = DefectOrders(bpfo=3.5848, bpfi=5.4152, bsf=2.3568, ftf=0.3983)
ADI_ORDERS = DefectOrders.from_geometry(8, 7.9375, 33.5)
DEPTHS = np.geomspace(0.02, 0.8, 75)
NARROWEST_BANDS = (3, 6, 12, 24)
DEVELOPMENT_SEED, TEST_SEED = 1, 2027


@dataclass(frozen=True, eq=False)
class Case:
    rig: str
    fault: str
    samples: np.ndarray
    rate_hz: float
    speed_rpm: float
    orders: DefectOrders

    def search(self):
        speed = steady_speed(self.speed_rpm, len(self.samples) / self.rate_hz)
        return search_of(self.samples, self.rate_hz, speed, self.orders)


def real_cases(data=SHARED_DATA, folders=("rigs", "cwru_12k"), sensor=0):
    for folder in folders:
        for row in pd.read_csv(data / folder / "manifest.csv").to_dict("records"):
            channel = read_recording(data / folder / row["file"]).channels[sensor]
            rig, fault = row.get("rig", "cwru"), row.get("fault", row["label"])
            orders = ADI_ORDERS if rig == "adi" else CWRU_ORDERS
            yield Case(rig, fault, channel.samples, channel.rate_hz, row["speed [rpm]"], orders)


def simulated_cases(seed, machines=40):
    for fault, disturbance, samples, rig, speed_rpm in simulated_recordings(seed, machines):
        yield Case(disturbance, fault, samples, rig.rate_hz, speed_rpm, rig.orders)


def verdicts(cases):
    return [verdict_of(case.search().judged()) for case in cases]


def score(cases, found):
    """A sound bearing is accused by any verdict but none. "damaged" is never the wrong part."""
    counts = Counter()
    for case, verdict in zip(cases, found, strict=True):
        if case.fault == "healthy":
            counts.update(sound=1, accused=int(verdict != "none"))
            continue
        kind = "races" if "race" in case.fault else "others"
        counts.update({kind: 1, f"{kind} named": int(verdict == case.fault)})
        counts.update(damaged=int(verdict == "damaged"))
        counts.update(wrong=int(verdict not in (case.fault, "damaged", "none")))
    names = ("races", "races named", "others", "others named", "damaged", "wrong")
    return {name: counts[name] for name in (*names, "sound", "accused")}


def baseline_scores(case):
    """Each race's (significance, depth), by a plain method: six bands of the whitened envelope,
    and four harmonics against a running median, away from whole orders."""
    spectrum = fft.rfft(case.samples - case.samples.mean())
    spectrum /= np.abs(spectrum) + 1e-30
    turns, eighth = len(case.samples) / case.rate_hz * case.speed_rpm / 60, len(spectrum) // 8
    found = {"outer race": (0, 0), "inner race": (0, 0)}
    for low, high in ((0, 8), (0, 4), (4, 8), (2, 4), (4, 6), (6, 8)):
        power = np.abs(fft.ifft(spectrum[low * eighth : high * eighth], 8 * eighth)) ** 2
        lines = np.abs(fft.rfft(power / power.mean() - 1, 4 * len(power)))[: int(100 * turns)]
        floor = ndimage.median_filter(lines[::4], 61).repeat(4)
        for race, order in zip(found, (case.orders.bpfo, case.orders.bpfi), strict=True):
            orders = order * np.linspace(0.975, 1.025, 201)
            orders = orders[np.abs(orders / orders.round() - 1) > 0.004]
            places = np.rint(4 * turns * orders[:, None] * np.arange(1, 5)).astype(int)
            ratios = np.log(lines[places] / floor[places]).mean(axis=1)
            depth = 2 * lines[places[ratios.argmax()]].mean() / len(power)
            found[race] = max(found[race], (ratios.max(), depth))
    return found


def baseline_settings(cases):
    """The verdicts at each least ratio to the floor, and each least depth."""
    best = [max(baseline_scores(case).items(), key=lambda at: at[1]) for case in cases]
    return {
        ratio: [
            [race if at > np.log(ratio) and deep > depth else "none" for race, (at, deep) in best]
            for depth in DEPTHS
        ]
        for ratio in (2.5, 3, 4, 5)
    }


def own_settings(cases):
    """The verdicts at each narrowest band, and each least depth."""
    found = {}
    for narrowest in NARROWEST_BANDS:
        with patch.object(envelope, "_NARROWEST", narrowest):
            searches = [case.search() for case in cases]
        found[narrowest] = [[verdict_of(at.judged(depth)) for at in searches] for depth in DEPTHS]
    return found


def chosen(settings, cases, used):
    """The setting with the widest range of best depths on the cases used, and that range's middle.

    A wrong part or an accused bearing costs as much as three missed race faults.
    """

    def gain(found):
        counts = score(cases[used], np.array(found)[used])
        return counts["races named"] - 3 * (counts["wrong"] + counts["accused"])

    gains = {name: np.array([gain(found) for found in rows]) for name, rows in settings.items()}
    name = max(gains, key=lambda at: (gains[at].max(), np.sum(gains[at] == gains[at].max())))
    return name, int(np.median(np.flatnonzero(gains[name] == gains[name].max())))


def held_out():
    cases = np.array(list(real_cases()))
    rigs, rows = np.array([case.rig for case in cases]), {}
    for method, settings in ("own", own_settings(cases)), ("baseline", baseline_settings(cases)):
        found = np.empty(len(cases), object)
        for rig in dict.fromkeys(rigs):
            name, depth = chosen(settings, cases, rigs != rig)
            found[rigs == rig] = own = np.array(settings[name][depth])[rigs == rig]
            rows[f"{method}, {rig} ({name}, {DEPTHS[depth]:.2f})"] = score(cases[rigs == rig], own)
        rows[f"{method}, each held out"] = score(cases, found)
        name, depth = chosen(settings, cases, rigs != "")
        on_all = f"{method}, chosen on all ({name}, {DEPTHS[depth]:.2f})"
        rows[on_all] = score(cases, settings[name][depth])
        every = [score(cases, found) for each in settings.values() for found in each]
        if enough := [each for each in every if each["races named"] >= 0.9 * each["races"]]:
            cheapest = min(enough, key=lambda each: each["wrong"] + each["accused"])
            rows[f"{method}, best that names 90 %"] = cheapest
    return rows


def shipped():
    cases = list(real_cases())
    sets = {
        f"speed off by {error:+.0%}": [
            replace(case, speed_rpm=case.speed_rpm * (1 + error)) for case in cases
        ]
        for error in (0, -0.02, 0.02)
    }
    sets["CWRU, from the far bearing"] = list(real_cases(folders=["cwru_12k"], sensor=1))
    return {name: score(each, verdicts(each)) for name, each in sets.items()}


def simulated():
    cases = list(simulated_cases(TEST_SEED, 60))
    found, rows = verdicts(cases), {}
    names = [case.rig if case.fault == "healthy" else case.fault for case in cases]
    for name in dict.fromkeys(names):
        own = np.array(names) == name
        rows[name] = score(np.array(cases)[own], np.array(found)[own])
    return rows | {"all": score(cases, found)}


def _no(*_):
    return None


WITHOUT = {
    "nothing": (defect_search, "LEAST_DEPTH", defect_search.LEAST_DEPTH),
    "the least depth": (defect_search, "_unless_faint", lambda candidate, _: candidate),
    "the fundamental": (harmonics.HarmonicSeries, "shows_fundamental", True),
    "the allowance for whitening": (defect_search, "_WHITENING_LOSS", 1.0),
    "the cage's lower depth": (defect_search, "_CAGE_SHARE", 1.0),
    "the closer series": (harmonics, "finer_spacing", _no),
    "the shaft's harmonics": (DefectSearch, "_shaft_multiple", _no),
    "the speed from the signal": (DefectSearch, "shaft", None),
    "the speed from the envelope": (DefectSearch, "_shaft_in_envelope", None),
    "the mains": (defect_search, "_MAINS_HZ", ()),
    "the sidebands": (defect_search, "_MODULATED", np.inf),
    "the uncertain part": (DefectSearch, "_parts", lambda _, rivals, series: (rivals[:1], "")),
    "wide lines": (harmonics, "SPREADS", (0.0,)),
}


def rules():
    sets = {"simulated": list(simulated_cases(DEVELOPMENT_SEED))}
    if SHARED_DATA.is_dir():
        sets["real"] = list(real_cases())
    rows = {}
    for source, cases in sets.items():
        searches = [case.search() for case in cases]
        for rule, change in WITHOUT.items():
            with patch.object(*change):
                found = [verdict_of(replace(search).judged()) for search in searches]
            rows[f"{source}, without {rule}"] = score(cases, found)
    return rows


PARTS = {"held-out": held_out, "shipped": shipped, "simulated": simulated, "rules": rules}

if __name__ == "__main__":
    for part in sys.argv[1:] or list(PARTS)[0 if SHARED_DATA.is_dir() else 2 :]:
        print(part, pd.DataFrame(PARTS[part]()).T.to_string(), sep="\n", end="\n\n")
