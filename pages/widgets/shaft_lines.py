"""Choosing a shaft line."""

from collections.abc import Callable

import streamlit as st

from pages.widgets.items import pick_item
from pages.widgets.navigation import link
from pages.widgets.text import answer, synthetic_mark
from shaftwright.mechanics.line import ShaftLine
from shaftwright.workspace.areas import shaft
from shaftwright.workspace.project import Item, Project


def pick_line(project: Project) -> tuple[Item, ShaftLine] | None:
    """A design. A line that was saved as measured is offered only when the user asks for it."""
    offered, every, choice = shaft.designs(project), shaft.LINES.items(project), st.container()
    if len(offered) < len(every) and st.checkbox("Also offer the lines saved as measured"):
        offered = every
    with choice:
        item = pick_item(project, shaft.LINES, "Shaft line", among=offered)
    return (item, shaft.LINES.load(item)) if item else None


def on_a_line(view: Callable[[Project, Item, ShaftLine], None]) -> Callable[[Project], None]:
    """`view`, under the choice of its line."""

    def show(project: Project) -> None:
        if picked := pick_line(project):
            synthetic_mark(picked[0].synthetic)
            view(project, *picked)
        else:
            answer("This project has no shaft line yet. Enter one first.")
            link("shaft_line")

    return show
