"""The shaft line beside OpenSeesPy: the same models in both, timed and compared.

OpenSeesPy needs its own libraries on LD_LIBRARY_PATH, so `compare` runs this in a new process.
"""

import json
import math
import os
import subprocess
import sys
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import ROOT, best_of
from shaftwright.mechanics.line import ShaftLine, example_line
from shaftwright.mechanics.line.sections import cowper
from shaftwright.mechanics.parts import KN_PER_KG

ELEMENTS = 100
ATTITUDES = 2000


def compare(module: str = "benchmarks.shaft_peer") -> dict[str, dict[str, float]]:
    """The times and largest differences that `module` prints, or nothing without OpenSeesPy."""
    peer = find_spec("openseespylinux")
    if peer is None or peer.origin is None:
        print("OpenSeesPy is not installed, so its comparison is left out.", file=sys.stderr)
        return {}
    libraries = {"LD_LIBRARY_PATH": str(Path(peer.origin).with_name("lib"))}
    command = [sys.executable, "-m", module]
    run = subprocess.run(
        command, env=os.environ | libraries, cwd=ROOT, stdout=subprocess.PIPE, check=True
    )
    return json.loads(run.stdout)


def ten_bearing_line(given: dict[str, Any]) -> dict[str, Any]:
    """The inputs of the stored OpenSeesPy case, as a line file's keys."""
    density = given["rho_kg_mm3"] * 1e9 * given["g"] / 9.80665
    bearings = zip(given["bearing_x"], given["bearing_k"], given["offsets"], strict=True)
    return {
        "shear_factor": given["kappa"],
        "material": {
            "youngs_modulus_GPa": given["E"] / 1000,
            "shear_modulus_GPa": given["G"] / 1000,
        },
        "segment": [
            {"length_mm": end - start, "outer_diameter_mm": size, "density_kg_m3": density * heavy}
            for start, end, size, heavy in given["segments_x0_x1_dia_selfweight"]
        ],
        "load": [{"x_mm": x, "force_up_kN": -down / 1000} for x, down in given["point_loads"]],
        "bearing": [
            {"name": f"At {x:g}", "x_mm": x, "stiffness_kN_mm": k / 1000, "offset_mm": offset}
            for x, k, offset in bearings
        ],
    }


class Peer:
    """A line in OpenSeesPy's vertical plane. Its input is worked out here, outside the timing."""

    def __init__(self, line: ShaftLine, extra_nodes: np.ndarray) -> None:
        import openseespy.opensees

        self.ops, self.line = openseespy.opensees, line
        self.points = [(x, bearing) for bearing in line.bearings for x in bearing.points_mm]
        places = [*line.edges_mm, *(at.x_mm for at in line.loads), *(x for x, _ in self.points)]
        self.x = np.unique([*places, *extra_nodes]).tolist()
        self.node = {x: number for number, x in enumerate(self.x, 1)}
        self.members = [self._member((aft + forward) / 2) for aft, forward in pairwise(self.x)]
        water = line.surroundings.water_density_kg_m3
        self.loads = [
            (self.node[at.x_mm], at.force_up_kN - KN_PER_KG * at.apparent_mass_kg(water))
            for at in line.loads
        ]

    def _member(self, x: float) -> tuple[tuple[float, ...], float]:
        line = self.line
        index = sum(edge < x for edge in line.edges_mm) - 1
        segment = line.segments[index]
        size = float(np.interp(x, line.edges_mm[index : index + 2], segment.diameters_mm[::2]))
        youngs, shear, density = line.material.of(segment)
        factor = (
            cowper(youngs / shear / 2 - 1) if line.shear_factor == "cowper" else line.shear_factor
        )
        area, density = (
            math.pi * size**2 / 4,
            density - line.surroundings.density_of(segment.medium, line.afloat),
        )
        return (
            youngs,
            shear,
            area,
            area * size**2 / 16,
            factor * area,
        ), density * area * 1e-9 * KN_PER_KG

    def _shaft(self, spring: str) -> None:
        """The shaft, and a spring from each contact point to a seat node, numbered from 1000."""
        ops = self.ops
        ops.wipe()
        ops.model("basic", "-ndm", 2, "-ndf", 3)
        ops.geomTransf("Linear", 1)
        ops.timeSeries("Constant", 1)
        ops.pattern("Plain", 1, 1)
        for x, node in self.node.items():
            ops.node(node, x, 0.0)
        ops.fix(1, 1, 0, 0)
        for number, (section, weight) in enumerate(self.members, 1):
            ops.element("ElasticTimoshenkoBeam", number, number, number + 1, *section, 1)
            ops.eleLoad("-ele", number, "-type", "-beamUniform", -weight)
        for node, force in self.loads:
            ops.load(node, 0.0, force, 0.0)
        for seat, (x, bearing) in enumerate(self.points, 1000):
            ops.node(seat, x, 0.0)
            stiffness = bearing.stiffness_kN_mm / bearing.contact_points
            if spring == "linear":
                ops.uniaxialMaterial("Elastic", seat, stiffness)
                ops.fix(seat, 1, 0, 1)
                ops.sp(seat, 2, bearing.offset_mm)
            else:
                # The offset is part of the spring's law, since a seat may be a bedplate's node.
                bottom = bearing.offset_mm + bearing.slope_mrad * (x - bearing.x_mm) / 1000
                bottom += bearing.bore_rise_mm(x - bearing.x_mm)
                top = bottom + (bearing.clearance_mm or 100)
                law = (
                    "-strain",
                    bottom - 100,
                    bottom,
                    top,
                    top + 100,
                    "-stress",
                    -100 * stiffness,
                    0.0,
                    0.0,
                    100 * stiffness,
                )
                ops.uniaxialMaterial("ElasticMultiLinear", seat, 0.0, *law)
                if not bearing.engine:
                    ops.fix(seat, 1, 1, 1)
            ops.element("zeroLength", seat, seat, self.node[x], "-mat", seat, "-dir", 2)

    def _analysis(self, algorithm: str) -> None:
        ops = self.ops
        ops.constraints("Transformation")
        ops.numberer("RCM")
        ops.system("BandSPD")
        ops.test("NormUnbalance", 1e-4, 50)
        ops.algorithm(algorithm)
        ops.integrator("LoadControl", 1.0)
        ops.analysis("Static")

    def _loads(self) -> list[float]:
        return [-self.ops.basicForce(1000 + at)[0] for at in range(len(self.points))]

    def solve(self) -> tuple[list[float], list[float]]:
        """Loads and deflections, from one linear step with no search for lift-off."""
        self._shaft("linear")
        self._analysis("Linear")
        self.ops.analyze(1)
        return self._loads(), [self.ops.nodeDisp(node, 2) for node in self.node.values()]

    def sweep(self, heights: np.ndarray) -> np.ndarray:
        """Point loads for each attitude. The model is built once, and each step starts warm."""
        ops, engine = self.ops, self.line.engine
        self._shaft("contact")
        seats = [(x, seat) for seat, (x, at) in enumerate(self.points, 1000) if at.engine]
        ends = [(engine.bedplate_x_mm, 2000), (engine.bedplate_end_mm, 2001)]
        rises = [(heights[:, 0] + heights[:, 1]) / 2, heights[:, 2]]
        for x, node in ends:
            ops.node(node, x, 0.0)
        ops.fix(2000, 1, 0, 0)
        modulus, moment = engine.bedplate_modulus_GPa, engine.bedplate_second_moment_m4 * 1e12
        section = modulus, modulus / 2.6, 1e6, moment, engine.bedplate_shear_area_m2 * 1e6
        for number, ((_, aft), (_, forward)) in enumerate(pairwise(sorted(seats + ends)), 2000):
            ops.element("ElasticTimoshenkoBeam", number, aft, forward, *section, 1)
            weight = engine.mass_kg * KN_PER_KG / engine.bedplate_length_mm
            ops.eleLoad("-ele", number, "-type", "-beamUniform", -weight)
        # Raising a bolt's foot is the same as pushing on its spring.
        bolts = 2 * engine.bolt_stiffness_kN_mm
        ops.uniaxialMaterial("Elastic", 3000, bolts)
        for (x, node), rise in zip(ends, rises, strict=True):
            ops.node(node + 1000, x, 0.0)
            ops.fix(node + 1000, 1, 1, 1)
            ops.element("zeroLength", node + 1000, node + 1000, node, "-mat", 3000, "-dir", 2)
            ops.timeSeries("Path", node, "-dt", 1.0, "-values", 0.0, *rise.tolist(), 0.0)
            ops.pattern("Plain", node, node)
            ops.load(node, 0.0, bolts, 0.0)
        self._analysis("Newton")
        loads = []
        for _ in heights:
            if ops.analyze(1):
                raise RuntimeError("OpenSeesPy did not converge")
            loads.append(self._loads())
        return np.array(loads)


def _interleaved(ours: Any, peer: Any, rounds: int, repeats: int) -> dict[str, float]:
    """Taking turns, so that a busy moment slows both."""
    times = [(best_of(ours, repeats), best_of(peer, repeats)) for _ in range(rounds)]
    return dict(zip(("seconds", "peer_seconds"), np.min(times, axis=0).tolist(), strict=True))


def _single() -> dict[str, float]:
    """From the input's numbers to the loads and the deflections at every node."""
    case = json.loads((ROOT / "tests/data/cases/ten_bearing_line_openseespy.json").read_text())
    given = ten_bearing_line(case["inputs"])
    line = ShaftLine.from_dict(given)
    needed = len(Peer(line, np.zeros(0)).x)
    peer = Peer(line, np.linspace(0, line.end_mm, ELEMENTS + 3 - needed))

    def ours() -> tuple[np.ndarray, np.ndarray]:
        response = ShaftLine.from_dict(given).solve().response
        return response.loads_kN, response.deflection_mm(peer.x)

    loads, deflections = (
        float(abs(a - b).max()) for a, b in zip(ours(), peer.solve(), strict=True)
    )
    return {
        "load_kN": loads,
        "deflection_mm": deflections,
        **_interleaved(ours, peer.solve, 20, 10),
    }


def _sweep() -> dict[str, float]:
    line = example_line("6s60mc")
    heights = np.random.default_rng(0).uniform(-2, 2, (ATTITUDES, 3))
    # The peer has no tapered element, so the cone is cut into steps.
    peer = Peer(line, np.linspace(0, line.edges_mm[1], 9))

    def ours() -> tuple[np.ndarray, ...]:
        swept = line.model().respond(heights_mm=heights)
        return (
            swept.contacts.forces,
            swept.lifted,
            swept.loads_kN,
            swept.crank_vertical_mm,
            swept.crank_horizontal_mm,
        )

    forces, lifted, *_ = ours()
    # The peer has one plane, so it cannot follow a shaft that climbs the side of a bearing.
    contacts = line.model().respond(heights_mm=heights).contacts
    seated = ~((contacts.lifts > 0) & contacts.closed).any(axis=1)
    return {
        "load_kN": float(abs(forces - peer.sweep(heights))[seated].max()),
        "share_lifting": float(lifted.any(axis=1).mean()),
        **_interleaved(ours, lambda: peer.sweep(heights), 2, 2),
    }


if __name__ == "__main__":
    print(json.dumps({"single": _single(), "sweep": _sweep()}))
