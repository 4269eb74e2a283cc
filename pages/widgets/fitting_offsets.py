"""The best offsets of a line, with its locks and bounds."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.items import opened, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.measurement_settings import Fields
from pages.widgets.tables import edit_table, show_result_table
from pages.widgets.text import answer, show_verdict, shown_errors
from shaftwright.alignment.fitting.freedoms import OptimiseSetup
from shaftwright.alignment.fitting.optimise import optimise_offsets
from shaftwright.alignment.fitting.optimum import Optimum, margin_table
from shaftwright.charts.fitting import bore_chart, margin_chart, optimum_chart
from shaftwright.errors import validated
from shaftwright.files.tables import Table
from shaftwright.mechanics.line import ShaftLine
from shaftwright.workspace.areas import offsets, shaft
from shaftwright.workspace.project import NEW, Item, Project

BOUNDS = {"low_mm": "Lowest [mm]", "high_mm": "Highest [mm]"}


def best_offsets(project: Project, item: Item, line: ShaftLine) -> None:
    stored = shaft.BOUNDS.get(project, item.name)
    stored = stored and opened(stored)
    setup, found = offsets.load_freedoms(stored, line), offsets.BEST.get(project, item.name)
    with shown_errors():
        if not offsets.needs_a_job(line):
            _show(project, item, _optimum(item.digest, setup.model_dump_json(), line, setup))
        elif job_panel(project, offsets.find_best):
            pass
        elif found and not show_if_out_of_date(project, found):
            _show(project, item, offsets.load_best(found, line))
        else:
            answer("This search takes a while, so it runs as a job. Set the bounds, then start.")
            if st.button("Find the best offsets", type="primary", icon=":material/play_arrow:"):
                _submit(project, item)
                st.rerun()
    st.subheader("Locks and bounds", anchor=False)
    _edit(project, item, line, setup, stored)


def _submit(project: Project, item: Item) -> None:
    project.submit(offsets.find_best, f"Best offsets of {item.name}", line_name=item.name)


@st.cache_resource(max_entries=16, show_spinner="Searching for the best offsets")
def _optimum(digest: str, bounds: str, _line: ShaftLine, _setup: OptimiseSetup) -> Optimum:
    return optimise_offsets(_line, _setup)


def _show(project: Project, item: Item, best: Optimum) -> None:
    show_verdict(best.conclusion)
    proposed, limiting = best.tables()
    if not best.passed:
        show_result_table(limiting)
    show_chart(optimum_chart(best))
    show_result_table(proposed)
    if best.bore:
        show_chart(bore_chart(best.line, best.bore.bearing))
    if best.passed and st.button("Save these offsets as a new shaft line", icon=":material/save:"):
        offsets.save_as_line(project, item, best)
        st.rerun()
    st.subheader("The narrowest margins", anchor=False)
    show_chart(margin_chart(best))
    with st.expander("Every check, in every condition"):
        show_result_table(margin_table("Margins", best.margins))


def _edit(
    project: Project, item: Item, line: ShaftLine, setup: OptimiseSetup, stored: Item | None
) -> None:
    table = pd.DataFrame(
        {
            "Bearing": at.name,
            "Present [mm]": at.offset_mm,
            "Locked": freedom.locked,
            **{header: getattr(freedom, name) for name, header in BOUNDS.items()},
        }
        for at, freedom in zip(line.bearings, setup.for_each_bearing(line), strict=True)
    )
    key = f"bounds {item.revision} {stored and stored.revision}"
    with st.form(key, enter_to_submit=False):
        st.caption("The engine's bearings move together, so a lock or bound on one acts on all.")
        edited = edit_table(table, f"{key} table", rows="fixed", locked=("Bearing", "Present [mm]"))
        fields = Fields(setup.model_dump(), key)
        with st.container(horizontal=True):
            fields.number("travel_mm", "Travel where there is no bound", "mm")
            fields.number("slope_travel_mrad", "Slope boring allowed", "mrad")
        fields.tick("bore", "Also design the aftmost bearing's double slope, for the thickest film")
        if st.form_submit_button("Save and optimise", type="primary", icon=":material/save:"):
            with shown_errors():
                typed = fields.read() | {"freedoms": _freedoms(edited)}
                checked = validated(OptimiseSetup, typed, "Locks and bounds")
                revision = stored.revision if stored else NEW
                shaft.BOUNDS.save(project, item.name, checked, revision=revision)
                if offsets.needs_a_job(line):
                    _submit(project, item)
                st.rerun()


def _freedoms(edited: pd.DataFrame) -> list[dict[str, Any]]:
    table = Table.from_frame(edited, "Locks and bounds")
    bounds = {name: table.numbers(header, "mm", blanks=True) for name, header in BOUNDS.items()}
    return [
        {"bearing": bearing, "locked": bool(locked)}
        | {name: float(values[row]) for name, values in bounds.items() if not np.isnan(values[row])}
        for row, (bearing, locked) in enumerate(
            zip(edited["Bearing"], edited["Locked"], strict=True)
        )
    ]
