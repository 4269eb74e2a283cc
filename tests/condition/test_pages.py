import io

import pytest
from playwright.sync_api import expect

from shaftwright.errors import InputError
from shaftwright.forecasting.trend.example import write_example
from shaftwright.progress import silent
from shaftwright.workspace.areas import diagnosis, health, signals


@pytest.fixture
def example(project):
    signals.add_example(project)
    health.add_example(project)
    return project


def box(page, label):
    return next(each for each in page.text_input if each.label.replace("\\", "") == label)


def press(page, label):
    next(each for each in page.button if each.label == label).click().run()
    assert not page.exception


def uploaded(project, name, text):
    return health.store_upload(project, [(name, io.BytesIO(text.encode()))]).name


def test_an_empty_project(project, open_page):
    assert "no trend yet" in open_page("health_trend", project).info[0].value
    assert not open_page("bearing_defects", project).error
    assert (health.status(project), health.report(project)) == (None, None)


def test_the_trend_page_keeps_the_limit_and_replays(example, open_page):
    page = open_page("health_trend", example)
    assert "to the limit" in page.warning[0].value
    box(page, "Limit [g]").set_value("0,3").run()
    assert health.status(example).headline == "Limit reached"
    page.slider[0].set_value(40).run()
    assert "No trend yet" in page.success[0].value
    box(page, "Limit [g]").set_value("-1").run()
    assert "no limit" in page.error[0].value
    page.selectbox(key=f"trend {example.latest(health.TREND).revision} name").select("Peak").run()
    item = example.latest(health.TREND)
    assert (health.load_trend(item).limit, health.limit_of(item, "RMS")) == (None, 0.3)


def test_a_recording_joins_the_trend(example, open_page):
    page = open_page("health_trend", example)
    box(page, "Taken at [h]").set_value("4400")
    press(page, "Add the reading")
    assert health.load_history(example.latest(health.TREND)).hours[-1] == 4_400


def test_the_defects_page_checks_by_geometry(example, open_page):
    example.delete(example.latest(health.CHECK))
    page = open_page("bearing_defects", example)
    page.radio[0].set_value("Geometry").run()
    press(page, "Check the bearing")
    assert "Elements" in page.error[0].value
    for each, typed in zip(page.text_input[-4:], ("11", "12,0", "6.5 cm", "0"), strict=True):
        each.set_value(typed)
    press(page, "Check the bearing")
    assert "Outer race defect" in page.error[0].value
    recording = example.require(signals.RECORDING, signals.WORN_EXAMPLE)
    corrected = signals.correct(example, recording, rate_hz=24_000)
    assert health.check_of(example, recording, "Drive end")
    assert not health.check_of(example, corrected, "Drive end")


def test_an_upload_extends_a_trend_and_reaches_no_other_file(project, tmp_path):
    for hours, extend in ((1, False), (3, True)):
        upload = uploaded(project, "log.csv", f"Time [h],RMS [g]\n{hours},1\n{hours + 1},\n")
        health.read_upload(project, silent, upload=upload, name="Pump", extend=extend)
    assert list(health.load_trend(project.latest(health.TREND)).history.hours) == [1, 3]
    outside = write_example(tmp_path / "run", 1).with_name("synthetic_001.tdms")
    upload = uploaded(project, "manifest.csv", f"file,time [h]\n{outside},1\n")
    with pytest.raises(InputError, match="not among the files"):
        health.read_upload(project, silent, upload=upload, name="Other")


def test_an_unreadable_upload_is_not_kept(project):
    upload = uploaded(project, "log.csv", "a,b\n1,2\n")
    with pytest.raises(InputError, match="no column gives the time"):
        health.read_upload(project, silent, upload=upload, name="Pump")
    assert project.items() == []
    with pytest.raises(InputError, match="upload them again"):
        health.read_upload(project, silent, upload=upload, name="Pump")


def test_the_survey_joins_trend_defects_and_the_last_diagnosis(example):
    found = {"file": "a.wav", "label": "burned", "confidence": 0.9, "unfamiliar": True}
    data = {"model": "Bench", "diagnoses": [found | {"probabilities": {"burned": 0.9}}]}
    example.save(diagnosis.VERDICTS, "Today", data)
    report = health.report(example)
    trend, defects, diagnosed = (verdict.text for verdict in report.sections[0].blocks)
    assert report.synthetic and "to the limit" in trend and "outer race" in defects
    assert "unfamiliar in 1 of 1" in diagnosed


@pytest.mark.browser
def test_from_uploaded_recordings_to_the_time_left(browser_app, tmp_path):
    folder = write_example(tmp_path / "run", 90).parent
    archive = tmp_path / "Pump.zip"
    health.pack(folder, [path.name for path in folder.iterdir()], archive)
    page = browser_app.open("health_trend")
    page.locator("input[type=file]").set_input_files(archive)
    expect(page.get_by_text("Pump.zip")).to_be_visible()
    browser_app.settle()
    browser_app.click("Start a new trend")
    expect(page.get_by_text("Wear is growing")).to_be_visible()
    page.get_by_role("textbox", name="Limit").fill("0,5")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Most likely")).to_be_visible()
    browser_app.reload()
    expect(page.get_by_text("against a limit of 0.5 g")).to_be_visible()
