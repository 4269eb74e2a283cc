"""auto on simulated rigs, outside the conditions that it was trained in.

python -m benchmarks.accuracy.diagnosis_simulated [--seed 0]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.accuracy.plate_events import plate_events
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.signals.orders import DefectOrders
from shaftwright.signals.synthetic import FAULTS, BearingRig, bearing_vibration

Trial = tuple[list[Specimen], list[Specimen]]


def random_rig(random: np.random.Generator) -> BearingRig:
    rate_hz = float(random.choice([10_000, 12_000, 20_000, 25_600, 48_000]))
    return BearingRig(
        rate_hz=rate_hz,
        speed_rpm=random.uniform(900, 2_000),
        orders=DefectOrders.from_geometry(int(random.integers(7, 15)), random.uniform(15, 24), 100),
        channels=int(random.integers(1, 3)),
        resonances_hz=tuple(random.uniform(0.1, 0.38, random.integers(1, 4)) * rate_hz),
        damping=random.uniform(0.02, 0.08),
        slip=float(random.choice([0, 0.003, 0.01, 0.02])),
        speed_wander=float(random.choice([0, 0.003])),
        shaft_harmonics=tuple(random.uniform(0.02, 0.3, random.integers(0, 4))),
        tones=((23.0, 0.1),) if random.random() < 0.4 else (),
        noise=random.uniform(0.04, 0.2),
        mounting=int(random.integers(1_000)),
    )


def faster(random: np.random.Generator) -> Trial:
    """Two records of 8 s a class, then records of 1 to 4 s at 1.4 times the highest speed."""
    rig = random_rig(random)
    growth = random.uniform(0, 1.5)

    def record(fault, speed: float, seconds: float) -> Specimen:
        at_speed = replace(rig, speed_rpm=rig.speed_rpm * speed * random.uniform(0.995, 1.005))
        severity = speed**growth * random.lognormal(0, 0.15)
        seed = int(random.integers(2**31))
        samples = bearing_vibration(at_speed, fault, seconds=seconds, severity=severity, seed=seed)
        return Specimen(f"record {seed}", samples, rig.rate_hz, fault, synthetic=True)

    slower = random.uniform(0.75, 1.0)
    return (
        [record(fault, speed, 8) for fault in FAULTS for speed in (slower, 1.0)],
        [record(fault, 1.41, seconds) for fault in FAULTS for seconds in (1, 1, 2, 4)],
    )


def further(random: np.random.Generator) -> Trial:
    """Events at three distances, then nearer, between and further, and of other lengths."""
    scale, noise = random.uniform(0.7, 1.3), random.uniform(0.001, 0.005)
    seed = int(random.integers(2**31))
    learned = plate_events([scale * each for each in (0.1, 0.2, 0.3)], noise=noise, seed=seed)
    unseen = [scale * each for each in (0.06, 0.25, 0.45)]
    samples = int(random.choice([1_536, 2_048, 4_096]))
    return learned, plate_events(unseen, count=8, samples=samples, noise=noise, seed=seed + 1)


def rows(seed: int, rigs: int) -> Iterator[str]:
    for title, make in (("40 % faster", faster), ("Unseen distances", further)):
        right, confidence, flagged = [], [], []
        for number in range(rigs):
            learned, tested = make(np.random.default_rng([seed, number]))
            found = DiagnosisModel.train(learned).diagnose(tested)
            right.append([a.label == b.label for a, b in zip(found, tested, strict=True)])
            confidence += [each.confidence for each in found]
            flagged += [each.unfamiliar for each in found]
        yield (
            f"{title}: {np.sum(right)} of {np.size(right)} = {np.mean(right):.1%} on {rigs} rigs; "
            f"worst rig {np.mean(right, axis=1).min():.0%}; mean confidence "
            f"{np.mean(confidence):.1%}; unfamiliar {np.mean(flagged):.1%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="Seed 0 was used in development.")
    parser.add_argument("--rigs", type=int, default=20)
    arguments = parser.parse_args()
    print(*rows(arguments.seed, arguments.rigs), sep="\n")
