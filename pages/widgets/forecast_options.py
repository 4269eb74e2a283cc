"""The controls that both forecast pages share."""

import math
from typing import Any

import streamlit as st

from pages.widgets.session import current_project
from shaftwright.errors import InputError
from shaftwright.files.recordings import Channel
from shaftwright.forecasting.methods import Training
from shaftwright.forecasting.outcome import ForecastTest
from shaftwright.workspace.areas import forecasts
from shaftwright.workspace.project import Item


def common_options() -> dict[str, Any]:
    """`submit_trainings` checks their range."""
    left, middle, right = st.columns(3)
    return {
        "horizon": left.number_input("Horizon [samples]", value=256),
        "step": middle.number_input(
            "Test step [samples]", value=None, step=1, placeholder="Automatic"
        ),
        "seed": right.number_input("Seed", value=0),
    }


def submit_trainings(recording: Item, channel: Channel, runs: list[dict[str, Any]]) -> None:
    """A job for each run's options. If one is refused, none starts."""
    steps = [run.pop("step") for run in runs]
    if any(step is not None and step < 1 for step in steps):
        raise InputError("The test step must be at least 1.")
    # A list with nothing chosen leaves the preset's own.
    given = [{name: value for name, value in run.items() if value != []} for run in runs]
    trainings = [Training.of(run | {"channel": channel.name}) for run in given]
    for training, step in zip(trainings, steps, strict=True):
        current_project().submit(
            forecasts.train,
            f"Training {training.title} on {recording.name}",
            recording=recording.name,
            training=training.model_dump(),
            step=step,
        )


def pick_origin(outcome: ForecastTest) -> int:
    """Which of the kept backtest windows to show."""
    seconds = [window.origin / outcome.rate_hz for window in outcome.windows]
    if len(seconds) == 1:
        return 0
    decimals = max(0, 1 - math.floor(math.log10(seconds[1] - seconds[0])))
    times = [f"{each:.{decimals}f}" for each in seconds]
    return times.index(st.select_slider("Forecast made at [s]", times))
