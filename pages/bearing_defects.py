"""Which part of a rolling bearing is damaged, from one recording and the bearing's orders."""

from dataclasses import astuple
from typing import Any

import streamlit as st

from pages.widgets.channel_results import pick_signal
from pages.widgets.charts import show_chart
from pages.widgets.health_results import offer_survey
from pages.widgets.items import delete_button, show_if_out_of_date
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table
from pages.widgets.text import page_header, plain, show_verdict, shown_errors
from pages.widgets.uploads import recording_of
from shaftwright.charts.defects import envelope_chart
from shaftwright.errors import InputError
from shaftwright.files.units import split_header
from shaftwright.signals.defect_check import EVIDENCE_NOTE, DefectCheck
from shaftwright.signals.orders import DefectOrders, bearing_number
from shaftwright.workspace.areas import defects
from shaftwright.workspace.areas.defects import StoredCheck
from shaftwright.workspace.project import Item

FIELDS = {
    "Orders": ("BPFO", "BPFI", "BSF", "FTF"),
    "Geometry": ("Elements", "Element diameter [mm]", "Pitch diameter [mm]", "Contact angle [°]"),
}
PARTS = {"BPFO": "Outer race", "BPFI": "Inner race", "BSF": "Element spin", "FTF": "Cage"}
HINTS = {
    "Orders": "Multiples of the shaft speed, from the maker's catalogue. BSF is the spin order: "
    "halve a listed 'rolling element defect' order.",
    "Geometry": "Of one row, with the inner race turning and the outer race fixed.",
}


def typed_number(label: str, text: str) -> float:
    try:
        return bearing_number(text, split_header(label)[1])
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def ask_for_speed_channel(recording: Item, channel: str, stored: StoredCheck | None) -> str | None:
    """None for a steady speed."""
    names = [each.name for each in recording_of(recording).channels if each.name != channel]
    if not names:
        return None
    last = stored and stored.speed_channel
    return st.selectbox(
        "Speed channel",
        names,
        names.index(last) if last in names else None,
        placeholder="None: the speed is steady",
        help="Where the speed varies, choose the channel that holds rpm or tacho pulses.",
    )


def ask_for_bearing(recording: Item, channel: str, last: Item | None) -> None:
    """The form starts from the last check, since a bearing is checked again and again."""
    stored = defects.CHECKS.load(last) if last else None
    check, geometry = (stored.check, stored.geometry) if stored else (None, None)
    known: dict[str, Any] = {"Orders": check and astuple(check.orders), "Geometry": geometry}
    left, right = st.columns(2)
    way = left.radio("Describe the bearing by", list(FIELDS), int(bool(geometry)), horizontal=True)
    with right:
        speed_channel = ask_for_speed_channel(recording, channel, stored)
    first: dict[str, float | None]
    if speed_channel:
        first = {"Tacho pulses a turn": stored.pulses_per_turn if stored else 1}
        hint = "The pulses count only where the speed channel is a tacho."
    else:
        first = {"Shaft speed [rpm]": check.speed_rpm if check and not check.speed_source else None}
        hint = "The speed must be steady, and right within 3 %."
    starts = first | dict(zip(FIELDS[way], known[way] or [None] * 4, strict=True))
    with st.form("bearing", border=False):
        columns = st.columns(5, vertical_alignment="bottom")
        typed = [
            column.text_input(label, "" if start is None else f"{start:.6g}", help=PARTS.get(label))
            for column, (label, start) in zip(columns, starts.items(), strict=True)
        ]
        st.caption(f"{HINTS[way]} {hint}")
        if st.form_submit_button("Check the bearing", type="primary"):
            with shown_errors(), st.spinner("Checking the bearing"):
                rpm_or_pulses, *numbers = map(typed_number, starts, typed)
                by_orders = way == "Orders"
                defects.check_defects(
                    project,
                    recording,
                    channel,
                    speed_channel or rpm_or_pulses,
                    (DefectOrders if by_orders else DefectOrders.from_geometry)(*numbers),
                    geometry=None if by_orders else numbers,
                    pulses_per_turn=rpm_or_pulses if speed_channel else 1,
                )
                st.rerun()


@st.fragment
def show_evidence(check: DefectCheck, revision: int) -> None:
    findings = {each.defect.capitalize(): each for each in check.findings}
    marked = st.segmented_control(
        "Mark the lines of",
        list(findings),
        default=check.leading.defect.capitalize(),
        required=True,
        key=f"marked {revision}",
    )
    show_chart(envelope_chart(check, findings[marked]))
    st.caption(plain(" ".join((check.conditions, *check.speed_warnings))))
    show_result_table(check.tables()[0])
    st.caption(EVIDENCE_NOTE)
    if findings[marked].lines:
        with st.expander("Each line"):
            show_result_table(findings[marked].table())


page_header("Bearing defects", "Name and grade a rolling bearing's damage, with no training data.")
project = current_project()
if signal := pick_signal(project, defects.CHECKS):
    recording, channel = signal
    item = defects.CHECKS.get(project, defects.check_name(recording, channel.name))
    result = None
    if item and not show_if_out_of_date(project, item, "Check the bearing again."):
        result = defects.load_check(item)
        show_verdict(result.conclusion)
    with st.expander("Speed and bearing", expanded=not result):
        last = item or next(iter(defects.CHECKS.items(project)), None)
        ask_for_bearing(recording, channel.name, last)
    if item:
        if result:
            show_evidence(result, item.revision)
            offer_survey(project, item)
        delete_button(project, item, "Delete the check")
        link("health_trend", "How long until the limit? See the health trend")
