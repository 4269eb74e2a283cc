"""Whether a bearing has begun to wear, and how long it has until the user's limit."""

from contextlib import suppress
from typing import Any

import streamlit as st

from pages.widgets.health_readings import manage_readings
from pages.widgets.health_results import offer_survey, show_replay
from pages.widgets.health_uploads import correct_refused, upload_readings
from pages.widgets.items import opened, pick_item, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table
from pages.widgets.text import answer, page_header, plain, plain_label, shown_errors, synthetic_mark
from shaftwright.errors import InputError
from shaftwright.files.numbers import parse_number
from shaftwright.files.units import join_header
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.workspace.areas import trend_uploads, trends
from shaftwright.workspace.project import Item


def ask_for_settings(item: Item, history: TrendHistory) -> None:
    """A change is saved at once, so that the overview and the report show what this page does."""
    stored, key = trends.TRENDS.load(item), f"trend {item.revision}"
    chosen = history.indicator(stored.indicator)
    with suppress(InputError):  # The page says below what is wrong.
        chosen = trends.load_trend(item).subject.indicator
    names = list(dict.fromkeys(each.name for each in (*history.indicators, chosen)))
    limit, renewed = stored.limits.get(chosen.name), stored.renewed_h
    shown = {
        "limit": "" if limit is None else f"{limit:.6g}",
        "rise": f"{100 * stored.least_rise:g}",
        "kelvin": f"{stored.least_rise_k:g}",
        "renewed": "" if renewed is None else history.typed(renewed),
    }
    typed = dict(shown)

    def ask(field: str, label: str, **options: Any) -> None:
        typed[field] = st.text_input(label, shown[field], key=f"{key} {field}", **options) or ""

    columns = st.columns((3, 2, 2), vertical_alignment="bottom")
    name = columns[0].selectbox("Indicator", names, names.index(chosen.name), key=f"{key} name")
    with columns[1]:
        hint = "For all pads" if chosen.pads_of is not None else None
        ask("limit", plain_label(join_header("Limit", chosen.unit)), placeholder=hint)
    with columns[2].popover("Options", icon=":material/tune:", width="stretch"):
        if not all(each.is_temperature for each in history.indicators):
            ask("rise", "Least rise that counts as wear [%]")
        if any(each.is_temperature for each in history.indicators):
            ask("kelvin", "Least rise of a temperature [K]")
        label = "Bearing renewed at" if history.dated else "Bearing renewed at [h]"
        ask(
            "renewed",
            label,
            help="Earlier readings, and a limit that they passed, no longer count.",
        )
    if name == chosen.name and typed == shown:
        return
    with shown_errors():
        if name == chosen.name and typed["limit"] != shown["limit"]:
            limit = chosen.parse(typed["limit"])
        if typed["renewed"] != shown["renewed"]:
            renewed = history.hours_of(typed["renewed"]) if typed["renewed"].strip() else None
        trends.save_settings(
            project,
            item,
            indicator=name,
            limits=stored.limits | {chosen.name: limit},
            least_rise=parse_number(typed["rise"], "%") / 100,
            least_rise_k=parse_number(typed["kelvin"].removesuffix("K")),
            renewed_h=renewed,
        )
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
job_panel(project, trend_uploads.read_upload)
correct_refused(project)
choice, settings = st.columns((1, 2))
with choice:
    picked = pick_item(project, trends.TRENDS, "Bearing")
if picked is None:
    answer("This project has no trend yet. Upload a bearing's readings below.")
    upload_readings(project, None)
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
    with st.expander("Readings", expanded=outdated):
        manage_readings(project, picked, readings)
    with st.expander("Upload readings"):
        upload_readings(project, picked)
    if shown:
        offer_survey(project, picked, shown)
    link("bearing_defects", "Which part is damaged? See the bearing's defects")
