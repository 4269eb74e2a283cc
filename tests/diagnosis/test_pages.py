import io
import shutil
from dataclasses import replace

import pytest
import soundfile
from playwright.sync_api import expect

from shaftwright.progress import silent
from shaftwright.workspace.areas import diagnosis, diagnosis_sets
from shaftwright.workspace.areas.diagnosis_sets import TRAINING_SETS
from shaftwright.workspace.provenance import changes


@pytest.mark.parametrize("name", ["diagnosis", "diagnosis_methods"])
def test_an_empty_project_says_what_to_do(open_page, project, name):
    assert "simulate some" in open_page(name, project).info[0].value


def test_the_example_opens_on_its_verdict(open_page, example):
    project = example
    page = open_page("diagnosis", project)
    assert "**Outer race.**" in page.warning[0].value
    assert "Confusion matrix" not in {each.value for each in page.subheader}
    assert diagnosis.DIAGNOSED.statuses(project)[0].item.synthetic
    tested = diagnosis.EVALUATIONS.load(
        diagnosis.EVALUATIONS.items(project)[0]
    ).evaluation.outcomes[0]
    opened = diagnosis_sets.load_specimens(TRAINING_SETS.items(project)[0], tested.file)
    assert [each.label for each in opened] == [tested.truth]

    for model in diagnosis.MODELS.items(project):
        project.delete(model)
    page = open_page("diagnosis", project)
    assert "Out of date" in page.warning[0].value and "deleted" in page.warning[0].value
    assert list(page.dataframe[0].value["Best guess"]) == ["outer race"]


def test_a_typed_rate_goes_only_to_files_that_state_none(project, manifest):
    wav, column = next(manifest.parent.rglob("*.wav")), "\n".join(["0.1", "-0.3", "0.2"] * 99)
    uploads = [("a.wav", io.BytesIO(wav.read_bytes())), ("b.txt", io.BytesIO(column.encode()))]
    item = diagnosis_sets.store_uploads(project, TRAINING_SETS, "Set", uploads, rate_hz=9_000)
    assert [each.rate_hz for each in diagnosis_sets.load_specimens(item)] == [8_000, 9_000]


def test_loose_files_are_labelled_in_the_table(open_page, project, manifest):
    files = sorted(manifest.parent.rglob("*.wav"))
    with files[0].open("rb") as first, files[-1].open("rb") as last:
        item = diagnosis_sets.store_uploads(project, TRAINING_SETS, "Loose", [("a.wav", first)])
        item = diagnosis_sets.store_uploads(project, TRAINING_SETS, "", [("b.wav", last)], item)
    assert "2 of 2 recordings need a label" in open_page("diagnosis", project).warning[0].value
    entries = [replace(each, label=each.file[0]) for each in diagnosis_sets.entries_of_set(item)]
    diagnosis_sets.save_entries(project, TRAINING_SETS, item, entries)
    diagnosis.train(project, silent, data_set="Loose")
    assert any("untested" in each.value for each in open_page("diagnosis", project).warning)


def test_a_network_is_compared_and_inspected(open_page, project, bearings):
    diagnosis_sets.store_specimens(
        project, TRAINING_SETS, "Rig", [b.cut(0, 1_024) for b in bearings]
    )
    training = {"preset": "paper", "image_size": 16, "epochs": 2}
    model = diagnosis.train(project, silent, data_set="Rig", method="mmfcnn", training=training)
    plan = {"methods": ["cnn1d"], "split": "windows", "repeats": 2, "folds": None}
    diagnosis.compare(project, silent, data_set="Rig", training=training, **plan)

    seen = diagnosis.load_inspection(diagnosis.INSPECTIONS.items(project)[0])
    assert seen.embeddings.shape == (9, 36, 2)
    assert seen.grey_images.shape == (3, 1, 16, 16)
    page = open_page("diagnosis_methods", project)
    table = page.dataframe[0].value[["Method", "Repeats", "Split"]].to_numpy().tolist()
    assert table == [["CNN1D", 2, "Windows (optimistic)"], ["MMFCNN", 1, "Groups"]]
    page.session_state["diagnosis methods view"] = "Inside a network"
    page.run()
    assert {"Sensor weights", "t-SNE, layer by layer"} <= {each.value for each in page.subheader}

    parts = diagnosis.parts_of(project, model)
    assert {kind: each.name for kind, each in parts.items()} == dict.fromkeys(
        (diagnosis.EVALUATIONS.key, diagnosis.INSPECTIONS.key), "Rig, MMFCNN"
    )
    entries = diagnosis_sets.entries_of_set(source := TRAINING_SETS.require(project, "Rig"))
    with_speeds = [replace(each, speed_rpm=1_500.0) for each in entries]
    source = diagnosis_sets.save_entries(project, TRAINING_SETS, source, with_speeds)
    assert not any(changes(project, each) for each in project.items()), "networks use no speed"
    diagnosis_sets.save_entries(project, TRAINING_SETS, source, entries[1:])
    assert all(changes(project, each) for each in (model, *parts.values()))
    page = open_page("diagnosis_methods", project)
    assert "Out of date" in page.warning[0].value
    assert "Accuracy [%]" not in page.dataframe[0].value


@pytest.mark.parametrize(("label", "value"), [("Repeats", 0), ("Folds of groups to test", -1)])
def test_no_comparison_starts_after_a_refused_number(open_page, project, bearings, label, value):
    diagnosis_sets.store_specimens(project, TRAINING_SETS, "Rig", bearings[:2])
    page = open_page("diagnosis_methods", project)
    next(each for each in page.number_input if each.label == label).set_value(value)
    next(each for each in page.button if each.label == "Compare").click().run()
    assert "at least one fold" in page.error[0].value and not project.jobs()


@pytest.mark.browser
def test_from_upload_to_confusion_matrix_to_a_new_diagnosis(
    browser_app, manifest, record, tmp_path
):
    page = browser_app.open("diagnosis")
    packed = shutil.make_archive(tmp_path / "rig", "zip", manifest.parent)
    page.locator("input[type=file]").set_input_files(packed)
    rate = page.get_by_label("Sampling rate [Hz]")
    rate.fill("48,000")
    rate.press("Enter")
    browser_app.click("Create the set")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("48,000")
    assert not TRAINING_SETS.items(browser_app.project)
    rate.fill("48 kHz")
    rate.press("Enter")
    browser_app.click("Create the set")
    expect(page.get_by_text("9 recordings, 3 classes, 3 groups")).to_be_visible()
    browser_app.click("Train and test")
    expect(page.get_by_text("9 of 9 recordings")).to_be_visible()

    browser_app.settle()
    page.locator("[data-testid=stVegaLiteChart]").get_by_text("3 · 100 %").nth(1).click()
    expect(page.get_by_text("inner race diagnosed as inner race: 3")).to_be_visible()
    expect(page.get_by_test_id("stPlotlyChart").first).to_be_visible()

    today = record("outer race", 1_450, seed=77)
    soundfile.write(tmp_path / "today.wav", today.samples.T, 8_000, subtype="FLOAT")
    page.get_by_role("tab", name="Diagnosis", exact=True).click()
    expect(page.get_by_text("New recordings or a zip")).to_be_visible()
    page.locator("input[type=file]").first.set_input_files(tmp_path / "today.wav")
    rate.fill("-5")
    rate.press("Enter")
    page.get_by_role("button", name="Diagnose", exact=True).click()
    expect(page.get_by_text("Hz is no sampling rate")).to_be_visible()
    assert not diagnosis_sets.SETS_TO_DIAGNOSE.items(browser_app.project)
    rate.fill("")
    rate.press("Enter")
    browser_app.settle()
    page.get_by_role("button", name="Diagnose", exact=True).click()
    expect(page.get_by_text("today.wav: 'outer race', with")).to_be_visible()
    expect(page.get_by_text("Which sensors and bands decided")).to_be_visible()
