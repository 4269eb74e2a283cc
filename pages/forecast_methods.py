"""The default forecaster beside the paper's network and its baselines, on one recording."""

from itertools import product

import pandas as pd
import streamlit as st

from pages.widgets import forecast_options as options
from pages.widgets.channel_results import pick_signal
from pages.widgets.charts import show_chart
from pages.widgets.jobs import job_panel
from pages.widgets.methods import can_train, method_options, pick_methods
from pages.widgets.session import current_project
from pages.widgets.tables import show_table
from pages.widgets.tabs import show_views
from pages.widgets.text import answer, page_header, plain, shown_errors
from shaftwright.charts import forecasts as charts
from shaftwright.files.recordings import Channel
from shaftwright.files.text import counted
from shaftwright.forecasting.methods import METHODS, USUAL_RIVALS
from shaftwright.forecasting.networks.settings import USUAL_STEPS
from shaftwright.workspace.areas import forecasts, signals
from shaftwright.workspace.areas.forecasts import TESTS, StoredTest
from shaftwright.workspace.project import Item, unused_name
from shaftwright.workspace.provenance import changes

Tests = dict[str, StoredTest]

project = current_project()


def offer_training(recording: Item, channel: Channel, is_first: bool) -> None:
    with st.expander("Train methods on this recording", expanded=is_first):
        names = pick_methods(METHODS, list(METHODS)[:1] * is_first + list(USUAL_RIVALS))
        methods = [METHODS[name] for name in names]
        common, chosen = options.common_options(), method_options(*methods)
        variants = [chosen]
        if chosen.get("tune") and st.toggle("Also train each without the swarm"):
            variants.append(chosen | {"tune": False})
        is_ready = can_train(*methods) and bool(methods)
        if st.button("Train and compare", type="primary", disabled=not is_ready):
            with shown_errors():
                runs = []
                for (name, method), values in product(zip(names, methods, strict=True), variants):
                    own = {key: values[key] for key in method.options.offered() if key in values}
                    if (run := {"method": name, **common, **own}) not in runs:
                        runs.append(run)
                options.submit_trainings(recording, channel, runs)


def current_tests(**wanted: str) -> list[StoredTest]:
    items = forecasts.tests(project, **wanted)
    current = [TESTS.load(item) for item in items if not changes(project, item)]
    if left_out := len(items) - len(current):
        st.caption(f"Left out as out of date: {counted(left_out, 'test')}. See the page Forecast.")
    return current


def comparable(recording: Item, channel: Channel) -> Tests:
    """The tests on this channel that share a horizon, best first."""
    found = current_tests(recording=recording.name, channel=channel.name)
    horizons = list(dict.fromkeys(test.outcome.horizon for test in found))
    if len(horizons) > 1:
        horizon = st.radio("Horizon compared [samples]", horizons, horizontal=True)
        found = [test for test in found if test.outcome.horizon == horizon]
    tests: Tests = {}
    for test in reversed(found):
        name = test.outcome.title if test.trained_here else test.model
        tests[unused_name(name, tests)] = test
    return dict(sorted(tests.items(), key=lambda pair: pair[1].outcome.evaluation.score.mse))


def error_table(tests: Tests, heading: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            heading: name,
            "MSE": test.outcome.evaluation.score.mse,
            "RMSE": test.outcome.evaluation.score.rmse,
            "MAE": test.outcome.evaluation.score.mae,
            "MSE, the paper's way": test.outcome.evaluation.paper_score.mse,
            "In the 90 % band [%]": 100 * test.outcome.evaluation.coverage,
            "Window [samples]": test.notes.get("window"),
            "Steps": test.notes.get("steps"),
            "Parameters": test.outcome.parameters,
            "Training [s]": test.seconds,
        }
        for name, test in tests.items()
    )


def show_ranking(tests: Tests) -> None:
    (best, lowest), *others = ((name, t.outcome.evaluation.score.mse) for name, t in tests.items())
    error = f"a z-scored MSE of {lowest:.4g}"
    if others:
        rival = f"Next is {plain(others[0][0])}, at {others[0][1]:.4g}."
        answer(f"**{plain(best)} has the lowest error: {error}.** {rival}")
    else:
        answer(f"**{plain(best)} has {error}.** Train another method to compare it with.")
    show_table(error_table(tests, "Method").dropna(axis="columns", how="all"), "Forecast methods")
    st.caption(
        "Each method is tested on the same end of the recording, which none has learnt, against "
        "the raw signal. The paper's way denoises both the forecasts and the signal."
    )
    if short := [name for name, t in tests.items() if 0 < t.notes.get("steps", 0) < USUAL_STEPS]:
        st.caption(
            f"Short runs, with fewer than the usual {USUAL_STEPS:,} steps: "
            f"{plain(', '.join(short))}. These networks can do better."
        )


@st.fragment
def show_overlay(tests: Tests) -> None:
    first = next(iter(tests.values())).outcome
    origin = first.windows[options.pick_origin(first)].origin
    windows = {
        name: window
        for name, test in tests.items()
        for window in test.outcome.windows
        if window.origin == origin
    }
    show_chart(charts.overlay_chart(windows, first.rate_hz, first.evaluation.unit), "overlay")


def show_horizon(tests: Tests) -> None:
    errors = {name: test.outcome.evaluation.mse_by_step for name, test in tests.items()}
    show_chart(charts.horizon_chart(errors), "horizon")


def show_swarm(tests: Tests) -> None:
    searches = {
        name: test.notes["trials"] for name, test in tests.items() if "trials" in test.notes
    }
    if not searches:
        st.caption("Train a network with the particle swarm to see its convergence here.")
        return
    show_chart(charts.convergence_chart(searches), "convergence")
    st.caption("A dot is one trial after its few epochs, and a line is the best so far.")
    trials = pd.DataFrame({"method": name, **one} for name in searches for one in searches[name])
    headers = [name.replace("_", " ").capitalize().replace("mse", "MSE") for name in trials]
    show_table(trials.set_axis(headers, axis="columns"), "Swarm trials")


def show_routers(tests: Tests) -> None:
    routed = {name: test.outcome for name, test in tests.items() if test.outcome.routing}
    if not routed:
        st.caption("Train the paper's network to see which tokens its routers choose.")
        return
    outcome = routed[st.selectbox("Network", list(routed))]
    assert outcome.routing
    show_chart(charts.routing_chart(outcome.routing, outcome.evaluation.unit), "routers")
    st.caption(
        "The first test window, and the tokens that each sparse head of the first layer kept. "
        f"A token is {outcome.routing.patch} samples."
    )


def show_other_states(tests: Tests) -> None:
    model = tests[st.selectbox("Trained model", list(tests))].model
    tried = {test.recording: test for test in reversed(current_tests(model=model))}
    names = [item.name for item in signals.RECORDINGS.items(project) if item.name not in tried]
    chosen = st.multiselect("Recordings of other bearing states", names, names[:3])
    if st.button("Apply the model", disabled=not chosen):
        project.submit(forecasts.apply, f"Applying {model}", model=model, recordings=chosen)
    job_panel(project, forecasts.apply)
    table = error_table(tried, "Recording").loc[:, :"In the 90 % band [%]"]
    table["MSE of the mean"] = [
        test.outcome.evaluation.naive["Mean"].mse for test in tried.values()
    ]
    show_table(table, "One model on other states")
    st.caption("The model is not trained again. Z-scores are those of its training recording.")
    for place, (name, test) in enumerate(tried.items()):
        outcome = test.outcome
        with st.container(gap=None):
            st.markdown(f"**{plain(name)}**")
            chart = charts.forecast_chart(
                outcome.windows[0], outcome.rate_hz, outcome.evaluation.unit
            )
            show_chart(chart, f"state {place}")


def show_signal(recording: Item, channel: Channel) -> None:
    training, jobs = st.container(), st.container()
    tests = comparable(recording, channel)
    with training:
        offer_training(recording, channel, is_first=not tests)
    with jobs:
        job_panel(project, forecasts.train)
    if not tests:
        return
    show_ranking(tests)
    views = {
        "Forecasts": show_overlay,
        "Error by horizon": show_horizon,
        "Swarm": show_swarm,
        "Routers": show_routers,
        "Other states": show_other_states,
    }
    show_views(views, "forecast methods view", tests)


page_header(
    "Forecast methods",
    "Compare the default forecaster with the paper's MoSA-Informer and its five baselines.",
)
if signal := pick_signal(project, TESTS):
    show_signal(*signal)
