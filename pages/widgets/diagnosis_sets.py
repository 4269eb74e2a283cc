"""Bringing in many recordings, and labelling them."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.widgets.diagnosis_results import show_warnings
from pages.widgets.items import delete_button, opened, pick_item
from pages.widgets.jobs import job_panel
from pages.widgets.tables import edit_table, table_downloads
from pages.widgets.text import answer, plain_label, shown_errors, synthetic_mark
from pages.widgets.upload_corrections import pick_encoding
from shaftwright.diagnosis.manifest import entries_frame, entries_of, typed_bearing
from shaftwright.diagnosis.thrust_bench import DATA_SETS
from shaftwright.files.archive import Upload
from shaftwright.files.numbers import parse_number
from shaftwright.files.recordings import check_rate
from shaftwright.files.tables import Table
from shaftwright.files.text import counted
from shaftwright.workspace.areas import diagnosis, diagnosis_sets
from shaftwright.workspace.areas.diagnosis_sets import TRAINING_SETS, StoredSet, store_uploads
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project

_BENCH_SETS = {
    "A": "A: four states of the pads",
    "B": "B: 2 mm scratches at four loads",
    "C": "C: 3 mm scratches at four oil temperatures",
    "D": "D: A, B and C together",
    "combined": "Nine classes of state, speed and load",
}


def dropped_files(label: str, key: str, *, folder: bool = False) -> list[Upload]:
    """What is in the drop zone. `empty_drop_zone` clears it."""
    files = st.file_uploader(
        label,
        accept_multiple_files="directory" if folder else True,
        key=f"drop {key} {folder} {st.session_state.get(f'dropped {key}', 0)}",
        help="CSV or text, xlsx, WAV, MATLAB, NumPy, TDMS, UFF, AEwin or Vallen files, or zips.",
    )
    for file in files or []:
        file.seek(0)
    return [(file.name, file) for file in files or []]


def reading_options(key: str) -> Callable[[], dict[str, Any]]:
    """Call what it returns in the action, so that a refusal stops it. That gives the keywords of
    `store_uploads`."""
    with st.container(horizontal=True):
        label = "Sampling rate [Hz], for files that state none"
        rate = st.text_input(label, key=f"rate {key}", placeholder="Such as 25.6 kHz", width=360)
        encoding = pick_encoding(key)
    with st.container(horizontal=True):
        speed = st.text_input("Shaft speed [rpm], optional", key=f"speed {key}", width=200)
        bearing = st.text_input(
            "Bearing's orders or geometry, optional",
            key=f"bearing {key}",
            placeholder="bpfo=3.585, bpfi=5.415, bsf=2.357, ftf=0.398",
            help="With speeds and orders, a model carries over to other machines. Geometry is "
            "written as elements=9, element=7.94, pitch=39.04, angle=0, in mm and degrees. Both "
            "fields go to the files that have none in a manifest.",
            width=460,
        )

    def typed() -> dict[str, Any]:
        rate_hz = parse_number(rate, "Hz") if rate.strip() else None
        check_rate(rate_hz)
        speed_rpm = parse_number(speed, "rpm") if speed.strip() else None
        machine = {"speed_rpm": speed_rpm, "orders": typed_bearing(bearing)}
        return {"rate_hz": rate_hz, "encoding": encoding, **machine}

    return typed


def empty_drop_zone(key: str) -> None:
    st.session_state[f"dropped {key}"] = st.session_state.get(f"dropped {key}", 0) + 1


def training_set(project: Project) -> Item | None:
    """The chosen set, or None until every recording in it has a label."""
    item = pick_item(project, TRAINING_SETS, "Training set")
    with st.expander("Upload labelled recordings", expanded=item is None):
        _upload(project, item)
    with st.expander("Simulate the paper's thrust-bearing bench"):
        _simulate(project)
    job_panel(project, diagnosis.simulate)
    if item is None:
        return None
    synthetic_mark(item.synthetic)
    show_warnings(TRAINING_SETS.load(item).warnings)
    entries = diagnosis_sets.entries_of_set(item)
    labels = Counter(entry.label for entry in entries)
    if unlabelled := labels.pop("", 0):
        answer(
            f"{unlabelled} of {len(entries)} recordings need a label. Enter it below.", "caution"
        )
    groups = len({entry.group or entry.file for entry in entries})
    classes = f"{len(labels)} class{'es' * (len(labels) != 1)}"
    summary = f"Labels: {counted(len(entries), 'recording')}, {classes}, {counted(groups, 'group')}"
    with st.expander(summary, expanded=bool(unlabelled)):
        st.caption(
            "Give recordings of one run, load, mounting or machine the same group: a test never "
            "splits a group, nor files that share samples. Enter a rate where the file states "
            "none. With a speed and the bearing's four orders in every row, the model can also "
            "diagnose other machines."
        )
        if entries_editor(project, TRAINING_SETS, item):
            st.rerun()
        delete_button(project, item, "Delete the set")
    return None if unlabelled else item


def entries_editor(
    project: Project, kind: Kind[StoredSet], item: Item, hidden: tuple[str, ...] = ()
) -> Item | None:
    """The set's table, to correct. Returns the set if it was just saved."""
    item = opened(item)
    frame = entries_frame(diagnosis_sets.entries_of_set(item))
    key = f"entries {item.kind} {item.name}"
    with st.form(key, border=False):
        shown = frame.drop(columns=list(hidden))
        edited = edit_table(shown, f"{key} {item.revision}", locked=("file",))
        saving = st.form_submit_button("Save the table")
    with st.container(horizontal=True, horizontal_alignment="right"):
        table_downloads(frame, "manifest", key)
    if saving:
        with shown_errors():
            entries = entries_of(Table.from_frame(edited, "The table"))
            return diagnosis_sets.save_entries(project, kind, item, entries)
    return None


def _upload(project: Project, current: Item | None) -> None:
    st.caption(
        "Add a table named manifest (file, label, group), or keep each class in a folder of its "
        "own. Otherwise label the files in the table afterwards."
    )
    folder = st.toggle("Upload a whole folder")
    uploads = dropped_files("Recordings or a zip", "training", folder=folder)
    name = st.text_input("Name of the new set", "Labelled recordings", width=360)
    typed = reading_options("training")
    with st.container(horizontal=True):
        creating = st.button("Create the set", type="primary", disabled=not uploads)
        adding = current and st.button(f"Add to {plain_label(current.name)}", disabled=not uploads)
    if creating or adding:
        with shown_errors():
            added_to = current if adding else None
            store_uploads(project, TRAINING_SETS, name, uploads, added_to, **typed())
            empty_drop_zone("training")
            st.rerun()


def _simulate(project: Project) -> None:
    st.caption("Synthetic acoustic emission of tilting pads: seven sensors at 1 MHz.")
    with st.form("bench", border=False):
        name = st.selectbox("Data set", list(DATA_SETS), format_func=_BENCH_SETS.__getitem__)
        # Bounds would refuse a value in the browser only, and the button would use the one before.
        with st.container(horizontal=True):
            runs = st.number_input("Runs of each class", value=12)
            milliseconds = st.number_input("Length of a run [ms]", value=110)
            seed = st.number_input("Seed", value=0)
        if st.form_submit_button("Simulate"):
            plan = {"data_set": name, "runs": runs, "seconds": milliseconds / 1000, "seed": seed}
            project.submit(diagnosis.simulate, "Simulating the bench", **plan)
