"""The page of the best offsets, and what it stores."""

from dataclasses import replace

import pytest

from shaftwright.alignment.fitting.freedoms import Freedom, OptimiseSetup
from shaftwright.mechanics.line import example_line
from shaftwright.progress import silent
from shaftwright.workspace.areas import offsets, shaft
from shaftwright.workspace.areas.offsets import BEST
from shaftwright.workspace.areas.shaft import BOUNDS, LINES
from shaftwright.workspace.provenance import changes
from tests.shaft.lines import example_at_rest, fault

LOCKED = OptimiseSetup(freedoms=[Freedom(bearing="Intermediate", locked=True)])


def said(page):
    boxes = (*page.success, *page.info, *page.warning, *page.error)
    return " ".join(box.value for box in boxes).replace("\\", "").replace("\u2060", "")


def press(page, label):
    assert not next(at for at in page.button if at.label == label).click().run().exception


def test_bounds_are_stored_and_the_best_offsets_are_saved_beside_the_design(project, open_page):
    design = LINES.save_model(project, example_at_rest())
    page = open_page("shaft_fitting", project)
    next(box for box in page.text_input if box.label.startswith("Travel")).set_value("0,1")
    press(page, "Save and optimise")
    press(page, "Save these offsets as a new shaft line")
    new, old = (LINES.load(item).bearings for item in LINES.items(project))
    moves = [after.offset_mm - before.offset_mm for before, after in zip(old, new, strict=True)]
    assert max(map(abs, moves)) == pytest.approx(0.1)
    assert LINES.get(project, design.name) == design


def test_the_saved_line_keeps_its_locks_and_needs_no_further_move(project, open_page):
    design = LINES.save_model(project, example_at_rest())
    BOUNDS.save(project, design.name, LOCKED)
    page = open_page("shaft_fitting", project)
    press(page, "Save these offsets as a new shaft line")
    assert page.selectbox[0].value.endswith("optimised")
    assert LOCKED.freedoms[0] in BOUNDS.load(BOUNDS.items(project)[0]).freedoms
    moves = page.dataframe[0].value.set_index("Bearing")["Move [mm]"]
    assert moves["Intermediate"] == 0
    assert moves.abs().max() < 0.01


@pytest.mark.parametrize("marked", [True, False])
def test_a_line_saved_as_measured_is_offered_only_on_request(project, open_page, marked):
    line = example_line("simple")
    design = LINES.save_model(project, line)
    if marked:
        measured = shaft.add_line_beside(project, design, line, "as measured")
        LINES.save_model(project, LINES.load(measured).changed(name="Renamed"))
    else:  # as format 1 saved it
        LINES.save_model(project, line.changed(name=f"{line.name}, as measured (2)"))
    assert shaft.designs(project) == [design]
    page = open_page("shaft_fitting", project)
    assert page.selectbox[0].options == [design.name]
    assert len(page.checkbox[0].check().run().selectbox[0].options) == len(LINES.items(project))


def test_a_jobs_result_is_the_pages_and_lapses_with_the_line(project, open_page, monkeypatch):
    line = fault("water_lubricated")
    LINES.save_model(project, line)
    at_once = said(open_page("shaft_fitting", project))
    assert "One limit cannot be met" in at_once
    monkeypatch.setattr(offsets, "_QUICK", 0)
    assert "runs as a job" in said(open_page("shaft_fitting", project))
    offsets.find_best(project, silent, line_name=line.name)
    LINES.save_text(project, f"# A comment\n{line.to_toml()}", "line")
    assert said(open_page("shaft_fitting", project)) == at_once
    LINES.save_model(project, line.with_offsets({"Line": 0}))
    assert "Out of date" in said(open_page("shaft_fitting", project))


def test_a_format_1_result_is_current_while_its_digest_fits(project):
    line = example_line("simple")
    LINES.save_model(project, line)
    digest = "c57e0c203f732278b8b5c918cc9c96a9787756bdd5dba67f7c732e16dd30d7a2"
    old = offsets.StoredOffsets([0, 0], [0, 0], (), inputs=digest)
    for found, current in ((old, True), (replace(old, inputs="0"), False)):
        inputs = offsets._inputs(project, BEST.save(project, line.name, found))
        assert (
            not changes(project, BEST.save(project, line.name, found, inputs=inputs))
        ) is current
