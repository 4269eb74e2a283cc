import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

from shaftwright.mechanics.line import example_line, example_text
from shaftwright.mechanics.line.tables import line_tables
from shaftwright.workspace import drafts
from shaftwright.workspace.areas import shaft
from tests import driving


@pytest.fixture(autouse=True)
def one_browser(monkeypatch):
    """AppTest has no cookie, so each of its pages would count as another browser."""
    for module in ("drafts", "toml_editor"):
        monkeypatch.setattr(f"pages.widgets.{module}.browser_id", lambda: "ours")


def stored(project):
    return shaft.LINES.load(shaft.LINES.get(project, shaft.EXAMPLE_NAME))


def states(project):
    return [at.verdict.state for at in shaft.TOPICS[0].statuses(project)]


def press(page, label):
    next(button for button in page.button if button.label == label).click().run()
    assert not page.exception


def test_an_empty_project_starts_from_an_example(project, open_page):
    page = open_page("shaft_line", project)
    assert states(project) == []
    page.button(key="start from 6s60mc").click().run()
    assert "checks pass" in page.success[0].value
    assert states(project) == ["good"]
    page.button(key="start from 6s60mc").click().run()
    assert len(shaft.LINES.items(project)) == 2


def test_sliders_change_the_result_and_are_saved_only_on_request(project, open_page):
    shaft.add_example(project)
    page = open_page("shaft_line", project)
    next(at for at in page.slider if "Main 8" in at.label).set_value(-2.0).run()
    assert "fail" in page.error[0].value
    assert stored(project) == example_line()
    press(page, "Save these offsets")
    offsets = [bearing.offset_mm for bearing in stored(project).main_bearings]
    assert [offsets[0], offsets[1], offsets[-1]] == approx([-4, -4 + 2 * 900 / 7308, -2])
    assert "# from No. 1" in shaft.LINES.text(shaft.LINES.items(project)[0])
    assert states(project) == ["bad", "good"]


def test_the_report_holds_the_figures_of_the_selected_line_with_its_trial(
    project, open_page, monkeypatch
):
    builders = []
    monkeypatch.setattr(
        "pages.widgets.shaft_results.report_downloads", lambda build, _: builders.append(build)
    )
    shaft.add_example(project)
    page = open_page("shaft_line", project)
    page.selectbox(key="pick shaft_line").set_value("Conventional geared line").run()
    next(at for at in page.slider if "Aft line" in at.label).set_value(0.5).run()
    report = builders[-1]()
    verdict, *_, loads, _ = report.sections[0].blocks
    assert report.subject == "Conventional geared line"
    assert any("trial offsets" in at for at in report.inputs)
    assert verdict.headline in page.success[0].value
    assert_frame_equal(loads.frame, page.dataframe[0].value)


def test_every_view_opens(project, open_page):
    shaft.add_example(project)
    page = open_page("shaft_line", project)
    for view, column in {
        "Checks": "Source",
        "Bearings": "State",
        "Curves": "Stress [MPa]",
        "Pressure": "Pressure [MPa]",
        "Engine": "Deflection",
        "Influence numbers": "Main 8 [kN/mm]",
    }.items():
        page.segmented_control[0].set_value(view).run()
        assert not page.exception and column in page.dataframe[0].value


def test_a_faulty_text_is_explained_and_cannot_be_saved(project, open_page):
    shaft.add_example(project)
    page, text = open_page("shaft_line", project), example_text("6s60mc")
    page.text_area[0].set_value(text.replace("x_mm = 8300\noffset", "x_mm = 83000\noffset")).run()
    assert "beyond the shaft" in page.error[0].value
    assert "Save the file" not in [button.label for button in page.button]
    page.text_area[0].set_value(text.replace("17900", "18000")).run()
    press(page, "Save the file")
    assert stored(project).loads[0].mass_kg == 18000


def keep_edited_cell(project, title, row, column, text):
    """As the page does when a cell is typed into, which AppTest cannot."""
    table = line_tables(stored(project))[title]
    before = {"columns": list(table), "rows": table.to_numpy().tolist()}
    table.loc[row, column] = text
    draft = drafts.Draft(project, shaft.LINES.get(project, shaft.EXAMPLE_NAME), "ours")
    draft.keep(title, before, {**before, "rows": table.to_numpy().tolist()})


def test_a_line_of_ones_own_starts_unmarked_and_solved(project, open_page):
    page = open_page("shaft_line", project)
    page.button(key="start from simple").click().run()
    assert "checks pass" in page.success[0].value
    assert not shaft.LINES.items(project)[0].synthetic


def test_unsaved_text_outlives_the_page_even_if_faulty_until_it_is_discarded(project, open_page):
    shaft.add_example(project)
    half_typed = example_text("6s60mc") + "[[bearing"
    open_page("shaft_line", project).text_area[0].set_value(half_typed).run()
    page = open_page("shaft_line", project)
    assert page.text_area[0].value == half_typed
    press(page, "Discard")
    assert page.text_area[0].value == example_text("6s60mc")
    assert project.items(drafts.KIND) == []


def test_table_edits_outlive_a_save_from_the_sliders_and_do_not_undo_it(project, open_page):
    shaft.add_example(project)
    keep_edited_cell(project, "Loads", 0, "Mass [kg]", "18000")
    page = open_page("shaft_line", project)
    next(at for at in page.slider if "Intermediate" in at.label).set_value(0.1).run()
    press(page, "Save these offsets")
    assert not page.warning and stored(project).loads[0].mass_kg == 17900
    press(page, "Save the tables")
    assert stored(project).loads[0].mass_kg == 18000
    assert stored(project).bearing("Intermediate").offset_mm == approx(-0.4)


def test_edits_that_would_undo_a_later_save_say_so(project, open_page):
    shaft.add_example(project)
    keep_edited_cell(project, "Bearings", 1, "Stiffness [kN/mm]", "900")
    shaft.LINES.save_model(project, example_line().with_offsets({"Intermediate": -0.4}))
    assert (
        "Bearings:** other values were saved" in open_page("shaft_line", project).warning[0].value
    )


def test_a_save_that_another_tab_overtook_is_refused_and_keeps_the_edits(project, open_page):
    shaft.add_example(project)
    keep_edited_cell(project, "Loads", 0, "Mass [kg]", "18000")
    page = open_page("shaft_line", project)
    shaft.LINES.save_model(project, example_line().with_offsets({"Intermediate": -0.4}))
    press(page, "Save the tables")
    assert stored(project).loads[0].mass_kg == 17900
    press(page, "Load the newer version")
    press(page, "Save the tables")
    assert stored(project).loads[0].mass_kg == 18000
    assert stored(project).bearing("Intermediate").offset_mm == -0.4


@pytest.mark.browser
def test_a_typed_decimal_comma_survives_a_reload_stays_private_and_is_saved(browser, browser_app):
    shaft.add_example(browser_app.project)
    page = browser_app.open("shaft_line")
    page.get_by_role("tab", name="Edit in tables").click()
    grid = page.locator('[data-testid="stDataFrame"]:visible').first
    grid.scroll_into_view_if_needed()
    browser_app.settle()
    grid.click(position={"x": 70, "y": 52})
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.wait_for_timeout(300)
        page.keyboard.press(key)
    page.locator(".gdg-input").fill("1200,5")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Save the tables").wait_for()
    browser_app.reload()
    page.get_by_text("Unsaved edits: Segments").wait_for()
    other = driving.Tab(browser, browser_app.url, browser_app.project)
    other.open("shaft_line").get_by_role("tab", name="Edit in tables").wait_for()
    assert other.page.get_by_text("Unsaved edits").count() == 0
    other.page.close()
    assert stored(browser_app.project) == example_line()
    page.get_by_role("tab", name="Edit in tables").click()
    browser_app.click("Save the tables")
    page.get_by_role("button", name="Save the tables").wait_for(state="detached")
    assert stored(browser_app.project).segments[0].length_mm == 1200.5
    assert browser_app.project.items(drafts.KIND) == []
