"""The raft model beside OpenSeesPy, and advice and the gauge check on synthetic as-built twins."""

import argparse
from collections import Counter

import numpy as np

from benchmarks.shaft_peer import compare
from shaftwright.files.tables import Table
from shaftwright.loads.advice import advise
from shaftwright.loads.campaign import Campaign
from shaftwright.loads.limits import Limits
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.monitoring import monitor
from shaftwright.loads.pressure_constraints import PressureConstraints
from shaftwright.loads.twin import Twin, service_log
from shaftwright.mechanics.raft import Raft


def trained(twin, seed=0):
    tables = twin.campaign(seed)
    names = ("simulated", "calibration", "training", "zones")
    return LoadModel.train(
        Campaign.from_tables(*(Table.from_frame(getattr(tables, n), n) for n in names))
    )


def feasible_case(twin, model, rng):
    """Present pressures, and limits that they break but hidden level pressures meet.

    Each limit lies 10 to 60 kg from the twin's true load at the hidden pressures.
    """
    design = twin.design
    usual = design.levelled.pressures_mpa
    while True:
        present, hidden = design.mixed_trials(2, rng) - usual
        present = usual + rng.uniform(0, 1) * present
        hidden = usual + hidden - design.model.to_plane @ hidden
        loads, now = twin.as_built.solve(np.array([hidden, present])).load_kg
        below, above = rng.uniform(10, 60, (2, len(loads)))
        limits = Limits(model.rig.loads, model.rig.load_units, loads - below, loads + above)
        constraints = PressureConstraints.of(model, limits, design.raft, None)
        if (
            constraints.allows(hidden)
            and not constraints.dangers(hidden)
            and not limits.hold(now).all()
        ):
            return present, limits


def advice_trial(twin, model, rng, *, use_raft=True):
    """Returns the advice, whether the twin then keeps its limits, and its tilt in mm."""
    present, limits = feasible_case(twin, model, rng)
    state = twin.as_built.solve(present)
    pressures, strains, _ = twin.readings(present, state.strain_ue, state.load_kg, rng)
    raft = twin.design.raft if use_raft else None
    advice = advise(model, pressures, limits, strains_ue=strains, raft=raft)
    # The regulators set each pressure only as well as its sensor reads it.
    after = twin.as_built.solve(rng.normal(advice.advised.pressures_mpa, 0.001))
    landed = advice.reaches_limits and limits.hold(after.load_kg).all()
    return advice, landed, np.abs(after.plane_height_mm - twin.levelled.plane_height_mm).max()


def watch_log(model, log):
    table = Table.from_frame(log.table, "log")
    return monitor(model, lambda: [table])


def gauge_trials(twin, model, rng, tally):
    gauges = model.rig.gauges
    for wander in (0.12, 0.8):
        gauge, seed = gauges[rng.integers(len(gauges))], int(rng.integers(2**31))
        sign = rng.choice([-1, 1])
        faults = {"sound": {}, "dead": {"dead": gauge}}
        faults |= {f"drift to {size} µε": {"drifts_ue": {gauge: sign * size}} for size in (1, 2, 5)}
        for name, fault in faults.items():
            log = service_log(twin, 600, seed=seed, wander=wander, **fault)
            watch = watch_log(model, log)
            named = [at.sensor for at in watch.faults]
            series = np.array([(at.mean, at.low, at.high) for at in watch.series]).T
            tally[name, "logs"] += 1
            tally[name, "named"] += bool(fault) and gauge in named
            tally[name, "wrongly named"] += len(named) - (bool(fault) and gauge in named)
            tally[name, "error"] += np.abs(series[:, 0] - log.true_loads_kg).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--rigs", type=int, default=6)
    parser.add_argument("--cases", type=int, default=50)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.rigs)
    if peer := compare("benchmarks.raft_peer").get("trials"):
        print(
            f"Beside OpenSeesPy, with {peer['on_stop']} trials on a stop: loads differ by at most "
            f"{peer['load_kg']:.0e} kg and heights by {peer['height_mm']:.0e} mm"
        )
    tally = Counter()
    for raft in (Raft.example(), Raft.example("small")):
        results = {True: [], False: []}
        for seed in seeds:
            twin, rng = Twin.build(raft, seed), np.random.default_rng(seed)
            model = trained(twin, seed)
            for case in range(options.cases):
                use_raft = case % 2 == 0
                results[use_raft].append(advice_trial(twin, model, rng, use_raft=use_raft))
            for _ in range(3 if raft.gauges else 0):
                gauge_trials(twin, model, rng, tally)
        for use_raft, trials in results.items():
            advice, landed, tilts = zip(*trials, strict=True)
            print(
                f"{raft.name}, level from {'the raft model' if use_raft else 'the zones table'}: "
                f"{sum(landed)} of {len(landed)} inside the limits, at most {max(tilts):.2f} mm "
                f"out of level, {dict(Counter(at.verdict for at in advice))}"
            )
    for name in dict.fromkeys(name for name, _ in tally):
        logs = tally[name, "logs"]
        print(
            f"Gauges {name}: named in {tally[name, 'named']} of {logs} logs, "
            f"{tally[name, 'wrongly named']} sensors wrongly named, "
            f"mean error {tally[name, 'error'] / logs:.2f} kg"
        )


if __name__ == "__main__":
    main()
