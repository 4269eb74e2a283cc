"""Time every feature: `python -m benchmarks` rewrites docs/performance.md.

With names, as in `python -m benchmarks shaft loads`, it prints just those and writes nothing.
"""

import os
import platform
import sys
from importlib import import_module

from benchmarks.timing import ROOT, Feature, Race

INTRODUCTION = """# Performance

`python -m benchmarks` writes this page; it needs the peers in `benchmarks/requirements.txt`.
These times are from {cores} cores ({machine}, {system}, Python {python}), with no GPU.
Each race times both sides in one run.
Command-line times include starting Python. Page times are the server's work for one rerun and
leave out drawing in the browser. Accuracy figures are on the [methods pages](methods/).
"""


def shown(seconds):
    if seconds is None:
        return "–"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def race_row(race):
    ratio = race.peer_seconds / race.seconds
    verdict = "met" if ratio >= race.target else "**short**"
    times = [shown(race.seconds), race.peer, shown(race.peer_seconds)]
    return [
        race.name,
        *times,
        f"{ratio:.3g}" if ratio < 1000 else f"{ratio:.0f}",
        f"{race.target:.2g}, {verdict}",
    ]


def page(rows):
    races = [race_row(row) for row in rows if isinstance(row, Race)]
    features = [
        [row.name, row.through, row.usual_size, shown(row.seconds), shown(row.seconds_at_ten_times)]
        for row in rows
        if isinstance(row, Feature)
    ]
    return "\n".join(
        [
            INTRODUCTION.format(
                cores=os.cpu_count(),
                machine=platform.machine(),
                system=platform.system(),
                python=platform.python_version(),
            ),
            "## Beside peers\n",
            table(["Work", "Shaftwright", "Peer", "Its time", "Peer ÷ ours", "Target"], races),
            "## Every feature\n",
            table(["Feature", "Through", "Usual size", "Time", "At ten times the size"], features),
        ]
    )


def main(names):
    # A peer runs in a process of its own, and may need packages that this one lacks.
    paths = sorted(at for at in (ROOT / "benchmarks").glob("[!_]*.py") if "_peer" not in at.name)
    rows = []
    for name in names or [path.stem for path in paths]:
        for row in getattr(import_module(f"benchmarks.{name}"), "measure", list)():
            print(row, file=sys.stderr, flush=True)
            rows.append(row)
    if names:
        print(page(rows))
    else:
        (ROOT / "docs" / "performance.md").write_text(page(rows), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
