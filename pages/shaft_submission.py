"""A shaft line's submission to class: its rules, its tolerances and the document."""

from pathlib import PurePath

import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.drafts import KeptEdits, saving
from pages.widgets.items import opened
from pages.widgets.measurement_settings import Fields
from pages.widgets.navigation import link
from pages.widgets.reports import report_downloads
from pages.widgets.session import current_project
from pages.widgets.shaft_lines import on_a_line
from pages.widgets.tables import show_result_table
from pages.widgets.tabs import Views, show_views
from pages.widgets.text import answer, page_header, plain, plain_label, show_verdict, shown_errors
from shaftwright.alignment.fitting.tolerances import Tolerances, tolerances_of
from shaftwright.charts.fitting import tolerance_chart
from shaftwright.files.text import decode
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.applied_limits import rule_set_of
from shaftwright.mechanics.line.result_tables import check_rows, result_table
from shaftwright.mechanics.rule_sets import (
    SOCIETIES,
    USUAL,
    RuleSet,
    society,
    supplied,
    supplied_text,
)
from shaftwright.reports.shaft_particulars import missing_inputs, rule_rows, rules_in_words
from shaftwright.workspace.areas import shaft
from shaftwright.workspace.file_store import safe_file_name
from shaftwright.workspace.project import Item, Project

PARTICULARS = {
    "ship": "Ship",
    "hull_number": "Hull number",
    "yard": "Yard",
    "owner": "Owner",
    "prime_mover": "Prime mover",
    "document_number": "Document number",
    "revision": "Revision",
}
SCATTER = {
    "offset_mm": ("Bearing offsets", "mm"),
    "sideways_mm": ("Offsets to port", "mm"),
    "slope_mrad": ("Slope of a bore", "mrad"),
    "engine_tilt_mrad": ("Engine's or gearbox's tilt", "mrad"),
    "sag_mm": ("Sag", "mm"),
    "gap_mm": ("Gap", "mm"),
}


def document(project: Project, item: Item, line: ShaftLine) -> None:
    with shown_errors():
        show_verdict(shaft.calculation_of(line).conclusion)
        report_downloads(lambda: shaft.report(project, item), item.name)
    if missing := missing_inputs(line):
        entries = "".join(f"\n- {plain(words[0].upper() + words[1:])}" for words in missing)
        answer(f"**Not given yet.** The report lists these as missing.\n{entries}", "caution")
        link("shaft_line", "Add conditions, bearings' data and the makers' limits", item=item)
    else:
        answer("Every input of a submission is given. Only the class society can approve it.")
    st.subheader("Ship and document", anchor=False)
    edits = KeptEdits(project, item)
    fields = Fields(line.submission.model_dump(), edits)
    with st.container(border=True):
        columns = st.columns(3)
        for number, (key, label) in enumerate(PARTICULARS.items()):
            with columns[number % 3]:
                fields.text(key, label)
        drawings = edits.text(
            "Drawings", "Drawings, one a line", "\n".join(line.submission.drawings)
        )
        fields.put("drawings", [text.strip() for text in drawings.splitlines() if text.strip()])
        _save_fields(project, item, line, "submission", fields, edits)


def rules(project: Project, item: Item, line: ShaftLine) -> None:
    chosen = rule_set_of(line)
    own = {"own": f"Own: {chosen.name}"} if line.rule_set else {}
    choices = {USUAL: "Usual limits", **{name: name for name in SOCIETIES}, **own}
    present = "own" if own else society(line.rules or "") or USUAL
    with shown_errors():
        show_verdict(shaft.calculation_of(line).conclusion)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"rules {item.revision}"
        index = list(choices).index(present)
        picked = st.selectbox("Rules", choices, index, choices.__getitem__, key=key, width=260)
        if picked != present and st.button("Use these rules", type="primary"):
            _save(project, item, line, rules=society(picked), rule_set=None)
        text = chosen.to_toml() if picked == "own" else supplied_text(picked)
        name = safe_file_name(f"{chosen.name if picked == 'own' else picked}.toml")
        st.download_button("Rule file to edit", text, name, icon=":material/download:")
        with st.popover("Upload your own", icon=":material/upload:"):
            file = st.file_uploader("A rule file", key=f"upload {key}", max_upload_size=1)
    if file is not None:
        with shown_errors():
            uploaded = RuleSet.from_toml(decode(file.getvalue(), file.name), file.name)
            _save(
                project,
                item,
                line,
                rules=PurePath(file.name).stem[:90] + ".toml",
                rule_set=uploaded,
            )
    shown = chosen if picked == present else RuleSet.from_toml(text)
    if picked == present:
        st.caption(f"In use: {plain(rules_in_words(line))}.")
    st.caption(f"{plain(shown.note)} A confirmed figure was read in a copy of its source.")
    show_result_table(result_table(shown.name, rule_rows(shown)))
    if shown.with_usual_limits and picked != USUAL:
        with st.expander("The usual limits, which hold where these rules are silent"):
            show_result_table(result_table("Usual limits", rule_rows(supplied(USUAL))))
    with st.expander("This line's checks, each in its worst condition"), shown_errors():
        show_result_table(result_table("Checks", check_rows(shaft.calculation_of(line).ranked)))


def tolerances(project: Project, item: Item, line: ShaftLine) -> None:
    with st.container(), shown_errors():
        if found := _found_unless_cancelled(line, f"tolerances cancelled {item.revision}"):
            show_verdict(found.conclusion)
            show_chart(tolerance_chart(found))
            for table in found.tables():
                show_result_table(table)
    st.subheader("The yard's scatter", anchor=False)
    edits = KeptEdits(project, item)
    fields = Fields(line.scatter.model_dump(exclude_defaults=True), edits)
    with st.container(border=True):
        st.caption("One standard deviation each. Leave empty what the yard does not set by.")
        with st.container(horizontal=True):
            for key, (label, unit) in SCATTER.items():
                fields.number(key, label, unit, "0")
        fields.text("source", "Source of these figures")
        _save_fields(project, item, line, "scatter", fields, edits)


def _found_unless_cancelled(line: ShaftLine, key: str) -> Tolerances | None:
    """A click reruns the page, which ends the search at its next report of progress."""
    state, panel = st.session_state, st.empty()
    if state.get(key):
        with panel.container():
            answer("The search was cancelled.")
            st.button("Find the tolerances", on_click=state.pop, args=(key,))
        return None
    with panel.container(border=True, horizontal=True, vertical_alignment="center"):
        bar = st.progress(0.0, "Moving each setting until a check fails")
        st.button("Cancel", on_click=state.update, args=({key: True},))

    def progress(share: float, words: str) -> None:
        bar.progress(share, plain_label(words))

    try:
        return tolerances_of(line, progress)
    finally:
        panel.empty()


def _save_fields(
    project: Project, item: Item, line: ShaftLine, key: str, fields: Fields, edits: KeptEdits
) -> None:
    with st.container(horizontal=True):
        saved = st.button("Save", type="primary", icon=":material/save:", key=f"save {key}")
        if edits.unsaved:
            edits.discard_button()
    if saved:
        with shown_errors():
            _save(project, item, line, edits, **{key: fields.read()})
    edits.show_notice()


def _save(
    project: Project, item: Item, line: ShaftLine, edits: KeptEdits | None = None, **keys: object
) -> None:
    with saving(project, item):
        shaft.LINES.save_model(project, line.changed(**keys), item.revision)
        if edits:
            edits.discard()
        st.rerun()


def submission(project: Project, item: Item, line: ShaftLine) -> None:
    with st.container():  # always there, so that a notice does not reset the tabs below
        item = opened(item)
    views: Views = {"Document": document, "Rules": rules, "Tolerances": tolerances}
    show_views(views, "submission", project, item, shaft.LINES.load(item))


page_header("Submission", "Check a shaft line against class rules, and write the document.")
on_a_line(submission)(current_project())
