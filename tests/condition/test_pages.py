import io
import zipfile

import pytest
from playwright.sync_api import expect

from pages.widgets import health_results
from shaftwright.diagnosis.batch import Diagnoses
from shaftwright.diagnosis.findings import Diagnosis
from shaftwright.errors import InputError
from shaftwright.files.archive import pack
from shaftwright.forecasting.trend.example import write_example
from shaftwright.progress import silent
from shaftwright.results import ResultTable
from shaftwright.workspace.areas import defects, diagnosis, signals, survey, trend_uploads, trends
from shaftwright.workspace.provenance import changes, dependents
from shaftwright.workspace.store import Workspace


@pytest.fixture
def example(project):
    signals.add_example(project)
    trends.add_example(project)
    defects.add_example(project)
    return project


def box(page, label):
    return next(each for each in page.text_input if each.label == label)


def press(page, label):
    next(each for each in page.button if each.label == label).click().run()
    assert not page.exception


def newest(project, kind=trends.TRENDS):
    return kind.items(project)[0]


def headlines(report):
    return [verdict.headline for verdict in report.sections[0].blocks]


def uploaded(project, name, text):
    return trend_uploads.store_upload(project, [(name, io.BytesIO(text.encode()))]).name


def test_an_empty_project(project, open_page):
    assert "no trend yet" in open_page("health_trend", project).info[0].value
    assert not open_page("bearing_defects", project).error
    assert survey.report(project) is None


def test_the_trend_page_keeps_the_limit_and_replays(example, open_page):
    page = open_page("health_trend", example)
    assert "to the limit" in page.warning[0].value
    box(page, "Limit [g]").set_value("0,3").run()
    assert trends.TRENDED.statuses(example)[0].verdict.headline == "Limit reached"
    page.slider[0].set_value(40).run()
    assert "No trend yet" in page.success[0].value
    box(page, "Limit [g]").set_value("-1").run()
    assert "no limit" in page.error[0].value
    page.selectbox(key=f"trend {newest(example).revision} name").select("Peak").run()
    item = newest(example)
    assert (trends.load_trend(item).subject.limit, trends.TRENDS.load(item).limits["RMS"]) == (
        None,
        0.3,
    )


def test_a_reading_from_a_stored_recording_depends_on_it(example, open_page):
    page = open_page("health_trend", example)
    box(page, "Taken at [h]").set_value("4400")
    press(page, "Add the reading")
    added = trends.load_history(newest(example))
    assert added.hours[-1] == 4_400
    worn = signals.RECORDINGS.require(example, signals.WORN_EXAMPLE)
    assert newest(example) in dependents(example, worn)
    worn = signals.correct(example, worn, channels={"Free end": signals.ChannelCorrection(scale=2)})
    assert not changes(example, trends.save_settings(example, newest(example), least_rise=0.3))
    signals.correct(example, worn, channels={"Drive end": signals.ChannelCorrection(scale=2)})
    page = open_page("health_trend", example)
    assert "Out of date" in page.warning[0].value and not page.metric
    assert "Health trend: Drive-end bearing. Out of date" in headlines(survey.report(example))
    stale = newest(example)
    press(page, "Keep the readings as they are")
    assert not changes(example, newest(example))
    assert len(trends.load_history(newest(example))) == len(added)
    sources = trends.TRENDS.load(stale).sources
    without = trends.save_history(example, added.rows(slice(-1)), newest(example), sources=sources)
    assert not changes(example, without)


def test_the_defects_page_checks_by_geometry(example, open_page):
    example.delete(newest(example, defects.CHECKS))
    page = open_page("bearing_defects", example)
    page.radio[0].set_value("Geometry").run()
    press(page, "Check the bearing")
    assert "Elements" in page.error[0].value
    for each, typed in zip(page.text_input[-4:], ("11", "12,0", "6.5 cm", "0"), strict=True):
        each.set_value(typed)
    press(page, "Check the bearing")
    assert "Outer race defect" in page.error[0].value


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_check_of_a_changed_recording_shows_nowhere_as_current(example, open_page, is_deleted):
    worn = signals.RECORDINGS.require(example, signals.WORN_EXAMPLE)
    example.delete(worn) if is_deleted else signals.correct(example, worn, rate_hz=24_000)
    assert [at.verdict.headline for at in defects.CHECKED.statuses(example)] == [
        "Out of date",
        "No defect named",
    ]
    report = survey.report(example)
    assert "Defect check: Bearing, worn, Drive end. Out of date" in headlines(report)
    assert len(report.out_of_date) == 1
    assert not any("worn" in section.heading for section in report.sections)
    page = open_page("bearing_defects", example)
    page.query_params["defect check"] = "Bearing, worn, Drive end"
    assert "Out of date" in page.run().warning[-1].value and not page.error


def test_a_link_opens_the_older_check(example, open_page):
    page = open_page("bearing_defects", example)
    page.query_params["defect check"] = "Bearing, new, Drive end"
    assert "No defect named" in page.run().success[0].value
    assert (
        "Outer race"
        in page.selectbox("pick recording").select("Bearing, worn").run().error[0].value
    )


def test_results_of_format_1_follow_their_recordings(test_data, tmp_path):
    zipfile.ZipFile(test_data.parent / "stored/format_1/workspace.zip").extractall(tmp_path)
    workspace = Workspace(next(tmp_path.rglob("workspace.sqlite")).parent)
    project = next(each for each in workspace.projects() if defects.CHECKS.items(each))

    def outdated():
        return [item.name for item in survey.results(project) if changes(project, item)]

    assert len(survey.results(project)) >= 3 and outdated() == []
    signals.correct(project, signals.RECORDINGS.require(project, "Bearing, worn"), rate_hz=6_000)
    assert outdated() == ["Bearing, worn, Drive end"]


def test_an_upload_extends_a_trend_and_reaches_no_other_file(project, tmp_path):
    for hours, extend in ((1, False), (3, True)):
        upload = uploaded(project, "log.csv", f"Time [h],RMS [g]\n{hours},1\n{hours + 1},\n")
        trend_uploads.read_upload(project, silent, upload=upload, name="Pump", extend=extend)
    assert list(trends.load_trend(newest(project)).subject.hours) == [1, 3]
    outside = write_example(tmp_path / "run", 1).with_name("synthetic_001.tdms")
    upload = uploaded(project, "manifest.csv", f"file,time [h]\n{outside},1\n")
    with pytest.raises(InputError, match="not among the files"):
        trend_uploads.read_upload(project, silent, upload=upload, name="Other")


def test_an_unreadable_upload_is_not_kept(project):
    upload = uploaded(project, "log.csv", "a,b\n1,2\n")
    with pytest.raises(InputError, match="no column gives the time"):
        trend_uploads.read_upload(project, silent, upload=upload, name="Pump")
    assert project.items() == []
    with pytest.raises(InputError, match="upload them again"):
        trend_uploads.read_upload(project, silent, upload=upload, name="Pump")


def test_the_survey_covers_every_bearing_worst_first(example):
    history = trends.load_history(newest(example))
    trends.save_history(example, history, limits={"RMS": 0.1})
    trends.save_history(example, history.rows(slice(30)))
    trends.save_history(example, history, indicator="Missing")
    found = Diagnosis("a.wav", "burned", 0.9, True, {"burned": 0.9})
    diagnosis.DIAGNOSES.save(example, "Today", Diagnoses([found], "Bench"))
    report = survey.report(example)
    states = [verdict.state for verdict in report.sections[0].blocks]
    assert report.synthetic and states == 2 * ["bad"] + 3 * ["caution"] + 2 * ["good"]
    assert headlines(report)[0] == "Health trend: Drive-end bearing (2). Limit reached"
    assert "Health trend: Drive-end bearing (4). Cannot be judged" in headlines(report)


@pytest.mark.parametrize("name", ["health_trend", "bearing_defects"])
def test_a_pages_survey_holds_what_the_page_shows(example, open_page, monkeypatch, name):
    builds = []
    monkeypatch.setattr(health_results, "report_downloads", lambda build, _: builds.append(build))
    trends.save_history(example, trends.load_history(newest(example)), limits={"RMS": 0.1})
    page = open_page(name, example)
    if name == "health_trend":
        page.selectbox("pick health trend").select(trends.EXAMPLE_TREND).run()
        page.slider[0].set_value(40).run()
    else:
        page.selectbox("pick recording").select(signals.HEALTHY_EXAMPLE).run()
    summary, section, _ = builds[-1]().sections
    (verdict,) = summary.blocks
    assert verdict.detail in page.success[0].value.replace("\\", "").replace("\u2060", "")
    table = next(block.frame for block in section.blocks if isinstance(block, ResultTable))
    assert any(table.equals(each.value) for each in page.dataframe)
    page.multiselect[0].select("Defect check: Bearing, worn, Drive end").run()
    assert "Outer race defect" in headlines(builds[-1]())[0]


@pytest.mark.browser
def test_from_uploaded_recordings_to_the_time_left(browser_app, tmp_path):
    folder = write_example(tmp_path / "run", 90).parent
    archive = tmp_path / "Pump.zip"
    pack(folder, [path.name for path in folder.iterdir()], archive)
    page = browser_app.open("health_trend")
    page.locator("input[type=file]").set_input_files(archive)
    expect(page.get_by_text("Pump.zip")).to_be_visible()
    browser_app.settle()
    browser_app.click("Start a new trend")
    expect(page.get_by_text("Wear is growing")).to_be_visible()
    page.get_by_role("textbox", name="Limit").fill("0,5")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Measure again within", exact=True)).to_be_visible()
    browser_app.reload()
    expect(page.get_by_text("against a limit of 0.5 g")).to_be_visible()


@pytest.mark.browser
def test_dates_in_doubt_get_a_choice_before_anything_is_stored(browser_app, test_data):
    page = browser_app.open("health_trend")
    page.locator("input[type=file]").set_input_files(
        test_data / "faults/tables/trend_year_first.csv"
    )
    expect(page.get_by_text("trend_year_first.csv")).to_be_visible()
    browser_app.settle()
    browser_app.click("Start a new trend")
    page.get_by_text("Year first: 20 January 2026").click()
    assert browser_app.project.items() == []
    browser_app.click("Start a new trend")
    expect(page.get_by_text("Wear is growing")).to_be_visible()
