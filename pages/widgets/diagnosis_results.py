"""An evaluation, a diagnosis, and the recordings behind them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.items import show_if_out_of_date
from pages.widgets.tables import show_result_table
from pages.widgets.text import answer, plain, show_verdict, shown_errors, synthetic_mark
from shaftwright.charts import diagnosis as charts
from shaftwright.charts.signals import spectrum_chart, waveform_chart
from shaftwright.diagnosis.findings import Diagnosis
from shaftwright.diagnosis.methods import METHODS
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.wording import confidence_table
from shaftwright.signals.spectra import amplitude_spectrum
from shaftwright.workspace.areas import diagnosis, diagnosis_sets
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project

_IDENTITY: dict[Any, Any] = {Item: lambda item: (item.kind, item.name, item.revision)}


def follows_link(kind: Kind[Any]) -> bool:
    """Whether the address names an item of this kind that this tab has not yet shown."""
    return st.query_params.get(kind.key) not in (None, st.session_state.get(f"picked {kind.key}"))


def submit_training(project: Project, source: Item, method: str, options: dict[str, Any]) -> None:
    with shown_errors():
        METHODS.checked_options(method, options)
        title = f"Training {METHODS[method].title} on {source.name}"
        project.submit(
            diagnosis.train, title, data_set=source.name, method=method, training=options
        )


def show_warnings(warnings: Iterable[str]) -> None:
    if lines := [plain(each) for each in dict.fromkeys(warnings)]:
        answer("\n\n".join(lines), "caution")


@st.fragment
def show_evaluation(project: Project, item: Item, model_notes: Sequence[str] = ()) -> None:
    stored = diagnosis.EVALUATIONS.load(item)
    result = stored.evaluation
    if show_if_out_of_date(project, item, "Train and test again."):
        with st.expander("Its scores before the change"):
            for table in result.tables():
                show_result_table(table)
        return
    show_verdict(result.conclusion)
    synthetic_mark(item.synthetic)
    show_warnings([*model_notes, *result.notes])
    st.subheader("Confusion matrix", anchor=False)
    st.caption("Counts, and per cent of the true class. Click a cell to open its recordings.")
    key = f"confusion {item.revision}"
    event = show_chart(charts.confusion_chart(result), key, on_select="rerun")
    if picked := event.selection.get(charts.CELL):
        truth, label = (result.labels[picked[0][side]] for side in ("row", "column"))
        _cell(project, stored, truth, label)
    show_result_table(result.tables()[1], key=f"{key} classes")
    with st.expander("Every tested recording"):
        columns = {"repeat": "Repeat", "file": "Recording", "group": "Group", "truth": "True class"}
        table = confidence_table("Tested recordings", result.outcomes, **columns)
        show_result_table(table, key=f"{key} all")


def show_diagnosis(found: Diagnosis, synthetic: bool) -> None:
    show_verdict(found.conclusion)
    synthetic_mark(synthetic)
    show_evidence(found)


def show_evidence(found: Diagnosis) -> None:
    left, right = st.columns(2)
    with left:
        show_chart(charts.chances_chart(found.probabilities, "Probability"))
    if found.evidence:
        with right:
            show_chart(charts.chances_chart(found.evidence.families, "Share of the evidence"))
        st.subheader("Which sensors and bands decided", anchor=False)
        st.caption(
            f"Against the runner-up, {plain(found.evidence.sensor)} weighed most, at "
            f"{found.evidence.band}."
        )
        show_chart(charts.evidence_chart(found.evidence))


def show_recording(project: Project, kind: Kind[Any], set_name: str, file: str) -> None:
    with shown_errors():
        specimen = _specimen(kind.require(project, set_name), file)
        sensor = st.selectbox("Sensor", specimen.sensors, key=f"{kind.key} sensor", width=300)
        row = specimen.sensors.index(sensor)
        samples, unit = specimen.samples[row].astype(np.float64), specimen.units[row]
        left, right = st.columns(2)
        with left:
            show_chart(waveform_chart(samples, specimen.rate_hz, unit), f"{kind.key} waveform")
        with right:
            spectrum = spectrum_chart(amplitude_spectrum(samples, specimen.rate_hz), unit)
            show_chart(spectrum.update_layout(height=300), f"{kind.key} spectrum")


@st.cache_resource(max_entries=4, show_spinner="Reading the recording", hash_funcs=_IDENTITY)
def _specimen(item: Item, file: str) -> Specimen:
    return diagnosis_sets.load_specimens(item, file)[0]


def _cell(
    project: Project, stored: diagnosis.StoredDiagnosisEvaluation, truth: str, label: str
) -> None:
    outcomes = [e for e in stored.evaluation.outcomes if (e.truth, e.label) == (truth, label)]
    with st.container(border=True):
        st.markdown(f"**{plain(truth)}** diagnosed as **{plain(label)}**: {len(outcomes)}")
        if not outcomes:
            return
        show_result_table(
            confidence_table("Recordings of the cell", outcomes, file="Recording", group="Group")
        )
        files = list(dict.fromkeys(each.file for each in outcomes))
        file = st.selectbox("Open", files, key=f"open {truth} {label}")
        show_recording(project, diagnosis_sets.TRAINING_SETS, stored.data_set, file)
