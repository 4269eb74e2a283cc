"""Synthetic machines for the defect search, with other things on them that might pass for one."""

from dataclasses import replace

import numpy as np

from shaftwright.signals.orders import DefectOrders
from shaftwright.signals.synthetic import FAULTS, BearingRig, bearing_vibration, ringing

DISTURBANCES = (
    *("noise alone", "gear mesh", "mains hum", "discharges"),
    *("knock each turn", "another shaft", "blades", "bumps"),
)


def random_machine(random):
    """A rig and a record's length in seconds."""
    elements = int(random.integers(7, 21))
    diameter = random.uniform(0.5, 0.8) * np.sin(np.pi / elements)
    orders = DefectOrders.from_geometry(elements, diameter, 1.0, random.choice([0, 15, 40]))
    speed_rpm = float(np.exp(random.uniform(np.log(300), np.log(3600))))
    least_rate = 40 * orders.bpfi * speed_rpm / 60
    rate_hz = next(r for r in (5_120, 12_000, 25_600, 48_000) if r >= min(least_rate, 48_000))
    rig = BearingRig(
        rate_hz=rate_hz,
        speed_rpm=speed_rpm,
        orders=orders,
        resonances_hz=tuple(random.uniform(0.1, 0.42, 2) * rate_hz),
        damping=random.uniform(0.02, 0.08),
        slip=random.choice([0, 0.003, 0.01, 0.02]),
        strike_scatter=random.choice([0, 0.1, 0.3]),
        speed_wander=random.choice([0, 0, 0.002, 0.005]),
        shaft_harmonics=tuple(random.uniform(0, 0.3, random.integers(0, 12))),
        noise=random.uniform(0.03, 0.15),
        mounting=int(random.integers(1_000)),
    )
    return rig, float(np.exp(random.uniform(np.log(25), np.log(200)))) * 60 / speed_rpm


def disturbed(rig, fault, disturbance, seconds, random):
    """A recording with something else on the machine that might pass for a defect."""
    if disturbance == "gear mesh":
        teeth = int(random.integers(17, 60))
        lines = [(k * teeth + side, side) for k in (1, 2, 3) for side in range(-4, 5)]
        tones = tuple((order, random.uniform(0.2, 1) / (1 + abs(side))) for order, side in lines)
        rig = replace(rig, tones=tones)
    samples = bearing_vibration(rig, fault, seconds=seconds, seed=int(random.integers(2**31)))[0]
    time, shaft_hz = np.arange(len(samples)) / rig.rate_hz, rig.speed_rpm / 60
    mains_hz = random.choice([50, 60]) * random.uniform(0.998, 1.002)
    if disturbance == "mains hum":
        for k in range(1, 40, random.choice([1, 2])):
            samples += 0.5 / k * np.sin(2 * np.pi * (k * mains_hz * time + random.random()))
    if disturbance == "blades":
        passing = np.sin(np.pi * random.integers(3, 8) * shaft_hz * time) ** 8
        samples += 0.2 * passing * random.standard_normal(len(time))
    knocks_hz = {
        "knock each turn": shaft_hz,
        "another shaft": shaft_hz * random.uniform(0.5, 1.5),
        "discharges": 2 * mains_hz,
        "bumps": shaft_hz,
    }
    if disturbance in knocks_hz:
        times = np.arange(0, seconds, 1 / knocks_hz[disturbance])
        if disturbance == "bumps":
            times = random.uniform(0, seconds, random.integers(1, len(times)))
        forces = random.lognormal(0, 0.3, len(times))
        samples += ringing(times, forces, 0.15 * rig.rate_hz, 0.05, rig.rate_hz, len(time))
    return samples


def simulated_recordings(seed, machines):
    """(fault, disturbance, samples, rig, rpm as given), at a speed that is up to 2 % wrong."""
    for machine in range(machines):
        random = np.random.default_rng([seed, machine])
        rig, seconds = random_machine(random)
        cases = [("healthy", disturbance, seconds) for disturbance in DISTURBANCES]
        cases += [(fault, str(random.choice(DISTURBANCES)), seconds) for fault in FAULTS[1:]]
        cases += [("healthy", "bumps", random.uniform(5.5, 10) * 60 / rig.speed_rpm)]
        for fault, disturbance, lasting_s in cases:
            samples = disturbed(rig, fault, disturbance, lasting_s, random)
            yield fault, disturbance, samples, rig, rig.speed_rpm * random.uniform(0.98, 1.02)
