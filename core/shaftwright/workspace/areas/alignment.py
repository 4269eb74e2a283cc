"""A project's alignment sessions and studies.

A session keeps its own copy of the design table, so that its record outlives a changed line.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

import numpy as np

from shaftwright.alignment.advice.advisers import Adviser
from shaftwright.alignment.advice.design import Design, ReadingSpec
from shaftwright.alignment.advice.export import design_table
from shaftwright.alignment.advice.tables import design_from
from shaftwright.alignment.session import practice
from shaftwright.alignment.session.bolts import BoltLayout
from shaftwright.alignment.session.chocks import USUAL_SHRINKAGE_PERCENT
from shaftwright.alignment.session.guide import Standing
from shaftwright.alignment.session.plant import (
    Gauges,
    as_drawn,
    deflection_name,
    engine_of,
    load_name,
)
from shaftwright.alignment.session.record import Circumstances, Session, now
from shaftwright.alignment.study.study import Study, run_study
from shaftwright.errors import validated
from shaftwright.files.export import csv_bytes
from shaftwright.files.tables import read_table
from shaftwright.files.text import counted, quoted
from shaftwright.files.units import convert
from shaftwright.progress import Progress
from shaftwright.reports.alignment_record import VERDICT_STATES, alignment_record
from shaftwright.reports.document import Report
from shaftwright.workspace.areas import measurements, shaft
from shaftwright.workspace.drafts import discard_all
from shaftwright.workspace.project import NEW, Item, Project
from shaftwright.workspace.status import Status

SESSION, NETWORK, STUDY = "alignment_session", "alignment_network", "alignment_study"
EXAMPLE_FINISHED, EXAMPLE_PRACTICE = "Installation of the 6S60MC", "Practice on the 6S60MC"


def start_session(project: Project, session: Session, design: Design) -> Item:
    table = ("design.csv", csv_bytes(design_table(design)))
    item = _save(project, session, table, NEW)
    discard_all(project, item)  # left by a deleted session of this name
    return item


def save_session(project: Project, item: Item, session: Session) -> Item:
    """Store the session that was read as `item`, unless someone has added to it since."""
    return _save(project, session, item.file, item.revision)


def _save(
    project: Project, session: Session, file: Path | tuple[str, bytes], revision: int
) -> Item:
    data, synthetic = session.model_dump(mode="json"), session.synthetic
    return project.save(
        SESSION, session.name, data, file=file, synthetic=synthetic, revision=revision
    )


def load_session(item: Item) -> Session:
    return validated(Session, item.data, item.name)


def standing(project: Project, item: Item) -> Standing:
    """The session with its advice. `auto` advises until a `fine-tune` network is trained."""
    return _standing(item, network_of(project, item))


def network_of(project: Project, item: Item) -> Item | None:
    wanted = item.data["method"] == "fine-tune"
    return project.get(NETWORK, _network_name(item)) if wanted else None


def _network_name(item: Item) -> str:
    """A stored file's folder is its hash, so sessions on one design share a network."""
    return f"Pre-trained on design {item.file.parent.name[:12]}"


@lru_cache(maxsize=32)
def _standing(item: Item, network: Item | None) -> Standing:
    session = load_session(item)
    design = _design(item.file, session.readings)
    adviser: Adviser | None = None
    if network:
        from shaftwright.alignment.advice.network import PreTrained

        adviser = PreTrained.read(network.file, design).adviser()
    return Standing.of(session, design, adviser)


@lru_cache(maxsize=8)
def _design(path: Path, readings: tuple[ReadingSpec, ...]) -> Design:
    return design_from(read_table(path), readings)


def pre_train(project: Project, progress: Progress, *, session: str) -> None:
    from shaftwright.alignment.advice import network

    item = project.require(SESSION, session)
    trained = network.pre_train(_design(item.file, load_session(item).readings), progress=progress)
    project.save(
        NETWORK,
        _network_name(item),
        trained.card.validation_errors,
        file=("network.safetensors", trained.to_bytes()),
        synthetic=item.synthetic,
    )


def study(
    project: Project, progress: Progress, *, line: str, plants: int, methods: list[str], seed: int
) -> None:
    drawn = shaft.load_line(project.require(shaft.KIND, line))
    save_study(project, run_study(drawn, plants, methods, seed, progress))


def save_study(project: Project, result: Study) -> Item:
    plants = max(outcome.plant for outcome in result.outcomes)
    name = project.unused_name(STUDY, f"{result.line}: {counted(plants, 'plant')}")
    return project.save(STUDY, name, result.model_dump(mode="json"), synthetic=True)


def load_study(item: Item) -> Study:
    return validated(Study, item.data, item.name)


@dataclass(frozen=True)
class SheetValue:
    """A result of a jack-up or crank sheet."""

    sheet: str
    name: str
    value: float
    unit: str
    synthetic: bool
    caveat: str
    """Why it may not show the session's engine as it stands now. Empty if it does."""

    def fits(self, reading: ReadingSpec) -> bool:
        return reading.is_force if self.unit == "kN" else bool(reading.millimetre)

    def of(self, reading: ReadingSpec) -> float:
        return round(convert(self.value, self.unit, reading.unit), reading.decimals + 1)


def sheet_values(project: Project, session: Session) -> list[SheetValue]:
    """Newest first. A crank that failed its sum check is left out."""
    line = shaft.LINES.get(project, session.design_source)
    aligned_in = {None, *(as_drawn(shaft.LINES.load(line)) if line else ())}

    def caveat(at: measurements.JackUpReading | measurements.CrankReading) -> str:
        if at.line != session.design_source:
            return f"of the line {quoted(at.line)}" if at.line else "of no line"
        if at.condition not in aligned_in:
            return f"in the condition {quoted(at.condition)}"
        older = any(at.saved_at <= entry.circumstances.time for entry in session.entries)
        return "older than the last step" * older

    found = [
        SheetValue(at.sheet, load_name(at.bearing), at.load_kN, "kN", at.synthetic, caveat(at))
        for at in measurements.jack_up_readings(project)
    ]
    for at in measurements.crank_readings(project):
        for throw in (throw for throw in at.throws if throw.sum_ok):
            for plane, mm in (("vertical", throw.vertical_mm), ("horizontal", throw.horizontal_mm)):
                name = deflection_name(throw.cylinder, plane)
                found.append(SheetValue(at.sheet, name, mm, "mm", at.synthetic, caveat(at)))
    return found


def add_example(project: Project) -> None:
    line = shaft.load_line(project.require(shaft.KIND, shaft.EXAMPLE_NAME))
    design = Gauges(line).design()

    def fresh(name: str, seed: int) -> Session:
        return Session(
            name=name,
            design_source=line.name,
            readings=design.readings,
            layout=BoltLayout.of(engine_of(line)),
            practice=practice.hidden_plant(line, seed),
            synthetic=True,
        )

    finished = _played(fresh(EXAMPLE_FINISHED, seed=1), design)
    start_session(project, finished.model_copy(update={"practice": None}), design)
    begun = fresh(EXAMPLE_PRACTICE, seed=9)
    measured = Standing.of(begun.measured(practice.gauge_readings(begun, design)), design)
    start_session(project, measured.confirmed_in_words(), design)
    save_study(project, run_study(line, 20, ["auto"], curve_plants=4))


def _played(session: Session, design: Design) -> Session:
    """A simulated crew follows the advice. It first types one load in tonnes."""
    began = now() - timedelta(days=1)

    def later() -> Circumstances:
        time = began + timedelta(minutes=50 * len(session.entries))
        return Circumstances(time=time, draught_m=4.2, temperature_C=18)

    first, in_tonnes = practice.gauge_readings(session, design), design.readings[0].name
    typed = first | {in_tonnes: round(convert(first[in_tonnes], "kN", "t"), 2)}
    session = session.measured(typed, circumstances=later())
    session = session.corrected(1, first, "The load was typed in tonnes", time=later().time)
    while (state := Standing.of(session, design)).verdict == "move":
        session = state.moved(state.advised_bolts(), circumstances=later())
        session = session.measured(practice.gauge_readings(session, design), circumstances=later())
    gaps = 42 + session.layout.bolts_mm(session.heights_mm() + np.array([0.0, 0.0, 1.0]))
    by_name = dict(zip(session.layout.names, gaps.round(2).tolist(), strict=True))
    return session.gauged(by_name, USUAL_SHRINKAGE_PERCENT, circumstances=later())


def _foremost(items: Sequence[Item]) -> Item | None:
    """The newest real session, or else the newest practice."""
    return min(items, key=lambda item: item.data["practice"] is not None, default=None)


def status(project: Project) -> Status | None:
    item = _foremost(project.items(SESSION))
    if item is None:
        return None
    state = standing(project, item)
    return Status(
        "Engine alignment",
        state.headline,
        f"{item.name}. {state.detail}",
        VERDICT_STATES[state.verdict],
        "engine_alignment",
        item.synthetic,
    )


def report(project: Project) -> Report | None:
    item = _foremost(project.items(SESSION))
    return alignment_record(standing(project, item), project.name) if item else None
