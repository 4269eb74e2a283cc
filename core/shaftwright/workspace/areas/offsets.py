"""Each shaft line's locks and bounds, and the best offsets that a job found within them."""

from hashlib import sha256

from shaftwright.alignment.fitting.freedoms import OptimiseSetup
from shaftwright.alignment.fitting.optimise import Optimum, optimise_offsets
from shaftwright.errors import validated
from shaftwright.mechanics.line import ShaftLine
from shaftwright.progress import Progress
from shaftwright.workspace.areas import shaft
from shaftwright.workspace.project import Item, Project

FREEDOMS = "offset_bounds"
BEST = "best_offsets"

# Contact points times conditions. Up to here a search takes about a second.
_QUICK = 150


def load_freedoms(item: Item | None, line: ShaftLine) -> OptimiseSetup:
    """A line's stored locks and bounds, without those of bearings that it no longer has."""
    setup = validated(OptimiseSetup, item.data if item else {}, "Locks and bounds")
    kept = tuple(each for each in setup.freedoms if each.bearing in line.bearing_names)
    return setup.model_copy(update={"freedoms": kept})


def needs_a_job(line: ShaftLine) -> bool:
    points = sum(bearing.contact_points for bearing in line.bearings)
    return points * (1 + len(line.conditions)) > _QUICK


def find_best(project: Project, progress: Progress, *, line_name: str) -> None:
    item = project.require(shaft.KIND, line_name)
    line = shaft.load_line(item)
    setup = load_freedoms(project.get(FREEDOMS, line_name), line)
    best = optimise_offsets(line, setup, progress)
    found = {
        "inputs": _fingerprint(line, setup),
        "raised_mm": [at.offset_mm - at.offset_before_mm for at in best.bearings],
        "tilted_mrad": [
            new.slope_mrad - old.slope_mrad
            for old, new in zip(line.bearings, best.line.bearings, strict=True)
        ],
        "held_by": best.held_by,
        "conflict": [(at.condition, at.check, at.at) for at in best.conflicts],
    }
    project.save(BEST, line_name, found, synthetic=item.synthetic)


def stored_best(project: Project, line: ShaftLine, setup: OptimiseSetup) -> Optimum | None:
    """What `find_best` found, unless the line or its bounds have changed since."""
    item = project.get(BEST, line.name)
    if item is None or item.data["inputs"] != _fingerprint(line, setup):
        return None
    return Optimum.of(
        line,
        item.data["raised_mm"],
        item.data["tilted_mrad"],
        item.data["held_by"],
        list(map(tuple, item.data.get("conflict", ()))),
    )


def _fingerprint(line: ShaftLine, setup: OptimiseSetup) -> str:
    return sha256((line.model_dump_json() + setup.model_dump_json()).encode()).hexdigest()
