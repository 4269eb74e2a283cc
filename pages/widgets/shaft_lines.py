"""Choosing a shaft line."""

import streamlit as st

from pages.widgets.items import pick_item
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
