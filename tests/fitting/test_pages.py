import shutil
from dataclasses import replace

import pandas as pd
import pytest

from shaftwright.alignment.measurements.examples import blank_sheets
from shaftwright.errors import InputError
from shaftwright.workspace.areas import measurements, offsets, shaft
from shaftwright.workspace.project import Conflict
from shaftwright.workspace.provenance import dependents
from shaftwright.workspace.status import worst_first
from shaftwright.workspace.store import Workspace

CRANK_CSV = b"Cylinder;B1 [mm];Port [mm];Top [mm];Starboard [mm];B2 [mm]\n1;0;0,01;0,09;0,02;0\n"


@pytest.fixture
def vessel(project):
    shaft.add_example(project)
    measurements.add_example(project)
    return project


def newest(project, kind):
    item = measurements.KINDS[kind].items(project)[0]
    return item, measurements.load_sheet(item)


def statuses(project):
    return worst_first(at for topic in measurements.TOPICS for at in topic.statuses(project))


def on_tab(page, key, tab):
    page.session_state[key] = tab
    assert not page.run().exception
    return page


def click(page, label, key, tab):
    next(button for button in page.button if button.label == label).click()
    return on_tab(page, key, tab)


def said(page):
    boxes = (*page.success, *page.info, *page.warning, *page.error)
    return " ".join(box.value for box in boxes).replace("\\", "").replace("\u2060", "")


def test_stored_sheets_give_readings_and_an_unfinished_one_is_left_out(vessel):
    assert [at.verdict.state for at in statuses(vessel)] == [*["neutral"] * 2, *["good"] * 3]
    item = measurements.add_upload(vessel, "crank", "No 2.csv", CRANK_CSV, shaft.EXAMPLE_NAME)
    assert item.file.read_bytes() == CRANK_CSV
    assert [at.synthetic for at in measurements.crank_readings(vessel)] == [True]
    assert statuses(vessel)[0].verdict.headline == "Unfinished"

    setup = {"positions": "crankpin", "numbered_from": "driving end"}
    sheet = replace(measurements.load_sheet(item), setup=setup)
    measurements.save_sheet(vessel, sheet, item.revision)
    throw = measurements.crank_readings(vessel)[0].throws[0]
    assert (throw.cylinder, throw.vertical_mm, throw.sum_ok) == ("6", 0.09, False)
    assert statuses(vessel)[0].verdict.state == "bad"
    with pytest.raises(Conflict):
        measurements.save_sheet(vessel, sheet, item.revision)


def test_a_reverse_sheet_takes_the_stored_results_once(vessel):
    once = measurements.with_stored_readings(vessel, newest(vessel, "reverse")[1])
    twice = measurements.with_stored_readings(vessel, once)
    readings = {at.reading: at.measured for at in measurements.evaluate(vessel, twice).readings}
    assert len(twice.readings) == len(readings) == 15
    load = measurements.jack_up_readings(vessel)[0].load_kN
    assert readings["Bearing load at Intermediate"] == pytest.approx(load, abs=0.01)


def test_every_tab_opens_on_its_answer(vessel, open_page):
    page = open_page("shaft_measurements", vessel)
    assert "Intermediate carries" in said(page)
    assert "the sums agree" in said(on_tab(page, "sheet", "Crank deflection"))
    assert "Bedplate: sag" in said(on_tab(page, "sheet", "Sighting"))
    assert "The readings determine" in said(on_tab(page, "sheet", "Reverse calculation"))
    offsets.add_example(vessel)
    page = open_page("shaft_fitting", vessel)
    assert "meet every limit" in said(page)
    assert "Intermediate shaft to engine: sag" in said(on_tab(page, "fitting", "Gap and sag"))
    assert "The largest move" in said(on_tab(page, "fitting", "Flange readings"))


@pytest.mark.parametrize("kind", ["jack-up", "crank", "sighting", "strain", "reverse"])
def test_saving_the_form_untouched_changes_no_result(vessel, open_page, kind):
    item, sheet = newest(vessel, kind)
    tab = "sheet", measurements.SHEETS[kind].title
    click(on_tab(open_page("shaft_measurements", vessel), *tab), "Save and evaluate", *tab)
    saved, again = newest(vessel, kind)
    assert saved.revision != item.revision
    before, after = (measurements.evaluate(vessel, at).tables()[0].frame for at in (sheet, again))
    pd.testing.assert_frame_equal(before, after)


def test_an_empty_project_says_what_to_do_and_starts_blank_sheets(project, open_page):
    assert "no shaft line yet" in said(open_page("shaft_fitting", project))
    page = open_page("shaft_measurements", project)
    for tab, form in (
        ("Jack-up", "pressures"),
        ("Crank deflection", "positions of the dial"),
        ("Sighting", "bedplate"),
        ("Reverse calculation", "readings"),
    ):
        assert "No sheet yet" in said(on_tab(page, "sheet", tab))
        assert "Enter the readings" in said(click(page, f"Type in: {form}", "sheet", tab))
    assert newest(project, "crank")[1].setup == {"positions": "dial"}


def test_a_fitted_range_is_tried_at_once_and_stored_on_request(vessel, open_page):
    page = open_page("shaft_measurements", vessel)
    before = said(page)
    page.slider[0].set_range(0.05, 0.38).run()
    assert said(page) != before
    assert "lifting_mm" not in newest(vessel, "jack-up")[1].setup
    click(page, "Save these ranges", "sheet", "Jack-up")
    assert newest(vessel, "jack-up")[1].setup["lifting_mm"] == [0.05, 0.38]
    assert said(click(page, "Find the ranges automatically", "sheet", "Jack-up")) == before


def test_a_reverse_sheet_takes_no_reading_of_another_condition(vessel):
    item, sheet = newest(vessel, "crank")
    hot = shaft.LINES.load(shaft.LINES.require(vessel, sheet.line)).condition_names[-1]
    measurements.save_sheet(
        vessel, replace(sheet, setup=sheet.setup | {"condition": hot}), item.revision
    )
    assert measurements.crank_readings(vessel)[0].condition == hot
    blank, cold = (
        blank_sheets("reverse")[0],
        {"Bearing load", "Bending moment", "Horizontal moment"},
    )
    for setup, taken in (({}, cold), ({"condition": hot}, {"Crank deflection"})):
        filled = measurements.with_stored_readings(
            vessel, replace(blank, setup=setup, line=sheet.line)
        )
        assert set(filled.readings["Quantity"]) == taken


def test_a_sheet_follows_its_line_and_is_out_of_date_only_without_it(vessel, open_page):
    item, before = shaft.LINES.require(vessel, shaft.EXAMPLE_NAME), statuses(vessel)
    assert len(dependents(vessel, item)) == 6
    item = shaft.LINES.save_model(vessel, shaft.LINES.load(item).with_offsets({"Intermediate": 0}))
    assert statuses(vessel)[0].verdict.state == "bad" != before[0].verdict.state
    vessel.delete(item)
    assert {at.verdict.headline for at in statuses(vessel)} == {"Out of date"}
    page = open_page("shaft_measurements", vessel)
    assert "was deleted" in said(page) and "carries" not in said(page)


def test_a_sheet_of_format_1_depends_on_its_line(tmp_path, test_data):
    shutil.unpack_archive(test_data.parent / "stored" / "format_1" / "workspace.zip", tmp_path)
    (old,) = (at for at in Workspace(tmp_path).projects() if measurements.KINDS["crank"].items(at))
    assert [at.verdict.state for at in statuses(old)] == ["neutral", "good", "good", "good"]
    old.delete(shaft.LINES.require(old, newest(old, "crank")[1].line))
    assert {at.verdict.headline for at in statuses(old)} == {"Out of date"}


def test_an_older_failed_sheet_is_not_hidden_and_its_link_opens_it(vessel, open_page):
    sheet = newest(vessel, "crank")[1]
    strict = replace(sheet, name="Strict", setup=sheet.setup | {"sum_check_mm": 0})
    for each in (strict, sheet):
        measurements.add_sheet(vessel, each)
    worst = statuses(vessel)[0]
    assert (worst.item.name, worst.verdict.state) == ("Strict", "bad")
    page = open_page("shaft_measurements", vessel)
    del page.session_state["sheet"]
    page.query_params[worst.item.kind] = "Strict"
    assert worst.verdict.headline in said(page.run())


def test_typed_settings_outlast_a_change_of_tab_and_follow_the_line(vessel, open_page, monkeypatch):
    monkeypatch.setattr("pages.widgets.drafts.browser_id", lambda: "ours")

    def field(kind, label):
        return next(box for box in getattr(page, kind) if box.label.startswith(label))

    page = open_page("shaft_measurements", vessel)
    field("text_input", "Piston diameter").set_value("6,2 cm").run()
    on_tab(on_tab(page, "sheet", "Sighting"), "sheet", "Jack-up")
    assert field("text_input", "Piston diameter").value == "6,2 cm"
    assert "not saved yet" in said(page)
    assert "not saved yet" not in said(click(page, "Save and evaluate", "sheet", "Jack-up"))
    assert newest(vessel, "jack-up")[1].setup["piston_diameter_mm"] == pytest.approx(62)

    other = next(
        name for name in field("selectbox", "Shaft line").options if name != shaft.EXAMPLE_NAME
    )
    assert not field("selectbox", "Shaft line").select(other).run().exception
    assert field("selectbox", "Bearing").value is None
    click(page, "Discard", "sheet", "Jack-up")
    assert field("selectbox", "Bearing").value == "Intermediate"


def test_an_upload_is_read_with_the_care_of_the_command(project, test_data, cli):
    faults = test_data / "faults" / "tables"
    hidden, thousands = faults / "hidden_rows.xlsx", faults / "jack_up_thousands.csv"
    item = measurements.add_upload(project, "jack-up", hidden.name, hidden.read_bytes(), None)
    assert "hidden" in measurements.load_sheet(item).warnings[0]
    assert "'2.076' may mean" in cli("measure", "jack-up", thousands, "--factor", 0.97).err
    with pytest.raises(InputError, match=r"'2\.076' may mean"):
        measurements.add_upload(project, "jack-up", "a.csv", thousands.read_bytes(), None)


@pytest.mark.browser
def test_an_uploaded_crank_sheet_is_queried_corrected_and_kept(browser_app):
    from playwright.sync_api import expect

    page = browser_app.open("shaft_measurements")
    page.get_by_role("tab", name="Crank deflection").click()
    expect(page.get_by_role("button", name="Type in: positions of the dial")).to_be_visible()
    file = {"name": "No 1.csv", "mimeType": "text/csv", "buffer": CRANK_CSV}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("Enter whose position the sheet names")).to_be_visible()
    browser_app.settle()
    page.get_by_role("combobox", name="The positions are those of").click()
    page.get_by_role("option", name="The crankpin").click()
    browser_app.click("Save and evaluate")
    expect(page.get_by_text("The sum check fails at cylinder 1")).to_be_visible()

    page.get_by_label("Sum check [mm]").fill("0,06")
    page.get_by_role("tab", name="Sighting").click()
    expect(page.get_by_role("button", name="Type in: bedplate")).to_be_visible()
    page.get_by_role("tab", name="Crank deflection").click()
    expect(page.get_by_label("Sum check [mm]")).to_have_value("0,06")
    browser_app.click("Save and evaluate")
    expect(page.get_by_text("the sums agree")).to_be_visible()
    browser_app.reload()
    page.get_by_role("tab", name="Crank deflection").click()
    expect(page.get_by_text("+0.090 mm, at cylinder 1")).to_be_visible()
