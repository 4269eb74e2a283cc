"""The report of a raft's commissioning: its model, its learnt loads, and a trial run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from shaftwright.charts.load_fit import parity_chart
from shaftwright.charts.load_limits import change_chart, log_chart
from shaftwright.charts.raft_drawing import raft_drawing
from shaftwright.charts.raft_shape import side_view
from shaftwright.loads.advice import PressureAdvice
from shaftwright.loads.limits import Limits
from shaftwright.loads.method_table import METHODS
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.monitor_result import MonitorResult
from shaftwright.loads.trials import Commissioning
from shaftwright.mechanics.raft.tables import raft_tables
from shaftwright.reports.document import Block, Facts, Figure, Report, Section, Signatures
from shaftwright.reports.raft_results import RaftResult
from shaftwright.results import WORST_FIRST, ResultTable, Verdict

_MOST_ALARMS = 30
_INPUTS = ("Spring types", "Sections", "Girders", "Equipment", "Shaft segments", "Shaft loads")


@dataclass(frozen=True)
class CommissioningRecord:
    """The parts of a report. Any may be absent."""

    design: Commissioning | None = None
    model: LoadModel | None = None
    limits: Limits | None = None
    logs: Sequence[MonitorResult] = ()
    advice: PressureAdvice | None = None
    advised_from: str = ""
    """Where the present pressures came from."""
    notices: Sequence[Verdict] = ()
    """In place of a log or of advice that cannot be given as current."""


def commissioning_report(
    record: CommissioningRecord, subject: str, inputs: Sequence[str] = ()
) -> Report:
    design, model = record.design, record.model
    sections: dict[str, list[Block]] = {"Result": list(_result(record))}
    if design:
        sections["The raft as designed"] = list(_levelling(design))
    if model:
        sections["The load model"] = list(_load_model(model))
    for log in record.logs:
        sections[f"The log {log.log}"] = list(_log(log))
    if record.advice:
        sections["Pressure advice"] = list(_advice(record.advice, record.advised_from))
    if design:
        sections["Input data"] = list(_input_data(design))
    sections["Signatures"] = [Signatures(["Commissioned by", "Owner's representative", "Surveyor"])]
    return Report(
        title="Raft commissioning",
        subject=subject,
        inputs=inputs,
        method=" ".join(_method(record)),
        synthetic=bool(design and design.raft.synthetic) or bool(model and model.card.synthetic),
        sections=[Section(heading, blocks) for heading, blocks in sections.items()],
    )


def _method(record: CommissioningRecord) -> Iterator[str]:
    if record.design:
        yield (
            "A grillage of Timoshenko beams on air springs with end stops, carrying the shaft on "
            "elastic bearings, at rest and in the vertical direction only."
        )
    if record.model:
        method = METHODS[record.model.method]
        yield f"Loads are predicted by the method {method.title}. {method.summary}"
    yield "The program has no class approval."


def _result(record: CommissioningRecord) -> Iterator[Block]:
    """Worst first, so that a good figure from the drawing never stands above an open alarm."""
    blocks: list[Block] = [*record.notices]
    for log in record.logs:
        blocks.append(replace(log.conclusion, headline=f"{log.log}: {log.conclusion.headline}"))
    if record.model:
        blocks += _loads_at_level(record.model, record.limits)
    elif record.design:
        blocks.append(RaftResult(record.design, record.design.levelled).conclusion)
        blocks.append("This is a calculation from the drawing. No measured load stands behind it.")
    verdicts = [block for block in blocks if isinstance(block, Verdict)]
    yield from sorted(verdicts, key=lambda verdict: WORST_FIRST.index(verdict.state))
    yield from (block for block in blocks if not isinstance(block, Verdict))


def _loads_at_level(model: LoadModel, limits: Limits | None) -> Iterator[Block]:
    rig, at = model.rig, model.predict(model.reference_mpa)
    frame = pd.DataFrame({"Load": rig.loads, "Unit": rig.load_units, "Predicted": at.loads[0]})
    frame["Band ±"] = (at.high - at.low)[0] / 2
    if limits and limits.are_set:
        frame[["Low limit", "High limit"]] = limits.sides
        frame["State"] = states = limits.states(at.loads[0], at.low[0], at.high[0])
        out = [
            f"{name} is {state.lower()}"
            for name, state in zip(rig.loads, states, strict=True)
            if state not in ("Inside", "No limits")
        ]
        yield Verdict(
            f"At the levelled pressures, {', '.join(out) or 'every load is within its limits'}",
            "bad" if not limits.hold(at.loads).all() else "caution" if out else "good",
            not_checked=("the loads at any other pressures",),
        )
    else:
        yield Verdict("No limits were given, so the loads are stated and not judged")
    if model.caveat:
        yield model.conclusion
    yield ResultTable("Bearing loads at the levelled pressures, with their 90 % bands", frame)


def _levelling(design: Commissioning) -> Iterator[Block]:
    result = RaftResult(design, design.levelled)
    yield f"{result.conclusion.text} These figures are from the drawing, not measured."
    yield Figure(
        "Plan, with the levelling pressures in MPa and the loads in kg",
        raft_drawing(design.zoned_raft, result.state).properties(height=290),
    )
    side = side_view(result.state)
    yield Figure("The levelled raft and shaft from the side. Up is positive.", side)
    yield from result.tables()


def _load_model(model: LoadModel) -> Iterator[Block]:
    yield model.conclusion
    yield Facts({"Air springs": len(model.rig.springs), "Strain gauges": len(model.rig.gauges)})
    yield from model.tables()
    yield Figure("Predicted against measured", parity_chart(model.validation))
    yield ResultTable("The pressures for which the model holds", model.ranges())


def _log(log: MonitorResult) -> Iterator[Block]:
    for series in log.series:
        yield Figure(f"{series.load}, with its 90 % band and its limits", log_chart(log, series))
    for table in log.tables():
        if "Beyond by" in table.frame and len(table.frame) > _MOST_ALARMS:
            worst = table.frame.sort_values("Beyond by", ascending=False).head(_MOST_ALARMS)
            caption = f"{table.caption}: the worst {len(worst)} of {len(table.frame)}"
            table = replace(table, caption=caption, frame=worst.sort_index())
        yield table
    yield from log.notes


def _advice(advice: PressureAdvice, source: str) -> Iterator[Block]:
    yield advice.conclusion
    yield from (f"Starting from: {source}.", *advice.warnings)
    if advice.verdict != "inside":
        yield Figure("The changes of pressure", change_chart(advice))
    yield from advice.tables()


def _input_data(design: Commissioning) -> Iterator[Block]:
    tables = raft_tables(design.raft)
    for title in (*_INPUTS, "Bearings", "Gauges"):
        table = tables[title]
        filled = table.loc[:, table.astype(bool).any()]
        if len(filled):
            # The editor's cells are text, but a workbook should hold numbers.
            cells = {at: filled[at].astype(str) for at in filled if at.endswith("]")}
            cells = {at: texts for at, texts in cells.items() if not texts.str.contains(";").any()}
            decimals = {at: max(len(c.partition(".")[2]) for c in cells[at]) for at in cells}
            numbers = {at: pd.to_numeric(texts, errors="coerce") for at, texts in cells.items()}
            yield ResultTable(title, filled.assign(**numbers), decimals)
