"""A project's shaft lines."""

import re
from functools import lru_cache

from shaftwright.alignment.fitting.freedoms import OptimiseSetup
from shaftwright.mechanics.contact import TipsOver
from shaftwright.mechanics.line import ShaftLine, example_text
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.vibration_data import VIBRATION_KEYS
from shaftwright.reports.document import Report
from shaftwright.results import Verdict
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.report_inputs import with_inputs
from shaftwright.workspace.status import Topic
from shaftwright.workspace.toml_kind import TomlKind

EXAMPLE_NAME = "6S60MC, single stern bearing"

LINES = TomlKind("shaft_line", ShaftLine)
# No stored result depends on the report's particulars, the scatter or the vibration data.
LINES.values = LINES.aspect("values")(
    lambda item: LINES.load(item).model_dump(
        exclude_defaults=True, exclude={"submission": True, "scatter": True, **VIBRATION_KEYS}
    )
)
BOUNDS = Kind("offset_bounds", OptimiseSetup)
"""A line's locks and bounds, under the line's name."""


# In format 1, only the name that the line was saved under says that it was measured.
_MEASURED_NAME = re.compile(r", as measured( \(\d+\))?$")


def is_measured(item: Item) -> bool:
    return LINES.load(item).as_measured or bool(_MEASURED_NAME.search(item.name))


def designs(project: Project) -> list[Item]:
    """The lines that were not saved as measured, newest first."""
    return [item for item in LINES.items(project) if not is_measured(item)]


def add_line_beside(project: Project, original: Item, line: ShaftLine, suffix: str) -> Item:
    """Store a result as a new shaft line, so that the design stays as it is."""
    name = f"{original.name[:75]}, {suffix}"
    named = line.changed(name=name, as_measured=suffix == "as measured")
    item = LINES.add_text(project, named.to_toml(LINES.text(original)), named.name)
    # A bearing that is chocked stays so in the new line.
    if bounds := BOUNDS.get(project, original.name):
        BOUNDS.save(project, item.name, BOUNDS.load(bounds))
    return item


def add_example(project: Project) -> None:
    # Pages open on the newest line, and the vessel's story is that of the 6S60MC.
    for name in ("conventional", "6s60mc"):
        LINES.save_text(project, example_text(name), name)


calculation_of = lru_cache(maxsize=8)(Calculation.of)
"""Films take a while, and the overview, the pages and the report all ask for the same ones."""


def report(project: Project, item: Item, tried: ShaftLine | None = None) -> Report:
    """Of the stored line, or of `tried`: that line with other offsets."""
    from shaftwright.reports.shaft_line import shaft_line_report  # its charts are slow to import

    line = tried or LINES.load(item)
    trial = "" if line == LINES.load(item) else "With trial offsets that were not saved"
    return with_inputs(shaft_line_report(calculation_of(line), trial), project, [item])


def _judge(project: Project, item: Item) -> Verdict:
    try:
        return calculation_of(LINES.load(item)).conclusion
    except TipsOver as error:
        return Verdict("No solution", "bad", str(error))


TOPICS = (Topic("Shaft line", "shaft_line", LINES, _judge),)
