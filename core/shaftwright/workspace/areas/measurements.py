"""A project's measurement sheets.

A sheet is stored as its readings and settings. Its result is worked out afresh, so that it
follows the shaft line.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from shaftwright.alignment.measurements.crank import Throw
from shaftwright.alignment.measurements.examples import example_sheet
from shaftwright.alignment.measurements.kinds import SHEETS, Sheet
from shaftwright.alignment.measurements.reverse_readings import COLUMNS, Reading, reading_rows
from shaftwright.alignment.measurements.sheets import check_size
from shaftwright.errors import InputError
from shaftwright.files.text import quoted
from shaftwright.results import Verdict
from shaftwright.workspace.areas import shaft
from shaftwright.workspace.drafts import discard_all
from shaftwright.workspace.file_store import safe_file_name
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import NEW, Item, Project
from shaftwright.workspace.provenance import Input
from shaftwright.workspace.status import Topic

_MOST_ROWS, _MOST_COLUMNS = 50_000, 100


@dataclass(frozen=True)
class StoredSheet:
    columns: list[str]
    rows: list[list[Any]]
    setup: dict[str, Any]
    line: str | None
    warnings: tuple[str, ...] = ()


KINDS = {
    "jack-up": Kind("jack_up_sheet", StoredSheet),
    "crank": Kind("crank_sheet", StoredSheet),
    "sighting": Kind("sighting_sheet", StoredSheet),
    "strain": Kind("strain_sheet", StoredSheet),
    "reverse": Kind("reverse_sheet", StoredSheet),
    "gap-sag": Kind("gap_sag_sheet", StoredSheet),
}


@dataclass(frozen=True)
class SheetReading:
    sheet: str
    line: str | None
    condition: str | None
    """None is the line as drawn."""
    saved_at: datetime
    synthetic: bool


@dataclass(frozen=True)
class JackUpReading(SheetReading):
    bearing: str
    load_kN: float


@dataclass(frozen=True)
class CrankReading(SheetReading):
    throws: tuple[Throw, ...]


def save_sheet(project: Project, sheet: Sheet, revision: int, file: Path | None = None) -> Item:
    headers = [str(header) for header in sheet.readings.columns]
    for header in headers:
        if not header or headers.count(header) > 1:
            cause = f"two columns are headed {quoted(header)}" if header else "a column has no name"
            raise InputError(f"{sheet.name}: {cause}. Give each a name of its own.")
    rows = sheet.readings.astype(object).where(sheet.readings.notna(), "").to_numpy().tolist()
    line = _line_item(project, sheet)
    return KINDS[sheet.kind].save(
        project,
        sheet.name,
        StoredSheet(headers, rows, sheet.setup, sheet.line, sheet.warnings),
        file=file,
        inputs=[shaft.LINES.reference.of(line)] if line else [],
        synthetic=sheet.synthetic,
        revision=revision,
    )


def load_sheet(item: Item) -> Sheet:
    kind = next(kind for kind, stored in KINDS.items() if stored.key == item.kind)
    stored = KINDS[kind].load(item)
    readings = pd.DataFrame(stored.rows, columns=stored.columns, dtype=object)
    return Sheet(
        kind, item.name, readings, stored.setup, stored.line, item.synthetic, stored.warnings
    )


def add_sheet(project: Project, sheet: Sheet, file: Path | None = None) -> Item:
    """Store a new sheet, renamed if its name is taken."""
    name = project.unused_name(KINDS[sheet.kind].key, sheet.name)
    item = save_sheet(project, replace(sheet, name=name), NEW, file)
    discard_all(project, item)  # left by a deleted sheet of this name
    return item


def add_upload(
    project: Project, kind: str, name: str, content: bytes, line: str | None, **options: str | None
) -> Item:
    """Store an uploaded table as a new sheet, with its file. `options` are for reading it."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / safe_file_name(name)
        path.write_bytes(content)
        table = SHEETS[kind].read(path, **options)
        check_size(table, _MOST_ROWS)
        if len(table.columns) > _MOST_COLUMNS:
            raise InputError(f"{table.name}: a sheet has at most {_MOST_COLUMNS} columns.")
        sheet = Sheet(kind, path.stem, table.to_frame(), line=line, warnings=tuple(table.warnings))
        return add_sheet(project, sheet, path)


def evaluate(project: Project, sheet: Sheet) -> Any:
    return _evaluated(sheet, _line_item(project, sheet))


def result_of(project: Project, item: Item) -> Any:
    """That of a stored sheet, remembered until the sheet or its line is saved again."""
    return _remembered(item, _line_item(project, load_sheet(item)))


def jack_up_readings(project: Project) -> list[JackUpReading]:
    """The corrected load of each jack-up sheet that can be evaluated, newest first."""
    return [JackUpReading(*of, at.bearing, at.load_kN) for of, at in _results(project, "jack-up")]


def crank_readings(project: Project) -> list[CrankReading]:
    """Each crank sheet that can be evaluated, newest first, numbered as a shaft line is."""
    return [
        CrankReading(*of, tuple(replace(at, cylinder=str(at.from_free_end)) for at in read.throws))
        for of, read in _results(project, "crank")
        if all(throw.from_free_end for throw in read.throws)
    ]


def with_stored_readings(project: Project, sheet: Sheet) -> Sheet:
    """A reverse sheet with the newest result for each bearing, crank and strain gauge.

    They are of its line and condition, and replace its rows for the same places. A crank or gauge
    whose readings disagree is left out.
    """

    def alike(at: SheetReading) -> bool:
        return (at.line, at.condition) == (sheet.line, sheet.setup.get("condition"))

    found: list[tuple[SheetReading, Reading]] = []
    for jack_up in filter(alike, reversed(jack_up_readings(project))):
        found.append((jack_up, Reading("Bearing load", jack_up.bearing, round(jack_up.load_kN, 2))))
    if crank := next(filter(alike, crank_readings(project)), None):
        throws = (throw for throw in crank.throws if throw.sum_ok)
        found += [(crank, Reading("Crank deflection", t.cylinder, t.vertical_mm)) for t in throws]
    for of, strain in reversed(list(_results(project, "strain"))):
        found += [(SheetReading(*of), at) for at in strain.readings if alike(SheetReading(*of))]
    if not found:
        raise InputError(
            "No jack-up, crank or strain sheet is of this line and condition. Add one first."
        )
    newest = {row[:2]: row for row in reading_rows(reading for _, reading in found)}
    table = sheet.table
    headers = [table.column(name).header for name in COLUMNS[:4]]
    headers.append(table.column(COLUMNS[4]).header if table.has(COLUMNS[4]) else COLUMNS[4])
    old = sheet.readings.astype(str)
    # A gauge's strain and its moment are one reading, which must not count twice.
    quantities = old[headers[0]].replace("Bending strain", "Bending moment")
    places = zip(quantities, old[headers[1]].str.removesuffix(".0"), strict=True)
    kept = sheet.readings[[at not in newest for at in places] & (old != "").any(axis=1).values]
    added = pd.DataFrame(newest.values(), columns=headers)
    synthetic = sheet.synthetic or any(source.synthetic for source, _ in found)
    return replace(sheet, readings=pd.concat([kept, added], ignore_index=True), synthetic=synthetic)


def add_example(project: Project) -> None:
    for kind in KINDS:
        add_sheet(project, replace(example_sheet(kind), line=shaft.EXAMPLE_NAME))


def _judge(project: Project, item: Item) -> Verdict:
    if missing := load_sheet(item).still_needed:
        return Verdict("Unfinished", "caution", f"Enter {missing}.")
    return result_of(project, item).conclusion


# A gap and sag sheet is left out: it gives the moves to make before the flanges are coupled.
TOPICS = tuple(
    Topic("Measurements", "shaft_measurements", stored, _judge)
    for kind, stored in KINDS.items()
    if kind != "gap-sag"
)


def _format_1_inputs(project: Project, item: Item) -> list[Input]:
    line = load_sheet(item).line
    return [shaft.LINES.reference.named(line, shaft.LINES.get(project, line))] if line else []


for _stored in KINDS.values():
    _stored.in_format_1(_format_1_inputs)


def _line_item(project: Project, sheet: Sheet) -> Item | None:
    return shaft.LINES.require(project, sheet.line) if sheet.line else None


def _evaluated(sheet: Sheet, line: Item | None) -> Any:
    design = shaft.LINES.load(line) if line else None
    return SHEETS[sheet.kind].evaluate(sheet.table, sheet.setup, design)


@lru_cache(maxsize=128)
def _remembered(item: Item, line: Item | None) -> Any:
    return _evaluated(load_sheet(item), line)


def _results(project: Project, kind: str) -> Iterator[tuple[tuple[Any, Any, Any, Any, Any], Any]]:
    """Each sheet that can be evaluated, as the fields of a `SheetReading`, with its result."""
    for item in KINDS[kind].items(project):
        with suppress(InputError):
            stored = KINDS[kind].load(item)
            of = item.name, stored.line, stored.setup.get("condition"), item.saved_at
            yield (*of, item.synthetic), result_of(project, item)
