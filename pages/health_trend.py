"""Whether a bearing has begun to wear, and how long it has until the user's limit."""

import streamlit as st

from pages.widgets.health_readings import manage_readings, upload_readings
from pages.widgets.health_results import show_replay
from pages.widgets.items import opened, pick_item
from pages.widgets.jobs import job_panel
from pages.widgets.navigation import link
from pages.widgets.reports import report_downloads
from pages.widgets.session import current_project
from pages.widgets.tables import show_table
from pages.widgets.text import answer, page_header, plain, plain_label, shown_errors, synthetic_mark
from shaftwright.files.numbers import parse_number
from shaftwright.files.units import join_header
from shaftwright.forecasting.trend.alarm import LEAST_RISE
from shaftwright.forecasting.trend.assessment import overview
from shaftwright.forecasting.trend.history import History
from shaftwright.workspace.areas import health
from shaftwright.workspace.project import Item


def ask_for_settings(item: Item, history: History) -> None:
    """A change is saved at once, so that the overview and the report show what this page does."""
    names = [each.name for each in history.indicators]
    chosen = history.indicator(item.data.get("indicator"))
    limit, rise = health.limit_of(item, chosen.name), item.data.get("least_rise", LEAST_RISE)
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
            limit = (
                chosen.parse(typed_limit) if name == chosen.name else health.limit_of(item, name)
            )
            health.save_settings(project, item, name, limit, parse_number(typed_rise, "%") / 100)
            st.rerun()


def show_survey(item: Item) -> None:
    st.subheader("Condition survey", anchor=False)
    checks = {each.name: each for each in project.items(health.CHECK)}
    chosen = None
    if checks:
        name = st.selectbox("With the defect check of", [*checks, "None"], width=420)
        chosen = checks.get(name)
    st.caption("The report also holds the project's last diagnosis, if there is one.")
    report_downloads(lambda: health.survey(project, item, chosen), "Condition survey")
    link("bearing_defects", "Which part is damaged? See the bearing's defects")


page_header("Health trend", "Find the onset of wear, and the time that is left to your limit.")
project = current_project()
choice, settings = st.columns((1, 2))
with choice:
    picked = pick_item(project, health.TREND, "Bearing")
if picked is None:
    answer("This project has no trend yet. Upload a bearing's readings below.")
    upload_readings(project, None)
    job_panel(project, health.read_upload)
else:
    # Readings that a job has added have no author, and need no asking.
    picked = opened(picked) if picked.author else picked
    readings = health.load_history(picked)
    with settings:
        ask_for_settings(picked, readings)
    synthetic_mark(picked.synthetic)
    for warning in readings.warnings[:3]:
        answer(plain(warning), "caution")
    with shown_errors():
        current = health.load_trend(picked)
        show_replay(current, picked.revision)
        st.subheader("All indicators", anchor=False)
        st.caption("Each against its own baseline. Peak and kurtosis often rise before the RMS.")
        show_table(overview(readings, current.least_rise), "Indicators")
    with st.expander("Readings"):
        manage_readings(project, picked, readings)
    with st.expander("Upload readings"):
        upload_readings(project, picked)
    job_panel(project, health.read_upload)
    show_survey(picked)
