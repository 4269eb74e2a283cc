import numpy as np
import pytest
from pypdf import PdfReader

from shaftwright.loads.limits import Limits
from shaftwright.loads.twin_log import service_log
from shaftwright.mechanics.raft import example_text
from shaftwright.progress import silent
from shaftwright.reports.output import write_report
from shaftwright.workspace.areas import loads, signals
from shaftwright.workspace.areas import raft as area
from shaftwright.workspace.project import Conflict


@pytest.fixture
def example(project, model):
    loads.save_model(project, "auto", model)
    area.add_example(project)
    return project


def click(page, words):
    next(button for button in page.button if words in button.label).click().run()
    assert not page.exception


def said(page):
    boxes = [*page.success, *page.info, *page.warning, *page.error]
    return " ".join(box.value for box in boxes).replace("\\", "")


@pytest.mark.parametrize("name", ["raft_model", "pressure_advice", "load_monitor"])
def test_an_empty_project_is_told_what_to_do(project, open_page, name):
    assert "This project has no" in said(open_page(name, project))
    assert area.status(project) is None and area.report(project) is None


def test_a_raft_is_started_deformed_zoned_and_handed_to_bearing_loads(project, open_page):
    page = open_page("raft_model", project)
    click(page, "A small raft")
    assert "The raft is level" in said(page)

    page.slider[0].set_value(-60).run()
    assert "On an end stop: 'S1', 'P1'" in said(page)
    for view in ("Deformed shape", "Bending alone", "From the side"):
        assert not page.segmented_control[0].set_value(view).run().exception

    click(page, "Use the proposed zones")
    assert area.RAFTS.load(project.latest(area.RAFTS.key)).springs[0].zone == "S1"
    page.segmented_control[1].set_value("Plan of trials").run()
    assert any("Expected on a stop" in frame.value for frame in page.dataframe)
    page.segmented_control[1].set_value("Twin").run()
    click(page, "Generate its campaign")
    campaign = loads.campaign_from(loads.newest_tables(project))
    assert campaign.synthetic and campaign.rig.loads == ("Aft", "Middle")


def test_a_raft_that_cannot_be_levelled_says_why_and_stays_editable(project, open_page):
    area.RAFTS.save_text(project, example_text("small").replace("cm2 = 80", "cm2 = 8"), "raft")

    page = open_page("raft_model", project)

    assert "cannot level" in said(page) and "area_cm2 = 8" in page.text_area[0].value


def test_the_example_shows_an_alarm_and_the_advice_that_cures_it(example, open_page):
    assert "Aft radial is too high" in said(open_page("load_monitor", example))
    assert "'C4' is drifting" in area.status(example).detail

    page = open_page("pressure_advice", example)
    assert "bring every load into its limits" in said(page)
    click(page, "Use the levelled pressures")
    assert "No change is needed" in said(page)
    click(page, "Use the newest row")
    assert "bring every load into its limits" in said(page)


def test_new_limits_withdraw_the_old_verdict_until_the_log_is_watched_again(
    example, model, open_page
):
    before = example.latest(area.LIMITS)
    wide = Limits(model.rig.loads, ("t",) * 3, np.ones(3), np.full(3, 5.0))
    area.save_limits(example, before, loads=wide)

    assert "too high" not in said(open_page("load_monitor", example))
    assert area.status(example).headline == "Watch the log again"
    assert "The log" not in [section.heading for section in area.report(example).sections]
    area.watch_log(example, silent, model="auto", log=example.latest(area.WATCH).name)
    assert area.status(example).headline == "Every load stayed in its limits"
    with pytest.raises(Conflict):
        area.save_limits(example, before, loads=wide)


def test_another_rig_neither_takes_nor_erases_these_limits(example, model, small_model, open_page):
    loads.save_model(example, "small", small_model)
    assert "Enter the loads' limits" in said(open_page("pressure_advice", example))

    own = Limits(("Aft", "Middle"), ("kg",) * 2, np.r_[0.0, 0], np.r_[900.0, 2000])
    item = area.save_limits(example, example.latest(area.LIMITS), loads=own)

    assert "bring every load into its limits" in said(open_page("pressure_advice", example))
    assert area.load_limits(item, model.rig).high == pytest.approx([2520, 2100, 3900])


def test_the_examples_report_prints_every_part(example, tmp_path):
    write_report(area.report(example), tmp_path / "report.pdf")

    text = " ".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)

    for words in ("Synthetic", "as designed", "did not see", "Drifting", "Pressures to set"):
        assert words in text


@pytest.mark.browser
def test_a_pasted_limit_and_an_uploaded_log_raise_an_alarm(browser_app, twin, model, tmp_path):
    from playwright.sync_api import expect

    project, path = browser_app.project, tmp_path / "voyage.csv"
    loads.save_model(project, "auto", model)
    service_log(twin, 300, leaks={"V7": 0.4}, dead="C2").table.to_csv(path, index=False)
    page = browser_app.open("load_monitor")

    grid = page.get_by_test_id("stForm").get_by_test_id("stDataFrame").first
    grid.locator("canvas").first.wait_for()
    grid.click(position={"x": grid.bounding_box()["width"] - 60, "y": 52})
    page.wait_for_timeout(500)
    page.keyboard.press("Enter")
    page.locator("#portal textarea").fill("2,46 t")
    page.keyboard.press("Enter")
    page.wait_for_timeout(500)
    browser_app.click("Save the limits")
    page.locator("input[type=file]").set_input_files(path)
    browser_app.click("Watch the log")

    expect(page.get_by_text("Aft radial is too high")).to_be_visible()
    expect(page.get_by_text("is dead and was left out")).to_be_visible()
    assert area.load_limits(project.latest(area.LIMITS), model.rig).high[0] == pytest.approx(2460)
    assert project.get(signals.TABLE, "voyage.csv")
