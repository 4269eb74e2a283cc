"""One bearing's equilibrium in ROSS. It runs in ROSS's own environment, without Shaftwright.

Arguments: the bearing as JSON, and the meshes as JSON. It prints a result for each mesh.
"""

import json
import math
import sys
import time

from ross.bearings.fluid_flow import FluidFlow


def equilibrium(bearing: dict[str, float], along: int, around: int) -> dict[str, float]:
    radius, radial = bearing["diameter_mm"] / 2000, bearing["clearance_mm"] / 2000
    started = time.perf_counter()
    flow = FluidFlow(
        nz=along,
        ntheta=around,
        length=bearing["length_mm"] / 1000,
        omega=bearing["rpm"] * math.pi / 30,
        p_in=0.0,
        p_out=0.0,
        radius_rotor=radius,
        radius_stator=radius + radial,
        viscosity=bearing["viscosity_Pa_s"],
        density=870.0,
        load=1000 * bearing["load_kN"],
        immediately_calculate_pressure_matrix_numerically=False,
    )
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "eccentricity": math.hypot(flow.xi, flow.yi) / radial}


if __name__ == "__main__":
    given, meshes = map(json.loads, sys.argv[1:])
    equilibrium(given, *meshes[0])  # so that no first call is timed
    print(json.dumps([equilibrium(given, *mesh) for mesh in meshes]))
