"""A Campbell diagram in ROSS. It runs in ROSS's own environment, without Shaftwright.

Its argument is the rotor as JSON. It prints the time and the frequencies at the highest speed.
"""

import json
import sys
import time
from itertools import pairwise
from typing import Any

import numpy as np
import ross


def campbell(given: dict[str, Any]) -> dict[str, Any]:
    steel = ross.Material(name="steel", rho=7850, E=206e9, G_s=206e9 / 2.6)
    nodes = given["nodes_m"]
    shaft = [
        ross.ShaftElement(L=forward - aft, idl=0, odl=0.5 if aft < 8 else 0.42, material=steel)
        for aft, forward in pairwise(nodes)
    ]
    disc = ross.DiskElement(n=nodes.index(0.5), m=17600, Id=24000, Ip=37500)
    bearings = [ross.BearingElement(n=nodes.index(x), kxx=k, cxx=0) for x, k in given["bearings"]]
    rotor = ross.Rotor(shaft, [disc], bearings)
    speeds = np.linspace(0, given["top_rpm"] * np.pi / 30, 50)
    rotor.run_modal(speeds[1])
    started = time.perf_counter()
    rotor.run_campbell(speeds, frequencies=6)
    seconds = time.perf_counter() - started
    modal = rotor.run_modal(speeds[-1], num_modes=24)
    lateral = [
        rad_s / (2 * np.pi)
        for rad_s, shape in zip(modal.wd, modal.shapes, strict=False)
        if shape.mode_type == "Lateral" and rad_s > 1
    ]
    return {"seconds": seconds, "Hz": lateral[:6]}


if __name__ == "__main__":
    print(json.dumps(campbell(json.loads(sys.argv[1]))))
