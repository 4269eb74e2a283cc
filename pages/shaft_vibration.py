"""A shaft line's torsional, whirling and axial vibration, and what a change would do to them."""

import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.navigation import link
from pages.widgets.reports import report_downloads
from pages.widgets.session import current_project
from pages.widgets.shaft_lines import on_a_line
from pages.widgets.tables import show_result_table
from pages.widgets.tabs import Views, show_views
from pages.widgets.text import answer, page_header, plain, show_verdict, shown_errors
from pages.widgets.torsion_view import show_torsion
from pages.widgets.vibration_what_if import what_if
from shaftwright.charts import vibration as charts
from shaftwright.mechanics.line import ShaftLine
from shaftwright.vibration.assessment import VibrationAssessment
from shaftwright.workspace.areas import shaft, vibration
from shaftwright.workspace.project import Item, Project


def torsion(project: Project, item: Item, found: VibrationAssessment) -> None:
    if found.torsion is None:
        _say_missing(item, found, "Torsion")
    show_torsion(project, item, found.torsion)


def whirling(project: Project, item: Item, found: VibrationAssessment) -> None:
    if (result := found.whirling) is None:
        _say_missing(item, found, "Whirling")
        return
    show_verdict(result.conclusion)
    st.markdown("**Campbell diagram.** Dots mark the critical speeds.")
    show_chart(charts.campbell_chart(result))
    criticals, *others = result.tables()
    show_result_table(criticals)
    number = st.selectbox(f"Mode at {result.rpm:g} rpm", range(1, len(result.modes) + 1), width=200)
    mode = result.modes[number - 1]
    st.markdown(
        f"**{mode.whirl.title()} whirl at {mode.frequency_Hz:.2f} Hz.** Triangles mark where the "
        "bearings carry the shaft."
    )
    show_chart(charts.whirl_shape_chart(result, mode))
    with st.expander("Modes, supports and other cases"):
        for table in others:
            show_result_table(table)
        st.caption("A blank stiffness is rigid.")


def axial(project: Project, item: Item, found: VibrationAssessment) -> None:
    if (result := found.axial) is None:
        _say_missing(item, found, "Axial")
        return
    show_verdict(result.conclusion)
    if result.sweep:
        st.markdown("**Amplitude at blade rate**")
        show_chart(charts.axial_response_chart(result.line, result.sweep))
    st.markdown("**Mode shapes.** The triangle marks the thrust bearing.")
    show_chart(charts.axial_shape_chart(result))
    for table in result.tables():
        show_result_table(table)


def _say_missing(item: Item, found: VibrationAssessment, kind: str) -> None:
    answer(f"**Not calculated.** {plain(found.missing[kind])}", "caution")
    link("shaft_line", "Add it to the line", item=item)


def vibrations(project: Project, item: Item, line: ShaftLine) -> None:
    top, saved = st.container(), vibration.assessment_of(line)
    tried = what_if(project, item, line) if saved.parts else line
    found = vibration.assessment_of(tried)
    with top:
        if tried != line:
            st.badge("With your changes, not saved", icon=":material/edit:", color="orange")
        show_verdict(found.conclusion)
        if tried != line:
            st.caption(f"**As saved:** {plain(saved.conclusion.headline)}.")
            _show_alignment(tried)
        if tried.drive and found.parts:
            show_chart(charts.speeds_chart(found))
    for table in found.tables():
        with st.expander("The speeds to avoid, as a table"):
            show_result_table(table)
    views: Views = {"Torsion": torsion, "Whirling": whirling, "Axial": axial}
    show_views(views, "vibration", project, item, found)
    if saved.parts and tried == line:
        report_downloads(lambda: vibration.report(project, item), f"{item.name}, vibration")


def _show_alignment(tried: ShaftLine) -> None:
    with shown_errors():
        st.caption(f"**Its alignment:** {plain(shaft.calculation_of(tried).conclusion.headline)}.")


page_header("Shaft vibration", "Which speeds to avoid, and why: torsion, whirling and axial.")
on_a_line(vibrations)(current_project())
