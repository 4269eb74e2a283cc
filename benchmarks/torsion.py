"""Torsional vibration: a forced sweep beside OpenTorsion, and the whole job at two sizes."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import ROOT, Feature, Race, Row, best_of, command_seconds
from shaftwright.mechanics.line import ShaftLine, example_line
from shaftwright.mechanics.line.torsion import Torsion
from shaftwright.vibration.torsion import excitation, torsional_vibration
from shaftwright.vibration.torsion.response import half_range, spring_harmonics
from shaftwright.vibration.torsion.shafting import mass_elastic

CASE = ROOT / "tests" / "data" / "cases" / "torsion_mendes_six_cylinder_diesel.json"
GIVEN, EXPECTED = (json.loads(CASE.read_text())[key] for key in ("inputs", "expected"))
RPM = np.linspace(1000, 2400, 500)
COS, SIN = (EXPECTED["forced"][0][f"cylinder_torque_{part}_Nm"] for part in ("cos", "sin"))


def ours() -> np.ndarray:
    """Each order's complex torque, as [speed, shaft, order]."""
    stiffnesses = [*(k / 1e6 for k in GIVEN["stiffness_Nm_per_rad"]), None]
    keys = "name", "inertia_kg_m2", "damping_Nms_rad", "stiffness_MNm_rad"
    columns = GIVEN["masses"], GIVEN["inertia_kg_m2"], GIVEN["damping_to_ground_Nms_per_rad"]
    rows = zip(*columns, stiffnesses, strict=True)
    torsion = Torsion(
        masses=[dict(zip(keys, row, strict=True)) for row in rows],
        damping_percent=50 * GIVEN["shaft_loss_factor"],
        strokes=4,
        firing_order=GIVEN["firing_order"],
        harmonics=[{"orders": GIVEN["orders"], "cos_Nm": COS, "sin_Nm": SIN}],
    )
    system = mass_elastic(None, torsion)
    (engine,) = excitation.exciters(system, torsion, None)
    torques = excitation.cylinder_torques(engine, torsion, RPM, RPM[-1], misfiring=False)
    return spring_harmonics(system, engine, RPM, torques, 0 * RPM)[0][..., 0].swapaxes(1, 2)


def peers() -> np.ndarray:
    """The same, with the firing angles applied as lags."""
    import opentorsion as ot

    discs = zip(GIVEN["inertia_kg_m2"], GIVEN["damping_to_ground_Nms_per_rad"], strict=True)
    assembly = ot.Assembly(
        [ot.Shaft(at, at + 1, k=k, I=0) for at, k in enumerate(GIVEN["stiffness_Nm_per_rad"])],
        disk_elements=[ot.Disk(at, I=inertia, c=c) for at, (inertia, c) in enumerate(discs)],
    )
    orders, harmonics, torques = np.array(GIVEN["orders"]), COS - 1j * np.array(SIN), []
    viscous, lossy = assembly.C, GIVEN["shaft_loss_factor"] * assembly.K
    for rpm in RPM:
        omegas = orders * rpm * np.pi / 30
        forces = ot.PeriodicExcitation(assembly.dofs, omegas)
        for cylinder, lag in enumerate(np.radians(GIVEN["firing_lag_deg_by_cylinder"])):
            phases = np.angle(harmonics) - orders * lag
            forces.add_sines(2 + cylinder, omegas, np.abs(harmonics), phases)
        torques.append(assembly.vibratory_torque(forces, C_func=lambda w: viscous + lossy / w)[0])
    return np.array(torques)


def larger_line() -> ShaftLine:
    """The example with ten times the masses and ten times the segments."""
    line, masses = example_line(), []
    for row in line.torsion.masses:
        share = {"inertia_kg_m2": row.inertia_kg_m2 / 10}
        share["stiffness_MNm_rad"] = 10 * (row.stiffness_MNm_rad or 1e4)
        masses += [{**share, "name": f"Mass {len(masses) + at}"} for at in range(9)]
        masses.append(dict(row) | share)
    tenths = [(at, at.length_mm / 10) for at in line.segments]
    segments = [at.between(n * tenth, (n + 1) * tenth) for at, tenth in tenths for n in range(10)]
    return line.changed(segments=segments, torsion=dict(line.torsion) | {"masses": masses})


def measure() -> Iterator[Row]:
    found, theirs, orders = ours(), peers(), np.array(GIVEN["orders"])
    # The peer has no synthesis, so ours is checked on a fine grid.
    np.testing.assert_allclose(found, theirs, rtol=1e-7, atol=1e-7)
    waves = np.exp(1j * np.outer(orders, np.linspace(0, 4 * np.pi, 5760)))
    synthesis = np.ptp((theirs[:, -1] @ waves).real, axis=1) / 2
    np.testing.assert_allclose(half_range(found[:, -1], orders), synthesis, rtol=2e-3)
    name = "Forced torsional sweep: 9 masses, 24 orders, 500 speeds"
    yield Race(name, best_of(ours, 5), "OpenTorsion", best_of(peers), 10)

    lines, size = (example_line(), larger_line()), "9 masses, 7 segments"
    name = "Torsional vibration, with each cylinder misfiring"
    seconds = (best_of(lambda at=line: torsional_vibration(at).conclusion) for line in lines)
    yield Feature(name, "API", size, *seconds)
    with TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{at}.toml" for at in range(2)]
        for path, line in zip(paths, lines, strict=True):
            path.write_text(line.to_toml(), encoding="utf-8")
        seconds = (command_seconds("shaft", "torsion", path, "--json") for path in paths)
        yield Feature(name, "command line", size, *seconds)
