"""An evaluation, a diagnosis, and the recordings behind them."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.tables import show_table
from pages.widgets.text import answer, plain, shown_errors, synthetic_mark
from shaftwright.charts import diagnosis as charts
from shaftwright.charts.signals import spectrum_chart, waveform_chart
from shaftwright.diagnosis.evaluation import SPLITS, Evaluation
from shaftwright.diagnosis.findings import Diagnosis
from shaftwright.diagnosis.presets import LARGEST_IMAGE, PRESETS, SMALLEST_IMAGE
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.wording import CONFIDENCE_PLACES, per_cent, short_of_certain
from shaftwright.signals.spectra import amplitude_spectrum
from shaftwright.workspace.areas import diagnosis, diagnosis_sets
from shaftwright.workspace.project import Item, Project

_IDENTITY: dict[Any, Any] = {Item: lambda item: (item.kind, item.name, item.revision)}
_PRESETS = {
    "quick": "Quick: small images, Adam, 10 short epochs",
    "paper": "The paper's: 224 × 224, SGD with momentum, 30 epochs",
}


@st.cache_resource(max_entries=64, show_spinner=False, hash_funcs=_IDENTITY)
def evaluation_of(item: Item) -> Evaluation:
    return diagnosis.load_evaluation(item)


def training_options(key: str) -> dict[str, Any]:
    """The fields of a `Training`."""
    preset = st.radio(
        "Recipe for networks",
        list(PRESETS),
        format_func=_PRESETS.__getitem__,
        key=f"{key} preset",
        help="Without a graphics card, the paper's recipe takes hours on a large set.",
    )
    usual: dict[str, Any] = {"value": None, "placeholder": "Usual"}
    with st.container(horizontal=True):
        size = st.number_input(
            "Image size", SMALLEST_IMAGE, LARGEST_IMAGE, step=8, key=f"{key} size", **usual
        )
        epochs = st.number_input("Epochs", 1, 10_000, key=f"{key} epochs", **usual)
        seed = st.number_input("Seed", 0, 2**31, 0, key=f"{key} seed")
    return {"preset": preset, "image_size": size, "epochs": epochs, "seed": seed}


@st.fragment
def show_evaluation(project: Project, item: Item) -> None:
    result = evaluation_of(item)
    right = sum(each.truth == each.label for each in result.outcomes)
    optimistic = result.split == "windows"
    answer(
        f"**{per_cent(result.accuracy, 1)} right**: {right:,} of {len(result.outcomes):,} "
        f"{'windows' if optimistic else 'recordings'}. {SPLITS[result.split]}.",
        "caution" if optimistic or result.accuracy < 0.9 else "good",
    )
    synthetic_mark(item.synthetic)
    for note in result.notes:
        st.caption(plain(note))
    st.subheader("Confusion matrix", anchor=False)
    st.caption("Counts, and per cent of the true class. Click a cell to open its recordings.")
    key = f"confusion {item.revision}"
    event = show_chart(charts.confusion_chart(result), key, on_select="rerun")
    if picked := event.selection.get(charts.CELL):
        truth, label = (result.labels[picked[0][side]] for side in ("row", "column"))
        _cell(project, item, result, truth, label)
    st.subheader("Scores by class", anchor=False)
    show_table(result.by_class(), "Scores by class", key=f"{key} classes", decimals=_ONE_PLACE)
    with st.expander("Every tested recording"):
        show_confidences(result.table(), "Tested recordings", key=f"{key} all")


_ONE_PLACE = {"Precision [%]": 1, "Recall [%]": 1, "F1 [%]": 1}


def show_confidences(frame: pd.DataFrame, name: str, key: str | None = None) -> None:
    show_table(short_of_certain(frame), name, key=key, decimals={"confidence": CONFIDENCE_PLACES})


def show_diagnosis(found: Diagnosis, synthetic: bool) -> None:
    guess = f"**{plain(found.label)}**, with {found.confidence_words} confidence"
    if found.unfamiliar:
        guess = f"**unfamiliar**. It resembles nothing in training. The nearest class is {guess}"
    answer(f"{plain(found.file)}: {guess}.", diagnosis.state_of(found))
    synthetic_mark(synthetic)
    for warning in found.warnings[:5]:
        st.caption(plain(warning))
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


def show_recording(project: Project, kind: str, set_name: str, file: str, key: str) -> None:
    with shown_errors():
        specimen = _specimen(project.require(kind, set_name), file)
        sensor = st.selectbox("Sensor", specimen.sensors, key=f"{key} sensor", width=300)
        row = specimen.sensors.index(sensor)
        samples, unit = specimen.samples[row].astype(np.float64), specimen.units[row]
        left, right = st.columns(2)
        with left:
            show_chart(waveform_chart(samples, specimen.rate_hz, unit), f"{key} waveform")
        with right:
            spectrum = spectrum_chart(amplitude_spectrum(samples, specimen.rate_hz), unit)
            show_chart(spectrum.update_layout(height=300), f"{key} spectrum")


@st.cache_resource(max_entries=4, show_spinner="Reading the recording", hash_funcs=_IDENTITY)
def _specimen(item: Item, file: str) -> Specimen:
    return diagnosis_sets.load_specimens(item, file)[0]


def _cell(project: Project, item: Item, result: Evaluation, truth: str, label: str) -> None:
    outcomes = result.cell(truth, label)
    with st.container(border=True):
        st.markdown(f"**{plain(truth)}** diagnosed as **{plain(label)}**: {len(outcomes)}")
        if not outcomes:
            return
        frame = pd.DataFrame(map(vars, outcomes))[["file", "group", "confidence", "unfamiliar"]]
        show_confidences(frame, "Recordings of the cell", key="cell")
        file = st.selectbox("Open", frame["file"].unique(), key=f"open {truth} {label}")
        show_recording(project, diagnosis_sets.TRAINING_SET, item.data["data_set"], file, "cell")
