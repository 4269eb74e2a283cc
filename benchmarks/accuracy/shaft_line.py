"""How closely the shaft line agrees with exact arithmetic and OpenSeesPy, and the offset search."""

import numpy as np

from benchmarks.shaft_peer import compare
from shaftwright.alignment.fitting.optimise import optimise_offsets
from tests.fitting.lines import displaced, solvable_line
from tests.shaft.lines import exact_solution, fault, make
from tests.shaft.test_properties import AWKWARD, THEORIES


def main() -> None:
    loads, deflections = [], []
    for parts in AWKWARD.values():
        for theory in THEORIES:
            line = make(*parts, theory=theory, density=7850)
            (exact_loads, exact), response = exact_solution(line), line.solve().response
            loads.append(abs(response.loads_kN - exact_loads).max() / np.abs(exact_loads).max())
            found = response.curves(list(exact)).deflection_mm
            deflections.append(abs(found - list(exact.values())).max())
    print(
        f"{len(loads)} awkward lines: loads within {max(loads):.1e} of the largest, "
        f"deflections within {max(deflections):.1e} mm"
    )
    tight = fault("no_conflict_solved")
    for name, lines in {
        "random lines": [solvable_line(seed) for seed in range(300)],
        "starts of one line": [displaced(tight, np.random.default_rng(at)) for at in range(100)],
    }.items():
        solved = sum(optimise_offsets(line).passed for line in lines)
        print(f"Offsets found for {solved} of {len(lines)} {name}")
    for name, race in compare().items():
        found = (f"{key} {value:.2g}" for key, value in race.items() if "seconds" not in key)
        print(f"OpenSeesPy, {name}:", ", ".join(found))


if __name__ == "__main__":
    main()
