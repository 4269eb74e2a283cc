"""A project's measurement sheets.

A sheet is stored as its readings and settings. Results are worked out afresh, so that they
follow the shaft line.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from shaftwright.alignment.measurements.crank import Throw
from shaftwright.alignment.measurements.examples import example_form
from shaftwright.alignment.measurements.kinds import SHEETS
from shaftwright.alignment.measurements.reverse_readings import COLUMNS
from shaftwright.alignment.measurements.sheets import check_size
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.files.text import quoted
from shaftwright.mechanics.line import ShaftLine
from shaftwright.results import State
from shaftwright.workspace.areas import shaft
from shaftwright.workspace.drafts import discard_all
from shaftwright.workspace.file_store import safe_file_name
from shaftwright.workspace.project import NEW, Item, Project
from shaftwright.workspace.status import Status

KINDS = {
    "jack-up": "jack_up_sheet",
    "crank": "crank_sheet",
    "sighting": "sighting_sheet",
    "reverse": "reverse_sheet",
    "gap-sag": "gap_sag_sheet",
}
_MOST_ROWS = 50_000
_MOST_COLUMNS = 100


@dataclass(frozen=True, eq=False)
class Sheet:
    """It may be half filled in: a cell or a setting is judged only when it is evaluated."""

    kind: str
    name: str
    readings: pd.DataFrame
    setup: dict[str, Any] = field(default_factory=dict)
    line: str | None = None
    synthetic: bool = False
    upload: Path | None = None


@dataclass(frozen=True)
class JackUpReading:
    sheet: str
    line: str | None
    condition: str | None
    bearing: str
    load_kN: float
    uncertainty_kN: float
    saved_at: datetime
    synthetic: bool


@dataclass(frozen=True)
class CrankReading:
    sheet: str
    line: str | None
    condition: str | None
    throws: tuple[Throw, ...]
    saved_at: datetime
    synthetic: bool


def save_sheet(project: Project, sheet: Sheet, revision: int | None = None) -> Item:
    headers = [str(header) for header in sheet.readings.columns]
    for header in headers:
        if not header or headers.count(header) > 1:
            cause = f"two columns are headed {quoted(header)}" if header else "a column has no name"
            raise InputError(f"{sheet.name}: {cause}. Give each a name of its own.")
    rows = sheet.readings.astype(object).where(sheet.readings.notna(), "").to_numpy().tolist()
    data = {"columns": headers, "rows": rows, "setup": sheet.setup, "line": sheet.line}
    kept: dict[str, Any] = {"file": sheet.upload, "synthetic": sheet.synthetic}
    return project.save(KINDS[sheet.kind], sheet.name, data, revision=revision, **kept)


def load_sheet(item: Item) -> Sheet:
    kind = next(kind for kind, stored in KINDS.items() if stored == item.kind)
    readings = pd.DataFrame(item.data["rows"], columns=item.data["columns"], dtype=object)
    setup, line = item.data["setup"], item.data["line"]
    return Sheet(kind, item.name, readings, setup, line, item.synthetic, item.path)


def add_sheet(project: Project, sheet: Sheet) -> Item:
    """Store a new sheet, renamed if its name is taken."""
    name = project.unused_name(KINDS[sheet.kind], sheet.name)
    item = save_sheet(project, replace(sheet, name=name), NEW)
    discard_all(project, item)  # left by a deleted sheet of this name
    return item


def add_upload(
    project: Project,
    kind: str,
    name: str,
    content: bytes,
    line: str | None,
    worksheet: str | None = None,
) -> Item:
    """Store an uploaded table as a new sheet, and keep the file as it came."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / safe_file_name(name)
        path.write_bytes(content)
        table = SHEETS[kind].read(path, worksheet)
        check_size(table, _MOST_ROWS)
        if len(table.columns) > _MOST_COLUMNS:
            raise InputError(f"{table.name}: a sheet has at most {_MOST_COLUMNS} columns.")
        return add_sheet(project, Sheet(kind, path.stem, table.to_frame(), line=line, upload=path))


def line_of(project: Project, sheet: Sheet) -> ShaftLine | None:
    return shaft.load_line(project.require(shaft.KIND, sheet.line)) if sheet.line else None


def table_of(sheet: Sheet) -> Table:
    return Table.from_frame(sheet.readings, sheet.name)


def evaluate(project: Project, sheet: Sheet) -> Any:
    return SHEETS[sheet.kind].evaluate(table_of(sheet), sheet.setup, line_of(project, sheet))


def jack_up_readings(project: Project) -> list[JackUpReading]:
    """The corrected load of each jack-up sheet that can be evaluated, newest first."""
    return [
        JackUpReading(
            sheet=item.name,
            line=item.data["line"],
            condition=item.data["setup"].get("condition"),
            bearing=result.bearing,
            load_kN=result.load_kN,
            uncertainty_kN=result.uncertainty_kN,
            saved_at=item.saved_at,
            synthetic=item.synthetic,
        )
        for item, result in _results(project, "jack-up")
        if result
    ]


def crank_readings(project: Project) -> list[CrankReading]:
    """Each crank sheet that can be evaluated, newest first, numbered as a shaft line is."""
    readings = []
    for item, result in _results(project, "crank"):
        if result and all(throw.from_free_end for throw in result.throws):
            throws = tuple(replace(at, cylinder=str(at.from_free_end)) for at in result.throws)
            taken = item.data["line"], item.data["setup"].get("condition")
            readings.append(CrankReading(item.name, *taken, throws, item.saved_at, item.synthetic))
    return readings


def with_stored_readings(project: Project, sheet: Sheet) -> Sheet:
    """A reverse sheet with the line's newest jack-up of each bearing and newest crank sheet.

    They replace its rows for the same places. A crank that failed its sum check is left out.
    """
    found: dict[tuple[str, str], tuple[float, str, bool]] = {}
    for jack_up in reversed([at for at in jack_up_readings(project) if at.line == sheet.line]):
        found["Bearing load", jack_up.bearing] = round(jack_up.load_kN, 2), "kN", jack_up.synthetic
    for crank in [at for at in crank_readings(project) if at.line == sheet.line][:1]:
        for throw in (throw for throw in crank.throws if throw.sum_ok):
            found["Crank deflection", throw.cylinder] = throw.vertical_mm, "mm", crank.synthetic
    if not found:
        raise InputError("This line has no evaluated jack-up or crank sheet. Add one first.")
    table = table_of(sheet)
    headers = [table.column(name).header for name in COLUMNS[:4]]
    old = sheet.readings.astype(str)
    places = zip(old[headers[0]], old[headers[1]].str.removesuffix(".0"), strict=True)
    kept = sheet.readings[[place not in found for place in places] & (old != "").any(axis=1).values]
    added = pd.DataFrame([(*place, *row[:2]) for place, row in found.items()], columns=headers)
    synthetic = sheet.synthetic or any(row[2] for row in found.values())
    return replace(sheet, readings=pd.concat([kept, added], ignore_index=True), synthetic=synthetic)


def add_example(project: Project) -> None:
    for kind in KINDS:
        form = example_form(kind)
        save_sheet(
            project, Sheet(kind, form.name, form.table, form.setup, shaft.EXAMPLE_NAME, True)
        )


def status(project: Project) -> Status | None:
    """Of the newest sheet of each kind on the measurements page."""
    newest = [next(_results(project, kind), None) for kind in KINDS if kind != "gap-sag"]
    results = [each for each in newest if each]
    if not results:
        return None
    failed = [(item, result) for item, result in results if result and result.passed is False]
    unfinished = [item.name for item, result in results if not result]
    place = "shaft_measurements", any(item.synthetic for item, _ in results)
    if failed:
        item, result = failed[0]
        headline = f"{len(failed)} of the {len(results)} newest sheets failed"
        return Status("Measurements", headline, f"{item.name}: {result.verdict}", "bad", *place)
    if unfinished:
        return Status("Measurements", "A sheet is unfinished", unfinished[0], "caution", *place)
    judged = all(result.passed for _, result in results)
    headline = "The newest sheets passed" if judged else "Sheets evaluated"
    state: State = "good" if judged else "neutral"
    return Status("Measurements", headline, results[0][1].verdict, state, *place)


def _results(project: Project, kind: str) -> Iterator[tuple[Item, Any]]:
    """Each sheet with its result, or with None while it cannot be evaluated."""
    for item in project.items(KINDS[kind]):
        try:
            yield item, evaluate(project, load_sheet(item))
        except InputError:
            yield item, None
