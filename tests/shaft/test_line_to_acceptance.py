"""A yard's own line, from its file to an accepted engine alignment, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from shaftwright.workspace.areas import shaft
from tests.shaft.lines import fault


@pytest.mark.browser
def test_an_engine_at_its_optimised_design_is_accepted(browser_app):
    drawn = fault("own_engine").changed(name="Hull 77")
    drawn = drawn.with_bearings_moved({drawn.main_bearings[0].name: -1.5})
    page = browser_app.open("shaft_line")
    file = {"name": "hull77.toml", "mimeType": "text/plain", "buffer": drawn.to_toml().encode()}
    page.locator("input[type=file]").set_input_files(file)
    answer = page.get_by_test_id("stAlert").first
    expect(answer).to_contain_text(re.compile("checks fails?"))

    browser_app.open("shaft_fitting")
    expect(answer).to_contain_text("These offsets meet every limit")
    browser_app.click("Save these offsets as a new shaft line")

    browser_app.open("engine_alignment")
    browser_app.click("Start the session")
    expect(answer).to_contain_text("Take the first readings")
    design = shaft.LINES.load(
        shaft.LINES.require(browser_app.project, "Hull 77, optimised")
    ).solve()
    readings = {f"{at.name} load [kN]": f"{at.load_kN:.1f}" for at in design.bearings.values()}
    for plane in ("vertical", "horizontal"):
        for number, value in enumerate(getattr(design.response, f"crank_{plane}_mm"), 1):
            readings[f"Cylinder {number} {plane} [mm]"] = f"{value:.2f}"
    boxes = {label: page.get_by_role("textbox", name=label, exact=True) for label in readings}
    asked = [label for label, box in boxes.items() if box.count()]
    assert len(asked) >= 4
    for label in asked:
        boxes[label].fill(readings[label])
        boxes[label].press("Tab")
        browser_app.settle()
    browser_app.click("Save the readings")
    expect(answer).to_contain_text("Accepted after 0 moves")
