"""A vibration signal's forecast with its band, its backtest, and the change alarm."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets import forecast_options as options
from pages.widgets.channel_results import CHOSEN_RESULT, pick_signal
from pages.widgets.charts import show_chart
from pages.widgets.items import delete_button, model_download, pick_item, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.methods import can_train, method_options, pick_method
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table, show_table, table_downloads
from pages.widgets.tabs import show_views
from pages.widgets.text import (
    answer,
    page_header,
    plain,
    show_verdict,
    shown_errors,
    synthetic_mark,
)
from pages.widgets.uploads import recording_of
from shaftwright.charts import forecasts as charts
from shaftwright.files.recordings import Channel
from shaftwright.files.units import join_header
from shaftwright.forecasting.alarm import FALSE_ALARM_RATE
from shaftwright.forecasting.methods import METHODS
from shaftwright.forecasting.model import ForecastModel
from shaftwright.forecasting.outcome import ForecastTest
from shaftwright.workspace.areas import forecasts, signals
from shaftwright.workspace.areas.forecasts import MODELS, TESTS, StoredTest
from shaftwright.workspace.project import Item
from shaftwright.workspace.provenance import changes

_HAS_TRAINED = "forecast trained"
"""The page leads with the best model, until it has itself been asked to train another."""

project = current_project()


def offer_training(recording: Item, channel: Channel, is_first: bool) -> None:
    with st.container(horizontal=True):
        button = st.container(width="content")
        with st.popover("Method and horizon", icon=":material/tune:"):
            method = METHODS[name := pick_method(METHODS)]
            chosen: dict[str, Any] = {"method": name, **options.common_options()}
            if method.reads_further_channels:
                others = [
                    one.name for one in recording_of(recording).channels if one.name != channel.name
                ]
                chosen["further_channels"] = st.multiselect("Further channels to read", others)
            chosen |= method_options(method)
    pressed = button.button(
        "Train and forecast",
        type="primary" if is_first else "secondary",
        disabled=not can_train(method),
    )
    if pressed:
        with shown_errors():
            options.submit_trainings(recording, channel, [chosen])
            st.session_state[_HAS_TRAINED] = True


def show_answer(outcome: ForecastTest) -> None:
    result = outcome.evaluation
    show_verdict(outcome.conclusion)
    show_chart(charts.forecast_chart(outcome.coming, outcome.rate_hz, result.unit), "coming")
    coming = outcome.coming
    columns = {"Forecast": coming.forecast, "Low": coming.low, "High": coming.high}
    frame = pd.DataFrame({join_header(name, result.unit): one for name, one in columns.items()})
    with st.container(horizontal=True, horizontal_alignment="right"):
        table_downloads(frame.reset_index(names="Step"), "Forecast", "coming")


@st.fragment
def show_backtest(outcome: ForecastTest) -> None:
    result = outcome.evaluation
    window = outcome.windows[options.pick_origin(outcome)]
    show_chart(charts.forecast_chart(window, outcome.rate_hz, result.unit), "backtest")
    show_result_table(outcome.tables()[0])
    st.caption(
        "Errors against the raw signal, over all steps. Forecasting the mean has a z-scored MSE "
        "near 1."
    )
    show_chart(charts.horizon_chart({outcome.title: result.mse_by_step}), "horizon")


def show_rolling(outcome: ForecastTest) -> None:
    if outcome.rolling is None or outcome.rolling_score is None:
        st.caption("The rolling test needs a model that reads one channel.")
        return
    unit = outcome.evaluation.unit
    show_chart(charts.forecast_chart(outcome.rolling, outcome.rate_hz, unit), "rolling")
    st.caption(
        f"The paper's test: for {len(outcome.rolling.forecast):,} samples the model sees no new "
        f"measurement, only its own forecasts. Z-scored MSE {outcome.rolling_score.mse:.4g}."
    )


@st.cache_resource(
    max_entries=8, show_spinner=False, hash_funcs={Item: lambda item: item.file_digest}
)
def model_at(item: Item) -> ForecastModel:
    return ForecastModel.load(item.file)


@st.fragment
def show_alarm(own: str | None, recording: Item, channel: Channel) -> None:
    models = {item.name: item for item in MODELS.items(project)}
    if not models:
        st.caption("Train a model on a recording of the normal state first.")
        return
    left, right = st.columns(2)
    name = left.selectbox(
        "Normal state, as learnt by",
        list(models),
        index=list(models).index(own) if own in models else 0,
        help="Choose a model of the sound machine to see how this recording differs from it.",
    )
    rate = right.select_slider(
        "False alarms, as a share of the blocks",
        (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 5e-2, 1e-1),
        FALSE_ALARM_RATE,
        format_func=lambda share: f"1 in {1 / share:,.0f}",
    )
    # A model outlives its recording. But after a correction, it has learnt the wrong values.
    is_corrected = signals.RECORDINGS.get(project, MODELS.load(models[name]).recording)
    cure = "Train it again." if is_corrected else "The model still judges as it was trained."
    if show_if_out_of_date(project, models[name], cure) and is_corrected:
        return
    with shown_errors():
        model = model_at(models[name])
        watch = model.watch(model.read(recording_of(recording), channel.name), rate)
        show_verdict(watch.conclusion)
        show_chart(charts.alarm_chart(watch, channel.samples, channel.unit), "alarm")
        st.caption(
            f"A block is {watch.block:,} samples. Its score says how many standard deviations its "
            "loudness or its prediction errors lie from those of the training recording."
        )
        for table in watch.tables():
            show_result_table(table)


def show_model(test: StoredTest) -> None:
    st.caption(
        f"{test.outcome.title}: {test.outcome.parameters:,} fitted numbers, trained in "
        f"{test.seconds:,.1f} s."
        + (
            f" It reads the last {test.notes['window']:,} samples."
            if "window" in test.notes
            else ""
        )
    )
    if members := test.notes.get("members"):
        headers = ["Member", "Validation MSE alone", "Weight"]
        show_table(pd.DataFrame(members).set_axis(headers, axis="columns"), "Members")
    offer_model(test)


def offer_model(test: StoredTest) -> None:
    if model := MODELS.get(project, test.model):
        with st.container(horizontal=True):
            model_download(model)
            parts = forecasts.tests(project, model=model.name)
            delete_button(project, model, "Delete the model", parts=parts)


def show_signal(recording: Item, channel: Channel) -> None:
    tests = forecasts.tests(project, recording=recording.name, channel=channel.name)
    tests = forecasts.best_first(project, tests)
    offer_training(recording, channel, is_first=all(changes(project, test) for test in tests))
    working = job_panel(project, forecasts.train)
    has_trained = st.session_state.get(_HAS_TRAINED, False)
    item = pick_item(
        project, TESTS, "Model", key=CHOSEN_RESULT, among=tests, follow_new=has_trained
    )
    if item is None:
        if not working:
            answer(
                "This channel has no forecast yet. Training learns from the first 85 % of the "
                "recording and tests on the rest. It takes a few seconds."
            )
        if MODELS.items(project):
            st.subheader("Change alarm", anchor=False)
            show_alarm(None, recording, channel)
        return
    test = TESTS.load(item)
    if show_if_out_of_date(project, item, "Train again."):
        offer_model(test)
        return
    synthetic_mark(item.synthetic and not recording.synthetic)
    if item.name != tests[0].name:
        st.caption(f"The best model of this channel is {plain(tests[0].name)}.")
    show_answer(test.outcome)
    views = {
        "Backtest": partial(show_backtest, test.outcome),
        "Rolling test": partial(show_rolling, test.outcome),
        "Change alarm": partial(show_alarm, test.model, recording, channel),
        "Model": partial(show_model, test),
    }
    show_views(views, "forecast view")
    link("health_trend", "How long until a limit? That needs many recordings: see Health trend.")


page_header("Forecast", "Forecast a vibration signal, and see where it leaves what is expected.")
if signal := pick_signal(project, TESTS):
    show_signal(*signal)
