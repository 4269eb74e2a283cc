"""Choosing a bearing-load model, and showing how well one fits."""

import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.items import pick_item, show_if_out_of_date
from pages.widgets.navigation import link
from pages.widgets.text import answer
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.predictions import Validation
from shaftwright.workspace.areas.loads import MODELS, model_of
from shaftwright.workspace.project import Item, Project

_PANELS_IN_A_ROW = 3


def pick_model(project: Project) -> tuple[Item, LoadModel] | None:
    item = pick_item(project, MODELS, "Load model")
    if item is None:
        answer("This project has no bearing-load model yet. Train one on the Bearing loads page.")
        link("bearing_loads")
        return None
    show_if_out_of_date(project, item, "Train it again on Bearing loads.")
    return item, model_of(item)


def show_fit(checked: Validation, key: str) -> None:
    """Predicted against measured, and below it the errors, for each load."""
    from shaftwright.charts.load_fit import parity_chart, residual_chart

    count = len(checked.rig.loads)
    for first in range(0, count, _PANELS_IN_A_ROW):
        columns = st.columns(min(count, _PANELS_IN_A_ROW))
        for load, column in zip(range(first, count), columns, strict=False):
            with column:
                show_chart(parity_chart(checked, load), f"{key} parity {load}")
                show_chart(residual_chart(checked, load), f"{key} residuals {load}")
