"""A health trend's answer and chart, now or at an earlier reading, and the condition survey."""

import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.reports import report_downloads
from pages.widgets.text import plain_label, show_verdict
from shaftwright.charts.condition import trend_chart
from shaftwright.forecasting.trend.assessment import EARLY_END_NOTE, Trend
from shaftwright.workspace.areas import survey
from shaftwright.workspace.project import Item, Project


def show_trend(trend: Trend) -> None:
    show_verdict(trend.conclusion)
    # The figures are the worst indicator's, unless only the chosen one has a time to its limit.
    timed = trend.worst if trend.worst.time_to_limit else trend.subject
    left, figures = timed.time_to_limit, {}
    if left:
        figures[f"Early end, to the limit of {timed.indicator.name}"] = left.low_h
    if trend.measure_next_h:
        figures["Measure again within"] = trend.measure_next_h
    if left and left.likely_h is not None:
        figures["If it grows as fitted"] = left.likely_h
    with st.container(horizontal=True):
        for label, hours in figures.items():
            shown = "Open" if hours is None else trend.history.duration(hours)
            st.metric(plain_label(label), shown, border=True)
    charted = list(dict.fromkeys([trend.worst, trend.subject]))
    for each in charted:
        show_chart(trend_chart(each, height=400 if len(charted) == 1 else 300))
    if left:
        st.caption(EARLY_END_NOTE)


def show_replay(trend: Trend, key: int) -> Trend:
    """Show the trend as it was after the chosen reading, and return that."""
    place, count = st.container(), len(trend.history)
    upto = count
    if count > 2:
        label = "Replay: what this page showed after reading"
        upto = st.slider(label, 1, count, count, key=f"replay {key}")
    with place:
        if upto < count:
            trend = trend.after_reading(upto)
            st.badge(f"Replay of reading {upto} of {count}", icon=":material/history:")
        show_trend(trend)
    return trend


def offer_survey(project: Project, shown: Item, trend: Trend | None = None) -> None:
    st.subheader("Condition survey", anchor=False)
    others = {
        f"{item.noun.capitalize()}: {item.name}": item
        for item in survey.results(project)
        if (item.kind, item.name) != (shown.kind, shown.name)
    }
    names = st.multiselect("Also include", others, placeholder="Nothing else") if others else []
    st.caption("It holds what this page shows. The survey under Reports covers every bearing.")
    items = [shown, *(others[name] for name in names)]
    report_downloads(lambda: survey.survey(project, items, trend), "Condition survey")
