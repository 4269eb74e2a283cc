"""Whether a bearing has begun to wear, and how long it has until the user's limit."""

import streamlit as st

from pages.widgets.health_readings import manage_readings, upload_readings
from pages.widgets.health_results import offer_survey, show_replay
from pages.widgets.items import opened, pick_item, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table
from pages.widgets.text import answer, page_header, plain, plain_label, shown_errors, synthetic_mark
from shaftwright.files.numbers import parse_number
from shaftwright.files.units import join_header
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.workspace.areas import trends
from shaftwright.workspace.project import Item


def ask_for_settings(item: Item, history: TrendHistory) -> None:
    """A change is saved at once, so that the overview and the report show what this page does."""
    names = [each.name for each in history.indicators]
    stored = trends.TRENDS.load(item)
    chosen = history.indicator(stored.indicator)
    limit, rise = stored.limits.get(chosen.name), stored.least_rise
    shown = ("" if limit is None else f"{limit:.6g}", f"{100 * rise:g}")
    key = f"trend {item.revision}"
    columns = st.columns((3, 2, 2), vertical_alignment="bottom")
    name = columns[0].selectbox("Indicator", names, names.index(chosen.name), key=f"{key} name")
    label = plain_label(join_header("Limit", chosen.unit))
    typed_limit = columns[1].text_input(label, shown[0], key=f"{key} limit")
    with columns[2].popover("Options", icon=":material/tune:", width="stretch"):
        typed_rise = st.text_input(
            "Least rise that counts as wear [%]", shown[1], key=f"{key} rise"
        )
    if name != chosen.name or (typed_limit, typed_rise) != shown:
        with shown_errors():
            limit = chosen.parse(typed_limit) if name == chosen.name else stored.limits.get(name)
            trends.save_settings(project, item, name, limit, parse_number(typed_rise, "%") / 100)
            st.rerun()


def ask_about_changed_recordings(item: Item, history: TrendHistory) -> bool:
    cure = "Delete its reading under Readings and add it again, or keep it as it was measured."
    is_outdated = show_if_out_of_date(project, item, cure)
    if is_outdated and st.button("Keep the readings as they are"):
        with shown_errors():
            trends.save_history(
                project, history, item, sources=trends.current_sources(project, item)
            )
            st.rerun()
    return is_outdated


page_header("Health trend", "Find the onset of wear, and the time that is left to your limit.")
project = current_project()
choice, settings = st.columns((1, 2))
with choice:
    picked = pick_item(project, trends.TRENDS, "Bearing")
if picked is None:
    answer("This project has no trend yet. Upload a bearing's readings below.")
    upload_readings(project, None)
    job_panel(project, trends.read_upload)
else:
    # Readings that a job has added have no author, and need no asking.
    picked = opened(picked) if picked.author else picked
    readings = trends.load_history(picked)
    with settings:
        ask_for_settings(picked, readings)
    synthetic_mark(picked.synthetic)
    for warning in readings.warnings[:3]:
        answer(plain(warning), "caution")
    shown = None
    if not (outdated := ask_about_changed_recordings(picked, readings)):
        with shown_errors():
            shown = show_replay(trends.load_trend(picked), picked.revision)
            show_result_table(shown.tables()[0])
            st.caption("Peak and kurtosis often rise before the RMS.")
    with st.expander("Readings", expanded=outdated):
        manage_readings(project, picked, readings)
    with st.expander("Upload readings"):
        upload_readings(project, picked)
    job_panel(project, trends.read_upload)
    if shown:
        offer_survey(project, picked, shown)
    link("bearing_defects", "Which part is damaged? See the bearing's defects")
