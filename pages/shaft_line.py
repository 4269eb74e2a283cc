"""A shaft line: enter it, and see its loads, curves and checks."""

import streamlit as st

from pages.widgets.session import current_project
from pages.widgets.shaft_editor import EDITOR
from pages.widgets.shaft_results import show_results
from pages.widgets.text import page_header
from pages.widgets.toml_editor import edit_as_text, edit_in_tables, open_item
from shaftwright.mechanics.line import STARTING_POINTS, example_text
from shaftwright.workspace.areas.offsets import BEST
from shaftwright.workspace.areas.shaft import BOUNDS, LINES

project = current_project()
page_header(
    "Shaft line",
    "Bearing loads, bending, oil films and crank deflections, checked in each condition.",
)
item = open_item(project, LINES, "Shaft line", STARTING_POINTS, example_text, (BOUNDS, BEST))

results, tables, text = st.tabs(["Results", "Edit in tables", "Edit as TOML"])
with results:
    show_results(project, item)
with tables:
    edit_in_tables(project, EDITOR, item)
with text:
    edit_as_text(project, EDITOR, item)
