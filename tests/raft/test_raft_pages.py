import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from shaftwright.errors import InputError
from shaftwright.loads.limits import Limits
from shaftwright.loads.twin import service_log
from shaftwright.mechanics.raft import example_text
from shaftwright.progress import silent
from shaftwright.reports.output import write_report
from shaftwright.results import ResultTable, Verdict
from shaftwright.workspace.areas import load_logs, loads, pressure_advice, signals
from shaftwright.workspace.areas import raft as area
from shaftwright.workspace.areas.load_limits import limits_item, load_limits, save_limits
from shaftwright.workspace.areas.load_logs import WATCHED_LOGS, watch_log
from shaftwright.workspace.areas.pressure_advice import present_item
from shaftwright.workspace.areas.raft_report import report
from shaftwright.workspace.project import Conflict
from shaftwright.workspace.provenance import changes, dependents
from shaftwright.workspace.store import Workspace

WEEK = "A week in service"


@pytest.fixture
def example(project, model):
    loads.save_model(project, "auto", model)
    area.RAFTS.save_text(project, example_text("paper"), "paper")
    load_logs.add_example(project)
    pressure_advice.add_example(project)
    return project


@pytest.fixture
def downloads(monkeypatch):
    """The function behind the report buttons of each page that is run."""
    builders = []
    monkeypatch.setattr(
        "pages.widgets.raft_limits.report_downloads", lambda build, _: builders.append(build)
    )
    return builders


def watch(project, name, frame):
    signals.save_table(project, name, frame, purpose=load_logs.LOG)
    watch_log(project, silent, model="auto", log=name)
    return WATCHED_LOGS.require(project, name)


def overview(project):
    return {at.item.name: at.verdict for at in load_logs.TOPICS[0].statuses(project)}


def blocks(built, kind):
    return [at for section in built.sections for at in section.blocks if isinstance(at, kind)]


def assert_holds_the_pages_tables(built, page, captions):
    tables = [at.frame for at in blocks(built, ResultTable) if at.caption in captions]
    assert len(tables) == len(captions)
    for printed, shown in zip(tables, page.dataframe, strict=False):
        pd.testing.assert_frame_equal(printed, shown.value, check_dtype=False)


def click(page, words):
    next(button for button in page.button if words in button.label).click().run()
    assert not page.exception


def said(page):
    boxes = [*page.success, *page.info, *page.warning, *page.error]
    return " ".join(box.value for box in boxes).replace("\\", "")


@pytest.mark.parametrize("name", ["raft_model", "pressure_advice", "load_monitor"])
def test_an_empty_project_is_told_what_to_do(project, open_page, name):
    assert "This project has no" in said(open_page(name, project))


def test_a_raft_is_started_deformed_zoned_and_handed_to_bearing_loads(project, open_page):
    page = open_page("raft_model", project)
    click(page, "A small raft")
    assert "The raft is level" in said(page)

    page.slider[0].set_value(-60).run()
    assert "On an end stop: 'S1', 'P1'" in said(page)
    for view in ("Deformed shape", "Bending alone", "From the side"):
        assert not page.segmented_control[0].set_value(view).run().exception

    click(page, "Use the proposed zones")
    assert area.RAFTS.load(area.RAFTS.items(project)[0]).springs[0].zone == "S1"
    page.segmented_control[1].set_value("Plan of trials").run()
    assert any("Expected on a stop" in frame.value for frame in page.dataframe)
    page.segmented_control[1].set_value("Twin").run()
    click(page, "Generate its campaign")
    campaign = loads.campaign_from(loads.chosen_tables(project))
    assert campaign.synthetic and campaign.rig.loads == ("Aft", "Middle")


def test_a_raft_that_cannot_be_levelled_says_why_and_stays_editable(project, open_page):
    area.RAFTS.save_text(project, example_text("small").replace("cm2 = 80", "cm2 = 8"), "raft")

    page = open_page("raft_model", project)

    assert "cannot level" in said(page) and "area_cm2 = 8" in page.text_area[0].value


def test_the_example_shows_an_alarm_and_the_advice_that_cures_it(example, open_page):
    assert "Aft radial is too high" in said(open_page("load_monitor", example))
    assert "'C4' is drifting" in overview(example)[WEEK].detail

    page = open_page("pressure_advice", example)
    assert "bring every load into its limits" in said(page)
    click(page, "Use the levelled pressures")
    assert "No change is needed" in said(page)
    click(page, "Use the newest row")
    assert "bring every load into its limits" in said(page)


def test_a_new_limit_outdates_the_log_and_its_alarm_does_not_vanish(example, model, open_page):
    before = limits_item(example)
    wide = Limits(model.rig.loads, ("t",) * 3, np.ones(3), np.full(3, 5.0))
    save_limits(example, before, loads=wide)

    page = open_page("load_monitor", example)
    first = blocks(report(example, loads.MODELS.require(example, "auto")), Verdict)[0]

    assert "too high" not in said(page) and "Out of date" in said(page)
    assert "Watch the log again" in [button.label for button in page.button]
    assert overview(example)[WEEK].headline == "Out of date"
    assert (first.headline, first.state) == (f"{WEEK}: out of date", "caution")
    assert "Aft radial is too high" in first.detail and "'C4' is drifting" in first.detail
    assert not changes(example, present_item(example))
    watch_log(example, silent, model="auto", log=WEEK)
    assert overview(example)[WEEK].headline == "Every load stayed in its limits"
    with pytest.raises(Conflict):
        save_limits(example, before, loads=wide)


def test_a_watched_log_depends_on_its_model_and_not_on_other_limits(example, model, open_page):
    watched, own = WATCHED_LOGS.require(example, WEEK), load_limits(limits_item(example), model.rig)
    ranges = Limits(model.rig.springs, ("MPa",) * 17, np.zeros(17), np.full(17, 2.0))
    in_tonnes = replace(own, units=("t",) * 3, low=own.low / 1000, high=own.high / 1000)
    other = Limits(("Aft",), ("kg",), np.zeros(1), np.ones(1))

    for parts in ({"springs": ranges}, {"loads": other}, {"loads": in_tonnes}):
        save_limits(example, limits_item(example), **parts)
        assert changes(example, watched) == []
    example.delete(loads.MODELS.require(example, "auto"))

    assert "load model 'auto' was deleted" in said(open_page("load_monitor", example))
    assert "'auto' was deleted" in overview(example)[WEEK].detail


def test_a_log_that_an_earlier_release_watched_is_never_called_good(example, twin, open_page):
    watch(example, "Sea trial", service_log(twin, 50, wander=0).table)
    item = WATCHED_LOGS.require(example, "Sea trial")
    stored = WATCHED_LOGS.load(item)
    old = replace(stored.watch, time_scale=None)
    WATCHED_LOGS.update(example, item, replace(stored, watch=old))

    page = open_page("load_monitor", example)

    assert (stored.watch.conclusion.state, old.conclusion.state) == ("good", "caution")
    assert "An earlier release" in said(page)
    assert "Watch the log again" in [button.label for button in page.button]


def test_the_report_is_of_the_log_on_the_page(example, twin, open_page, downloads):
    watch(example, "Sea trial", service_log(twin, 50, wander=0).table)
    assert [at.state for at in overview(example).values()] == ["bad", "good"]
    page = open_page("load_monitor", example)
    assert "Every load stayed" in said(page)

    page.selectbox(key=f"pick {WATCHED_LOGS.key}").set_value(WEEK).run()
    built = downloads[-1]()

    assert blocks(built, Verdict)[0].headline.removeprefix(f"{WEEK}: ") in said(page)
    assert "Sea trial" not in str(built.inputs)
    assert_holds_the_pages_tables(built, page, ["Loads in the log", "Alarms", "Faulty sensors"])


def test_the_report_holds_the_advice_on_the_page(example, model, open_page, downloads):
    example.delete(present_item(example))
    own = load_limits(limits_item(example), model.rig)
    save_limits(example, limits_item(example), loads=replace(own, high=np.r_[2400, own.high[1:]]))

    page = open_page("pressure_advice", example)

    captions = ["Loads before and after", "Pressures to set"]
    assert_holds_the_pages_tables(downloads[-1](), page, captions)


def test_pressures_from_a_log_depend_on_it(example, open_page, downloads):
    log = signals.TABLES.require(example, WEEK)
    assert present_item(example) in dependents(example, log)
    example.delete(log)

    page = open_page("pressure_advice", example)

    assert "Out of date" in said(page) and "bring every load" not in said(page)
    assert "Pressure advice" not in [section.heading for section in downloads[-1]().sections]
    click(page, "Save the readings")
    assert "bring every load" in said(page)


def test_a_frozen_log_gives_no_present_pressures(example, twin):
    frame = service_log(twin, 60).table
    frame.iloc[30:, 1:] = frame.iloc[30, 1:].to_numpy()

    with pytest.raises(InputError, match="frozen since 2026-03-02 02:30:00"):
        pressure_advice.take_present_from(
            example, present_item(example), watch(example, "F", frame)
        )


def test_a_typed_pressure_below_a_vacuum_is_not_saved(example, open_page, monkeypatch):
    def typed(frame, *_, **__):
        return frame.assign(**dict.fromkeys(frame.filter(like="Pressure"), -6.7))

    monkeypatch.setattr("pages.widgets.raft_limits.edit_table", typed)
    before, page = present_item(example), open_page("pressure_advice", example)

    click(page, "Save the readings")

    assert "below a vacuum" in said(page) and present_item(example) == before


def test_a_log_watched_in_format_1_opens_whole(test_data, tmp_path, open_page):
    with zipfile.ZipFile(test_data.parent / "stored" / "format_1" / "workspace.zip") as archive:
        archive.extractall(tmp_path)
    projects = Workspace(next(tmp_path.rglob("workspace.sqlite")).parent).projects()
    project = next(at for at in projects if WATCHED_LOGS.items(at))
    watched = WATCHED_LOGS.require(project, WEEK)

    assert changes(project, watched) == changes(project, present_item(project)) == []
    assert "Aft radial is too high" in said(open_page("load_monitor", project))
    assert load_logs.result_of(watched).spell_table()["From"][0] == "2026-03-06 17:45:00"
    assert {*dependents(project, signals.TABLES.require(project, WEEK))} == {
        watched,
        present_item(project),
    }
    own = load_logs.result_of(watched).limits
    save_limits(project, limits_item(project), loads=replace(own, low=own.low - 1))
    assert changes(project, watched) == ["The load limits 'Limits' changed."]


def test_another_rig_neither_takes_nor_erases_these_limits(example, model, small_model, open_page):
    loads.save_model(example, "small", small_model)
    assert "Enter the loads' limits" in said(open_page("pressure_advice", example))

    own = Limits(("Aft", "Middle"), ("kg",) * 2, np.r_[0.0, 0], np.r_[900.0, 2000])
    item = save_limits(example, limits_item(example), loads=own)

    assert "bring every load into its limits" in said(open_page("pressure_advice", example))
    assert load_limits(item, model.rig).high == pytest.approx([2520, 2100, 3900])


def test_the_examples_report_prints_every_part(example, tmp_path):
    write_report(report(example, loads.MODELS.require(example, "auto")), tmp_path / "report.pdf")

    text = " ".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)

    for words in ("Synthetic", "as designed", "The load model", "Drifting", "Pressures to set"):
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
    assert load_limits(limits_item(project), model.rig).high[0] == pytest.approx(2460)
    assert signals.TABLES.get(project, "voyage.csv")
