"""A project's alignment sessions and studies.

A session keeps its own copy of the design table, so that its record outlives a changed line.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from shaftwright.alignment.advice.advisers import METHODS
from shaftwright.alignment.advice.bolts import BoltLayout
from shaftwright.alignment.advice.design import HEIGHTS, Design, ReadingSpec
from shaftwright.alignment.advice.export import design_table
from shaftwright.alignment.advice.tables import design_from
from shaftwright.alignment.session import practice
from shaftwright.alignment.session.chocks import USUAL_SHRINKAGE_PERCENT
from shaftwright.alignment.session.guide import Standing
from shaftwright.alignment.session.plant import (
    Gauges,
    as_drawn,
    deflection_name,
    design_attitudes,
    engine_of,
    load_name,
)
from shaftwright.alignment.session.record import Circumstances, Session, now
from shaftwright.alignment.study.study import Study, run_study
from shaftwright.errors import InputError
from shaftwright.files.export import csv_bytes
from shaftwright.files.tables import read_table
from shaftwright.files.text import counted, quoted
from shaftwright.files.units import convert
from shaftwright.progress import Progress, silent
from shaftwright.reports.document import Report
from shaftwright.results import Verdict
from shaftwright.workspace.areas import format_1, measurements, shaft, signals
from shaftwright.workspace.drafts import discard_all
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import NEW, Item, Project
from shaftwright.workspace.provenance import Input, inputs_of, since_changed
from shaftwright.workspace.report_inputs import with_inputs
from shaftwright.workspace.status import Topic

EXAMPLE_FINISHED, EXAMPLE_PRACTICE = "Installation of the 6S60MC", "Practice on the 6S60MC"
_PROBES_MM = np.array(list(product((-2.0, 0.0, 2.0), repeat=3)))


@dataclass(frozen=True)
class NetworkErrors:
    """On unseen pairs: for moves scaled from 0 to 1, and in millimetres."""

    r2: float
    mae: float
    rmse: float
    mae_mm: float
    rmse_mm: float


SESSIONS = Kind("alignment_session", Session)
NETWORKS = Kind("alignment_network", NetworkErrors)
STUDIES = Kind("alignment_study", Study)


@shaft.LINES.aspect("engine design")
def LINE_DESIGN(item: Item, names: list[str] | None = None, limits: bool = True) -> object:
    """What the named readings are over the engine's attitudes, and the line's limits on them."""
    gauges = Gauges(shaft.LINES.load(item))
    readings = gauges.usual_readings(names)
    values = gauges.read(_PROBES_MM, [reading.name for reading in readings]).round(4) + 0.0
    return values, [(reading.low, reading.high) for reading in readings if limits]


@signals.TABLES.aspect("engine design")
def TABLE_DESIGN(item: Item, units: dict[str, str]) -> object:
    table = signals.load_table(item)
    return {name: table.numbers(name, unit) for name, unit in units.items()}


def table_input(name: str, table: Item | None, readings: Sequence[ReadingSpec]) -> Input:
    """The heights and the chosen readings of an uploaded design table."""
    units = dict.fromkeys(HEIGHTS, "mm") | {reading.name: reading.unit for reading in readings}
    return TABLE_DESIGN.named(name, table, units=units)


def start_session(
    project: Project, session: Session, design: Design, inputs: Sequence[Input] = ()
) -> Item:
    """`inputs` are what the design came from, and then any files of targets and bolts."""
    table = ("design.csv", csv_bytes(design_table(design)))
    item = _save(project, session, file=table, inputs=inputs, revision=NEW)
    discard_all(project, item)  # left by a deleted session of this name
    return item


def save_session(project: Project, item: Item, session: Session) -> Item:
    """Store the session that was read as `item`, unless someone has added to it since."""
    return _save(
        project, session, file=item.file, inputs=inputs_of(project, item), revision=item.revision
    )


def _save(project: Project, session: Session, **options: Any) -> Item:
    return SESSIONS.save(project, session.name, session, synthetic=session.synthetic, **options)


def standing(project: Project, item: Item) -> Standing:
    """The session with its advice. `auto` advises until a `fine-tune` network is trained."""
    return _standing(item, network_of(project, item))


def network_of(project: Project, item: Item) -> Item | None:
    wanted = SESSIONS.load(item).method == "fine-tune" and not METHODS["fine-tune"].unavailable
    return NETWORKS.get(project, _network_name(item)) if wanted else None


def own_networks(project: Project, item: Item) -> list[Item]:
    """The network that is deleted with a session, unless another session shares it."""
    shared = {_network_name(other) for other in SESSIONS.items(project) if other.name != item.name}
    network = NETWORKS.get(project, _network_name(item))
    return [network] if network and network.name not in shared else []


def _network_name(item: Item) -> str:
    """Sessions on one design table share a network."""
    return f"Pre-trained on design {str(item.file_digest)[:12]}"


@lru_cache(maxsize=32)
def _standing(item: Item, network: Item | None) -> Standing:
    session = SESSIONS.load(item)
    design = _design(item.file, session.readings)
    if network is None:
        return Standing.of(session, design)
    from shaftwright.alignment.advice.network import PreTrainedNetwork

    return Standing.of(session, design, PreTrainedNetwork.load(network.file).adviser(design))


@lru_cache(maxsize=8)
def _design(path: Path, readings: tuple[ReadingSpec, ...]) -> Design:
    return design_from(read_table(path), readings)


def pre_train(project: Project, progress: Progress, *, session: str) -> None:
    METHODS.checked_options("fine-tune")
    from shaftwright.alignment.advice.network import PreTrainedNetwork

    item = SESSIONS.require(project, session)
    design = _design(item.file, SESSIONS.load(item).readings)
    trained = PreTrainedNetwork.train(design, progress=progress)
    NETWORKS.save(
        project,
        _network_name(item),
        NetworkErrors(**trained.card.validation_errors),
        file=("network.safetensors", trained.to_bytes()),
        inputs=inputs_of(project, item)[:1],
        synthetic=item.synthetic,
    )


def study(project: Project, progress: Progress, *, line: str, plants: int, **options: Any) -> None:
    """`options` are those of `run_study`."""
    item = shaft.LINES.require(project, line)
    result = run_study(shaft.LINES.load(item), plants, progress=progress, **options)
    name = f"{result.line}: {counted(plants, 'plant')}"
    STUDIES.add(project, name, result, inputs=[LINE_DESIGN.of(item)], synthetic=True)


@SESSIONS.in_format_1
def _old_session_inputs(project: Project, item: Item) -> list[Input]:
    """The session's own copy of the design shows whether its source has changed."""
    session = SESSIONS.load(item)
    own, source = _design(item.file, session.readings), session.design_source
    names = [reading.name for reading in session.readings]
    from_line = np.array_equal(own.heights_mm, design_attitudes())
    line, table = shaft.LINES.get(project, source), signals.TABLES.get(project, source)
    try:
        if from_line and not table:
            used = LINE_DESIGN.named(source, line, names=names, limits=False)
            present = line and Gauges(shaft.LINES.load(line)).table(names)
        else:
            used = table_input(source, table, session.readings)
            present = table and signals.load_table(table)
        values = design_from(present, session.readings).values if present else own.values[:0]
    except InputError:
        return [since_changed(used)]
    if values.shape != own.values.shape:
        return [since_changed(used)]
    # Format 1 held a lifted bearing sideways, which shows in a few of a line's attitudes.
    within, share = (1e-3, 0.98) if from_line and not table else (1e-5, 1.0)
    same = np.isclose(values, own.values, atol=within).all(axis=1).mean() >= share
    return [since_changed(used, not same)]


@NETWORKS.in_format_1
def _old_network_inputs(project: Project, item: Item) -> list[Input]:
    users = [each for each in SESSIONS.items(project) if _network_name(each) == item.name]
    return inputs_of(project, users[0])[:1] if users else []


@STUDIES.in_format_1
def _old_study_inputs(project: Project, item: Item) -> list[Input]:
    return [format_1.by_name(project, item, LINE_DESIGN, STUDIES.load(item).line)]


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
        return "older than the last step" if older else ""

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
    item = shaft.LINES.require(project, shaft.EXAMPLE_NAME)
    line, inputs = shaft.LINES.load(item), [LINE_DESIGN.of(item)]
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
    start_session(project, finished.model_copy(update={"practice": None}), design, inputs)
    begun = fresh(EXAMPLE_PRACTICE, seed=9)
    measured = Standing.of(begun.measured(practice.gauge_readings(begun, design)), design)
    start_session(project, measured.confirmed_in_words(), design, inputs)
    study(project, silent, line=item.name, plants=6, curve_plants=2)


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


def _sessions_that_count(project: Project) -> list[Item]:
    """Those that no other continues. Practice counts only while there is no real session."""
    sessions = {item: SESSIONS.load(item) for item in SESSIONS.items(project)}
    continued = {session.continues for session in sessions.values()}
    latest = [item for item in sessions if item.name not in continued]
    return [item for item in latest if sessions[item].practice is None] or latest


def _conclusion(project: Project, item: Item) -> Verdict:
    return standing(project, item).conclusion


TOPICS = (
    Topic("Engine alignment", "engine_alignment", SESSIONS, _conclusion, _sessions_that_count),
)


def report(project: Project, item: Item) -> Report:
    from shaftwright.reports.alignment_record import alignment_record  # charts are slow to import

    return with_inputs(alignment_record(standing(project, item), project.name), project, [item])
