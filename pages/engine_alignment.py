"""The guided session that a foreman follows at the engine."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from pages.widgets import alignment_entry as entry
from pages.widgets.alignment_entry import SessionView
from pages.widgets.alignment_setup import new_session, revision_form
from pages.widgets.charts import ink, show_chart
from pages.widgets.items import delete_button, opened, pick_item, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.methods import can_train
from pages.widgets.reports import report_downloads
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table, show_table, table_downloads
from pages.widgets.tabs import Views, show_views
from pages.widgets.text import (
    answer,
    page_header,
    plain,
    show_verdict,
    shown_errors,
    synthetic_mark,
)
from shaftwright.alignment.advice import export
from shaftwright.alignment.advice.advice import AlignmentAdvice, PredictedReadings
from shaftwright.alignment.advice.advisers import GUIDING, METHODS
from shaftwright.alignment.session import log
from shaftwright.alignment.session.chocks import chock_heights
from shaftwright.alignment.session.practice import revealed
from shaftwright.charts.alignment_session import convergence, engine_plan
from shaftwright.workspace.areas import alignment

_OUTDATED = (
    "The record stays as it was, with the design that it began with. "
    "Start a new session to align to the present one."
)
_POINTS = ("h1: aft port", "h2: aft starboard", "h3: free end")


def plan(view: SessionView, move_mm: np.ndarray, key: str) -> None:
    show_chart(engine_plan(view.session.layout, move_mm, ink()), key)


def show_expected(view: SessionView, outlook: PredictedReadings) -> None:
    show_result_table(outlook.table(view.standing.design, view.standing.history.present()))


def advised_move(view: SessionView, advice: AlignmentAdvice) -> None:
    standing = view.standing
    if standing.awaits_confirmation:
        entry.confirmation_form(view)
        return
    plan(view, advice.move_mm, "plan")
    show_result_table(view.session.layout.instructions(advice.move_mm))
    show_expected(view, advice.outlook)
    entry.move_form(view)


def chocks(view: SessionView) -> None:
    st.subheader("Chock heights", anchor=False)
    gaps = view.session.gaps()
    if gaps is None:
        entry.gaps_form(view)
        return
    show_result_table(chock_heights(gaps.values, gaps.shrinkage_percent))
    st.caption(
        f"Raise the engine by the allowance before pouring. Resin that shrinks by "
        f"{gaps.shrinkage_percent:g} % then brings it back to the attitude that was measured."
    )
    with st.expander("Enter the gaps again"):
        entry.gaps_form(view)


def next_step(view: SessionView) -> None:
    standing, advice, verdict = view.standing, view.standing.advice, view.standing.verdict
    if verdict == "query":
        for query in standing.queries:
            entry.query_form(view, query)
        if any(query.reading is None for query in standing.queries):
            with st.expander("Correct an entry"):
                entry.correction_form(view)
        return
    if advice is None or verdict == "unread":
        entry.readings_form(view)
        if outlook := standing.outlook():
            show_expected(view, outlook)
        return
    if verdict == "move":
        advised_move(view, advice)
    else:
        show_result_table(standing.readings())
    if verdict == "measure":
        entry.readings_form(view)
        return
    if verdict == "accepted":
        if not view.session.moves:
            entry.readings_in_words(view)
        chocks(view)
    if verdict == "unreachable":
        st.caption(
            "Read it again to be sure. Then check its target, the bolts' travel and the line. "
            "Targets and travel are changed under *Settings*."
        )
        with st.expander("The best move within bounds", expanded=standing.awaits_confirmation):
            advised_move(view, advice)
        with st.expander("Chock the engine as it stands"):
            chocks(view)
    with st.expander("Measure again without moving"):
        entry.readings_form(view)


def progress(view: SessionView, advice: AlignmentAdvice) -> None:
    standing = view.standing
    outlook = {"move": advice.outlook, "unread": standing.outlook()}.get(standing.verdict)
    show_chart(convergence(standing.design, standing.history, outlook), "convergence")
    st.caption("The shaded band is the tolerance. Bars hold nine of ten expected readings.")
    show_result_table(standing.readings())


@st.fragment
def what_if(view: SessionView, advice: AlignmentAdvice) -> None:
    standing = view.standing
    st.caption(
        "Try a move from where the engine stands. The bolts follow in one plane. Nothing is saved."
    )
    advised = standing.verdict == "move" and not standing.awaits_confirmation
    start = advice.move_mm.round(2) if advised else np.zeros(3)
    span = float(np.ceil(max(3.0, *np.abs(start))))
    move = np.array(
        [
            column.slider(f"{label} [mm]", -span, span, float(mm), 0.01, key=view.key(label))
            for column, label, mm in zip(st.columns(3), _POINTS, start, strict=True)
        ]
    )
    if outlook := standing.outlook(move):
        st.markdown(f"Chance that every reading is in tolerance: **{outlook.percent} %**")
        show_expected(view, outlook)
    if not view.session.layout.travel(view.session.heights_mm()).allows(move):
        answer("This move is beyond a bolt's travel.", "caution")
    plan(view, move, "what-if plan")


def record(view: SessionView) -> None:
    report_downloads(partial(alignment.report, view.project, view.item), f"{view.item.name} record")
    show_table(
        log.whole_log(view.session),
        "Alignment log",
        decimals=log.decimals(view.session),
        key=view.key("log"),
    )
    with st.expander("Correct an entry"):
        entry.correction_form(view)
    if view.session.withdrawals():
        with st.expander("Put back a withdrawn entry"):
            entry.restoring_form(view)


def settings(view: SessionView) -> None:
    project, session, design = view.project, view.session, view.standing.design
    method = st.radio(
        "Adviser",
        GUIDING,
        GUIDING.index(session.method),
        captions=[METHODS[name].summary for name in GUIDING],
        key=view.key("adviser"),
    )
    if method != session.method:
        view.save(lambda: session.model_copy(update={"method": method}))
    if network := alignment.network_of(project, view.item):
        errors = alignment.NETWORKS.load(network)
        st.caption(
            f"Pre-trained network, on unseen pairs: R² {errors.r2:.4f}, "
            f"MAE {errors.mae_mm:.3f} mm, RMSE {errors.rmse_mm:.3f} mm"
        )
    st.caption(f"Design: {plain(session.design_source)}, {len(design.values):,} attitudes")
    with st.expander("Targets and bolts"):
        revision_form(project, view.item, view.standing)
    for name, table in (
        ("targets", export.targets_table(design.readings)),
        ("bolts", session.layout.table()),
        ("design", export.design_table(design)),
        ("history", export.history_table(design, view.standing.history)),
    ):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"The {name} table, for the command line", width="content")
            table_downloads(table, name, f"table {name}")
    networks = alignment.own_networks(project, view.item)
    delete_button(project, view.item, "Delete this session", parts=networks)


def once_read(show: Callable[[SessionView, AlignmentAdvice], None], view: SessionView) -> None:
    if advice := view.standing.advice:
        show(view, advice)
    else:
        st.caption("Take the first readings first.")


def guide(view: SessionView) -> None:
    standing, session = view.standing, view.session
    verdict = standing.verdict
    synthetic_mark(session.synthetic)
    conclusion = standing.conclusion
    if show_if_out_of_date(view.project, view.item, _OUTDATED):
        headline = (
            f"On the earlier design: {conclusion.headline[0].lower()}{conclusion.headline[1:]}"
        )
        state = "neutral" if conclusion.state == "good" else conclusion.state
        conclusion = replace(conclusion, headline=headline, state=state)
    show_verdict(conclusion)
    if session.practice and verdict in ("accepted", "unreachable"):
        st.caption(revealed(session.practice))
    if session.method != "auto" and not alignment.network_of(view.project, view.item):
        st.caption("auto advises until the paper's network is pre-trained on this design.")
        if st.button("Pre-train the network", disabled=not can_train(METHODS[session.method])):
            view.project.submit(alignment.pre_train, "Pre-training", session=view.item.name)
        job_panel(view.project, alignment.pre_train)
    views: Views = {
        "Next step": next_step,
        "Convergence": partial(once_read, progress),
        "What if": partial(once_read, what_if),
        "Record": record,
        "Settings": settings,
    }
    show_views(views, "alignment tab", view)


project = current_project()
page_header("Engine alignment", "Measure, move the engine on its bolts, and measure again.")
with st.container(horizontal=True, vertical_alignment="bottom"):
    item = pick_item(project, alignment.SESSIONS, "Session")
    setting_up = item is None or st.session_state.get("setting up", False)
    label = "Back to the session" if setting_up else "New session"
    if item and st.button(label, icon=None if setting_up else ":material/add:"):
        st.session_state["setting up"] = not setting_up
        st.rerun()
if item is None or setting_up:
    st.subheader("New session", anchor=False)
    with shown_errors():
        new_session(project)
else:
    item = opened(item)
    guide(SessionView(project, item, alignment.standing(project, item)))
