"""The best offsets that a job found for a line, within its locks and bounds."""

from dataclasses import astuple, dataclass
from hashlib import sha256

from shaftwright.alignment.fitting.bore_design import DoubleSlope
from shaftwright.alignment.fitting.conflicts import CheckKey
from shaftwright.alignment.fitting.freedoms import OptimiseSetup
from shaftwright.alignment.fitting.optimise import optimise_offsets
from shaftwright.alignment.fitting.optimum import Optimum
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.format_1 import format_1_json
from shaftwright.progress import Progress, silent
from shaftwright.workspace.areas.shaft import BOUNDS, EXAMPLE_NAME, LINES, add_line_beside
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import Input, since_changed

# Contact points times conditions. Up to here a search takes about a second.
_QUICK = 150


@dataclass(frozen=True)
class StoredOffsets:
    """The arguments of `Optimum.of`, under the line's name."""

    raised_mm: list[float]
    tilted_mrad: list[float]
    held_by: tuple[str, ...]
    conflict: tuple[CheckKey, ...] = ()
    bore: DoubleSlope | None = None
    inputs: str = ""
    """Only in format 1: a digest of the line and its bounds."""


BEST = Kind("best_offsets", StoredOffsets)


@BOUNDS.aspect("values", optional=True)
def _bounds(item: Item | None) -> OptimiseSetup:
    return BOUNDS.load(item) if item else OptimiseSetup()


def load_freedoms(item: Item | None, line: ShaftLine) -> OptimiseSetup:
    """A line's stored locks and bounds, without those of bearings that it no longer has."""
    setup = BOUNDS.load(item) if item else OptimiseSetup()
    kept = tuple(each for each in setup.freedoms if each.bearing in line.bearing_names)
    return setup.model_copy(update={"freedoms": kept})


def needs_a_job(line: ShaftLine) -> bool:
    points = sum(bearing.contact_points for bearing in line.bearings)
    running = any(condition.rpm for condition in line.conditions)
    return running or points * (1 + len(line.conditions)) > _QUICK


def find_best(project: Project, progress: Progress, *, line_name: str) -> None:
    item, bounds = LINES.require(project, line_name), BOUNDS.get(project, line_name)
    line = LINES.load(item)
    best = optimise_offsets(line, load_freedoms(bounds, line), progress)
    pairs = list(zip(line.bearings, best.line.bearings, strict=True))
    found = StoredOffsets(
        [new.offset_mm - old.offset_mm for old, new in pairs],
        [new.slope_mrad - old.slope_mrad for old, new in pairs],
        best.held_by,
        tuple((at.condition, at.check, at.at) for at in best.conflicts),
        DoubleSlope(*astuple(best.bore)[:4]) if best.bore else None,
    )
    inputs = [LINES.values.of(item), _bounds.named(line_name, bounds)]
    BEST.save(project, line_name, found, inputs=inputs, synthetic=item.synthetic)


def add_example(project: Project) -> None:
    find_best(project, silent, line_name=EXAMPLE_NAME)


def load_best(item: Item, line: ShaftLine) -> Optimum:
    """Of an item that is not out of date."""
    found = BEST.load(item)
    moves = found.raised_mm, found.tilted_mrad
    return Optimum.of(line, *moves, found.held_by, found.conflict, found.bore)


def save_as_line(project: Project, original: Item, best: Optimum) -> Item:
    """The new line keeps the locks and bounds, so that its offsets are the best ones there too."""
    line, item = LINES.load(original), add_line_beside(project, original, best.line, "optimised")
    setup = load_freedoms(BOUNDS.get(project, original.name), line)
    BOUNDS.save(project, item.name, setup.with_fixed_bounds(line))
    return item


@BEST.in_format_1
def _inputs(project: Project, best: Item) -> list[Input]:
    item, bounds = LINES.get(project, best.name), BOUNDS.get(project, best.name)
    digest = None
    if item:
        line = LINES.load(item)
        text = format_1_json(line)
        bounded = load_freedoms(bounds, line).model_dump_json(exclude={"bore"})
        digest = sha256((text + bounded).encode()).hexdigest()
    used = since_changed(LINES.values.named(best.name, item), digest != BEST.load(best).inputs)
    return [used, _bounds.named(best.name, bounds)]
