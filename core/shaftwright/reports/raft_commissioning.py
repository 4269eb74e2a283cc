"""The report of a raft's commissioning: its model, its learnt loads, and a trial run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shaftwright.charts.load_fit import parity_chart
from shaftwright.charts.load_limits import change_chart, log_chart
from shaftwright.charts.raft_drawing import raft_drawing
from shaftwright.charts.raft_shape import side_view
from shaftwright.loads.advice import Advice, pressure_decimals, states
from shaftwright.loads.limits import Limits
from shaftwright.loads.methods import METHODS
from shaftwright.loads.model import LoadModel
from shaftwright.loads.pressure_search import Outlook
from shaftwright.loads.trials import Commissioning
from shaftwright.loads.watch import Watch
from shaftwright.mechanics.raft.tables import raft_tables
from shaftwright.reports import raft_results as results
from shaftwright.reports.document import Block, Facts, Figure, Report, Section, Signatures
from shaftwright.results import ResultTable, Verdict

_MOST_SPELLS = 30
_INPUTS = ("Spring types", "Sections", "Girders", "Equipment", "Shaft segments", "Shaft loads")


@dataclass(frozen=True)
class Record:
    """Whatever there is. A report needs the design or the model."""

    design: Commissioning | None = None
    model: LoadModel | None = None
    limits: Limits | None = None
    watch: Watch | None = None
    advice: Advice | None = None
    synthetic: bool = False
    """Whether an input is synthetic, besides what the design and the model say of themselves."""


def commissioning_report(record: Record, subject: str, inputs: Sequence[str]) -> Report:
    design, model = record.design, record.model
    sections: dict[str, list[Block]] = {"Result": list(_result(record))}
    if design:
        sections["The raft as designed"] = list(_levelling(design))
    if model:
        sections["The load model"] = list(_load_model(model))
    if record.watch:
        sections["The log"] = list(_log(record.watch))
    if record.advice and model and record.advice.verdict != "inside":
        sections["Pressure advice"] = list(_advice(record.advice, model.rig.pressure_unit))
    if design:
        sections["Input data"] = list(_input_data(design))
    sections["Signatures"] = [Signatures(["Commissioned by", "Owner's representative", "Surveyor"])]
    return Report(
        title="Raft commissioning",
        subject=subject,
        inputs=inputs,
        method=" ".join(_method(record)),
        synthetic=record.synthetic
        or bool(design and design.raft.synthetic)
        or bool(model and model.card.synthetic),
        sections=[Section(heading, blocks) for heading, blocks in sections.items()],
    )


def _method(record: Record) -> Iterator[str]:
    if record.design:
        yield (
            "A grillage of Timoshenko beams on air springs with end stops, carrying the shaft on "
            "elastic bearings, at rest and in the vertical direction only."
        )
    if record.model:
        method = METHODS[record.model.method]
        yield f"Loads are predicted by the method {method.title}. {method.summary}"
    yield "The program has no class approval."


def _result(record: Record) -> Iterator[Block]:
    if record.model:
        yield from _loads_at_level(record.model, record.limits)
    elif record.design:
        yield results.verdict(record.design.levelled)
        yield "This is a calculation from the drawing. No measured load stands behind it."
    if record.watch:
        yield Verdict(f"Log: {record.watch.headline}. {record.watch.detail}", record.watch.verdict)


def _loads_at_level(model: LoadModel, limits: Limits | None) -> Iterator[Block]:
    rig, at = model.rig, model.predict(model.reference_mpa)
    outlook = Outlook(model.reference_mpa, at.loads[0], at.low[0], at.high[0])
    frame = pd.DataFrame({"Load": rig.loads, "Unit": rig.load_units, "Predicted": outlook.loads})
    frame["Band ±"] = (outlook.high - outlook.low) / 2
    if limits and limits.are_set:
        said = states(outlook, limits)
        frame = frame.assign(**{"Low limit": limits.low, "High limit": limits.high, "State": said})
        out = [
            f"{name} is {state.lower()}"
            for name, state in zip(rig.loads, said, strict=True)
            if state not in ("Inside", "No limits")
        ]
        yield Verdict(
            f"With the raft level, {', '.join(out) or 'every load is within its limits'}.",
            "bad" if not limits.hold(outlook.loads).all() else "caution" if out else "good",
        )
    else:
        yield Verdict("No limits were given, so the loads are stated and not judged.")
    if model.caveat:
        yield Verdict(model.caveat, "caution")
    caption = "Bearing loads at the levelled pressures, with their 90 % bands"
    yield ResultTable(caption, frame.replace([np.inf, -np.inf], np.nan))


def _levelling(design: Commissioning) -> Iterator[Block]:
    state = design.levelled
    yield f"{results.verdict(state).text} These figures are from the drawing, not measured."
    yield Figure(
        "Plan, with the levelling pressures in MPa and the loads in kg",
        raft_drawing(design.zoned_raft, state).properties(height=290),
    )
    yield ResultTable("Springs", results.spring_table(design, state), results.DECIMALS)
    yield ResultTable("Bearings", results.bearing_table(design, state), results.DECIMALS)
    yield Figure("The levelled raft and shaft from the side. Up is positive.", side_view(state))
    yield ResultTable(
        "Change of load for 0.1 MPa more in one spring", results.influence_table(design)
    )


def _load_model(model: LoadModel) -> Iterator[Block]:
    rig, checked = model.rig, model.validation
    yield Facts(
        {
            "Sensors": f"{len(rig.springs)} air springs, {len(rig.gauges)} strain gauges",
            "Checked on": model.card.settings.get("checked_on", f"{len(checked.trials)} rows"),
            "Mean absolute error": f"{checked.mae_kg:.1f} kg",
            "Inside the 90 % band": f"{checked.coverage:.0%} of the readings".replace("%", " %"),
        }
    )
    yield ResultTable("Errors on rows that the model did not see", model.errors())
    if model.validation_alone:
        yield ResultTable("The same from the pressures alone", model.validation_alone.errors())
    yield Figure("Predicted against measured", parity_chart(checked))
    ranges = model.ranges()
    yield ResultTable("The pressures for which the model holds", ranges)


def _log(watch: Watch) -> Iterator[Block]:
    yield ResultTable(f"Loads over {watch.log}", watch.load_table())
    for series in watch.series:
        yield Figure(f"{series.load}, with its 90 % band and its limits", log_chart(watch, series))
    if watch.spells:
        spells = watch.spell_table()
        worst = spells.sort_values("Beyond by", ascending=False).head(_MOST_SPELLS).sort_index()
        some = f": the worst {len(worst)} of {len(spells)}" * (len(worst) < len(spells))
        yield ResultTable(f"Alarms and approaches to a limit{some}", worst)
    if watch.faults:
        yield ResultTable("Faulty sensors", watch.fault_table())
    yield from watch.notes


def _advice(advice: Advice, unit: str) -> Iterator[Block]:
    yield Verdict(f"{advice.headline}. {advice.reason}", advice.state)
    yield from advice.warnings
    yield ResultTable("Loads before and after", advice.load_table())
    if advice.reaches_limits:
        yield Figure("The advised changes", change_chart(advice, unit))
        springs = advice.spring_table(unit)
        yield ResultTable("Pressures to set", springs, pressure_decimals(springs))


def _input_data(design: Commissioning) -> Iterator[Block]:
    tables = raft_tables(design.raft)
    for title in (*_INPUTS, "Bearings", "Gauges"):
        table = tables[title]
        filled = table.loc[:, table.astype(bool).any()]
        if len(filled):
            yield ResultTable(title, filled)
