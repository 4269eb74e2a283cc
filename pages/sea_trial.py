"""A sea trial's vibration: levels against limits, run-ups, and the acceptance report."""

import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.items import delete_button, pick_item, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.reports import report_downloads
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table
from pages.widgets.tabs import show_views
from pages.widgets.text import (
    answer,
    page_header,
    plain,
    show_verdict,
    shown_errors,
    synthetic_mark,
)
from pages.widgets.trial_plan import edit_plan, start_measuring
from shaftwright.charts import sea_trial as charts
from shaftwright.signals.sea_trial.acceptance import TrialAcceptance
from shaftwright.signals.sea_trial.plan import TrialPlan
from shaftwright.workspace.areas import sea_trial
from shaftwright.workspace.project import Item


def show_levels(item: Item, trial: TrialAcceptance) -> None:
    judged, *others = trial.tables()
    show_chart(charts.levels_chart(trial))
    show_result_table(judged)
    for table in others:
        show_result_table(table)


def show_spectra(item: Item, trial: TrialAcceptance) -> None:
    checks = {point.title: check for point, check in trial.levels.items()}
    worst_first = sorted(checks, key=lambda title: -(checks[title].share_of_limit or 0))
    check = checks[st.selectbox("Measuring point", worst_first)]
    show_verdict(check.conclusion)
    show_chart(charts.order_spectrum_chart(check))
    if check.orders:
        show_result_table(check.order_table())


def show_run_ups(item: Item, trial: TrialAcceptance) -> None:
    run_ups = {point.title: run_up for point, run_up in trial.run_ups.items()}
    run_up = run_ups[st.selectbox("Run-up", list(run_ups))]
    show_verdict(run_up.conclusion)
    show_chart(charts.orders_chart(run_up))
    show_chart(charts.waterfall_chart(run_up))
    st.caption(plain(f"{charts.waterfall_caption(run_up)}."))
    for table in run_up.tables():
        show_result_table(table)
    with st.expander("Every amplitude"):
        show_result_table(run_up.curve_table())


def show_plan(item: Item, trial: TrialAcceptance) -> None:
    edit_plan(project, item)
    results = list(sea_trial.results_of(project, item.name).values())
    delete_button(project, item, "Delete the trial", parts=results)


def offer_new_trial() -> None:
    with st.form("new trial", border=False, clear_on_submit=True):
        name = st.text_input("Name of the trial", placeholder="Sea trial")
        if st.form_submit_button("Start the trial", type="primary"):
            with shown_errors():
                sea_trial.TRIALS.add(project, name.strip() or "Sea trial", TrialPlan())
                st.rerun()


def show_trial(item: Item) -> None:
    trial = sea_trial.acceptance(project, item)
    stored = sea_trial.results_of(project, item.name)
    synthetic_mark(any(each.synthetic for each in stored.values()))
    is_measuring = job_panel(project, sea_trial.measure)
    if not trial.plan.points:
        answer("Upload a recording, and add its channels as measuring points.")
    elif not is_measuring:
        show_verdict(trial.conclusion)
    if trial.missing and not is_measuring:
        if outdated := [stored[point] for point in trial.missing if point in stored]:
            show_if_out_of_date(project, outdated[0])
        if st.button("Measure the missing points", type="primary"):
            start_measuring(project, item)
    if trial.results and not is_measuring and (report := sea_trial.report(project, item)):
        report_downloads(lambda: report, f"{item.name}, acceptance report")
    views = {
        **({"Levels": show_levels, "Spectra": show_spectra} if trial.levels else {}),
        **({"Run-ups": show_run_ups} if trial.run_ups else {}),
        "Points and limits": show_plan,
    }
    show_views(views, "trial view", item, trial)


page_header("Sea trial", "Vibration levels against their limits, and resonances in run-ups.")
project = current_project()
if sea_trial.TRIALS.items(project):
    choice, new = st.columns([3, 1], vertical_alignment="bottom")
    with choice:
        chosen = pick_item(project, sea_trial.TRIALS, "Trial")
    with new, st.popover("New trial", icon=":material/add:"):
        offer_new_trial()
    if chosen:
        show_trial(chosen)
else:
    answer("A trial gathers the recordings of all measuring points, for one acceptance report.")
    offer_new_trial()
