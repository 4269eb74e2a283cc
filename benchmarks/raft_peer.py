"""The paper's rig beside OpenSeesPy: the same raft, shaft and trials in both, timed and compared.

Run it through `benchmarks.shaft_peer.compare`, which sets up OpenSeesPy's libraries.
"""

import json
import math
from itertools import pairwise

import numpy as np

from benchmarks.timing import best_of
from shaftwright.loads.trials import Commissioning
from shaftwright.mechanics.line.sections import cowper
from shaftwright.mechanics.parts import KN_PER_KG
from shaftwright.mechanics.raft import Raft
from shaftwright.mechanics.raft.frame import Frame
from shaftwright.mechanics.raft.model import RaftModel

TRIALS = 340
# Where the numbers of each kind of node, element and material start.
SHAFT, BEARING, GROUND, STOP = 10_000, 20_000, 30_000, 40_000


class Peer:
    """A space frame on our nodes. It is built once, and only the air springs change after that."""

    def __init__(self, raft):
        import openseespy.opensees as ops

        self.ops, self.raft, self.frame = ops, raft, Frame(raft)
        self.nodes = self.frame.grillage.nodes
        ops.wipe()
        ops.model("basic", "-ndm", 3, "-ndf", 6)
        ops.geomTransf("Linear", 1, 0, 0, 1)
        ops.timeSeries("Constant", 1)
        ops.pattern("Plain", 1, 1)
        self._girders()
        self._shaft()
        self.tops = [self._nearest(*point) for point in raft.spring_points_mm]
        for at, (top, kind) in enumerate(zip(self.tops, raft.types_of_springs, strict=True)):
            ops.node(GROUND + at, *ops.nodeCoord(top))
            ops.fix(GROUND + at, *[1] * 6)
            self._one_sided(
                STOP + at, GROUND + at, top, kind.stop_stiffness_kN_mm, -kind.stop_gap_mm
            )
        ops.constraints("Plain")
        ops.numberer("RCM")
        ops.system("BandSPD")
        ops.test("NormDispIncr", 1e-7, 50)
        ops.algorithm("Newton")
        ops.integrator("LoadControl", 1.0)
        ops.analysis("Static")

    def _nearest(self, x, y):
        return int(np.hypot(*(self.nodes - (x, y)).T).argmin()) + 1

    def _beam(self, tag, ends, area, torsion, inertia, shear_area):
        section = (206.0, 206 / 2.6, area, torsion, inertia, inertia, shear_area, shear_area)
        self.ops.element("ElasticTimoshenkoBeam", tag, *ends, *section, 1)
        self.ops.eleLoad("-ele", tag, "-type", "-beamUniform", 0.0, -area * 7850e-9 * KN_PER_KG)

    def _one_sided(self, tag, below, above, stiffness, start, pull=0.0):
        law = ("-strain", start - 99, start, start + 99, "-stress", -99 * stiffness, 0.0, 99 * pull)
        self.ops.uniaxialMaterial("ElasticMultiLinear", tag, 0.0, *law)
        self.ops.element("zeroLength", tag, below, above, "-mat", tag, "-dir", 3)

    def _girders(self):
        ops, sections = self.ops, self.raft.girder_sections
        for tag, (x, y) in enumerate(self.nodes.tolist(), 1):
            ops.node(tag, x, y, 0.0)
            ops.fix(tag, 1, 1, 0, 0, 0, 1)
        for tag, ends in enumerate((self.frame.grillage.members + 1).tolist(), 1):
            at = sections[self.frame.girder_members[1][tag - 1]]
            self._beam(
                tag, ends, at.area_mm2, at.torsion_constant_mm4, at.inertia_mm4, at.shear_area_mm2
            )
        for item in self.raft.equipment:
            for x, y in item.feet_mm:
                ops.load(self._nearest(x, y), 0, 0, -KN_PER_KG * item.mass_kg / 4, 0, 0, 0)

    def _shaft(self):
        ops, line = self.ops, self.raft.shaft
        places = sorted({*line.edges_mm, *(at.x_mm for at in (*line.loads, *line.bearings))})
        node = {x: SHAFT + at for at, x in enumerate(places)}
        for x, tag in node.items():
            ops.node(tag, x, 0.0, 0.0)
            ops.fix(tag, 1, 1, 0, 1, 0, 1)
        for aft, forward in pairwise(places):
            size = line.segments[sum(x <= aft for x in line.edges_mm) - 1].outer_diameter_mm
            area = math.pi * size**2 / 4
            shape = area * size**2 / 8, area * size**2 / 16, cowper(0.3) * area
            self._beam(node[aft], (node[aft], node[forward]), area, *shape)
        for load in line.loads:
            ops.load(node[load.x_mm], 0, 0, -KN_PER_KG * load.mass_kg, 0, 0, 0)
        for tag, at in enumerate(line.bearings, BEARING):
            pull = at.stiffness_kN_mm if at.clearance_mm == 0 else 0.0
            ends = self._nearest(at.x_mm, 0), node[at.x_mm]
            self._one_sided(tag, *ends, at.stiffness_kN_mm, at.offset_mm, pull)

    def solve(self, trials):
        """Bearing loads in kg, and then the springs' heights."""
        ops, results = self.ops, []
        for trial, pressures in enumerate(trials.tolist(), 1):
            ops.pattern("Plain", 2, 1)
            for at, (top, kind) in enumerate(
                zip(self.tops, self.raft.types_of_springs, strict=True)
            ):
                material = 100_000 * trial + at
                ops.uniaxialMaterial("Elastic", material, kind.stiffness_kN_mm(pressures[at]))
                ops.element(
                    "zeroLength", GROUND + at, GROUND + at, top, "-mat", material, "-dir", 3
                )
                ops.load(top, 0, 0, pressures[at] * kind.area_cm2 / 10, 0, 0, 0)
            assert ops.analyze(1) == 0
            bearings = range(BEARING, BEARING + len(self.raft.shaft.bearings))
            loads = [ops.eleForce(tag, 3) / KN_PER_KG for tag in bearings]
            results.append(loads + [ops.nodeDisp(top, 3) for top in self.tops])
            # A new spring takes the present displacement as its zero.
            ops.reset()
            ops.remove("loadPattern", 2)
            for at in range(len(self.tops)):
                ops.remove("element", GROUND + at)
        return np.hsplit(np.array(results), [len(loads)])


def main():
    raft = Raft.example()
    trials = Commissioning.of(raft).mixed_trials(TRIALS, np.random.default_rng(0))
    found = []
    peer_seconds = best_of(lambda: found.extend(Peer(raft).solve(trials)), repeats=1)
    ours = RaftModel(raft).solve(trials)
    result = {
        "seconds": best_of(lambda: RaftModel(raft).solve(trials).bearing_load_kg),
        "peer_seconds": peer_seconds,
        "load_kg": np.abs(ours.bearing_load_kg - found[0]).max(),
        "height_mm": np.abs(ours.height_mm - found[1]).max(),
        "on_stop": int(ours.on_stop.any(axis=1).sum()),
    }
    print(json.dumps({"trials": result}))


if __name__ == "__main__":
    main()
