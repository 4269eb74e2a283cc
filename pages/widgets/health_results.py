"""A health trend's answer and chart, now or at an earlier reading, and the condition survey."""

import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.reports import report_downloads
from pages.widgets.text import show_verdict
from shaftwright.charts.condition import trend_chart
from shaftwright.forecasting.trend.assessment import Trend
from shaftwright.workspace.areas import survey
from shaftwright.workspace.project import Item, Project


def show_trend(trend: Trend) -> None:
    show_verdict(trend.conclusion)
    if left := trend.time_to_limit:
        labels = ("Time to the limit: early end", "Most likely", "Late end")
        with st.container(horizontal=True):
            for label, hours in zip(labels, (left.low_h, left.likely_h, left.high_h), strict=True):
                st.metric(
                    label, "Open" if hours is None else trend.history.duration(hours), border=True
                )
    show_chart(trend_chart(trend))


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
