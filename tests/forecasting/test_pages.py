import re
import zipfile

import pytest
from playwright.sync_api import expect

from shaftwright.charts.forecasts import horizon_chart
from shaftwright.files.recordings import write_recording
from shaftwright.forecasting.methods import Training
from shaftwright.learning import swarm
from shaftwright.progress import silent
from shaftwright.workspace.areas import forecasts, signals
from shaftwright.workspace.areas.forecasts import MODELS, TESTS
from shaftwright.workspace.project import Project
from shaftwright.workspace.provenance import changes
from shaftwright.workspace.store import Workspace
from shaftwright.workspace.upgrade import record_inputs

WORN = "Worn *port* <b>"


@pytest.fixture
def stored(project, recording_of, worn):
    signals.save_recording(project, "Louder", recording_of(3 * worn[0, :3_000]), synthetic=True)
    signals.save_recording(project, WORN, recording_of(worn[0, :3_000]), synthetic=True)
    forecasts.train(project, silent, recording=WORN, training={"horizon": 32})
    return project


def at_tab(page, key, tab):
    page.session_state[key] = tab
    page.run()
    assert not page.exception
    return page


@pytest.mark.parametrize("name", ["forecast", "forecast_methods"])
def test_an_empty_project_is_asked_for_a_recording(open_page, project, name):
    assert any("no recording yet" in one.value for one in open_page(name, project).caption)


def test_the_forecast_page_shows_each_view(open_page, stored):
    page = open_page("forecast", stored)
    assert "The next 32 samples (2.667 ms)" in (page.success or page.warning)[0].value.replace(
        "\\", ""
    )
    errors = next(one.value for one in page.dataframe if "MSE" in one.value)
    assert errors["Forecast"].tolist() == ["Auto", "Mean", "Last value", "Last cycle"]
    assert errors["MSE"].idxmin() == 0
    assert len(at_tab(page, "forecast view", "Rolling test").get("plotly_chart")) == 2
    assert at_tab(page, "forecast view", "Change alarm").success[-1].value.startswith("**No change")
    assert "Member" in at_tab(page, "forecast view", "Model").dataframe[-1].value


def test_a_new_recording_is_judged_by_a_stored_model_without_training(open_page, stored):
    page = open_page("forecast", stored)
    page.selectbox(key="pick recording").select("Louder").run()
    assert "no forecast yet" in page.info[0].value
    assert page.warning[0].value.startswith("**Changed")


def test_the_error_by_horizon_ends_at_the_tables_figure(stored):
    result = TESTS.load(TESTS.items(stored)[0]).outcome.evaluation
    line = horizon_chart({"Auto": result.mse_by_step}).data[0]
    assert (line.y[0], line.y[-1]) == pytest.approx((result.mse_by_step[0], result.score.mse))


def test_the_comparison_shows_the_swarm_the_routers_and_other_states(
    open_page, stored, tiny, monkeypatch
):
    monkeypatch.setattr(swarm, "cpu_count", lambda: 1)
    settings = tiny | {"particles": 2, "iterations": 1, "trial_epochs": 1, "widest": 16}
    training = {"method": "pso-informer", "horizon": 32, "settings": settings}
    forecasts.train(stored, silent, recording=WORN, training=training)
    assert forecasts.SWARMS.items(stored) == []
    forecasts.apply(stored, silent, model=f"Auto, {WORN}, Sensor 1", recordings=["Louder"])

    page, key = open_page("forecast_methods", stored), "forecast methods view"
    assert page.dataframe[-1].value["Method"].tolist() == ["Auto", "PSO-Informer"]
    assert any("5,000 steps: PSO" in caption.value for caption in page.caption)
    assert len(at_tab(page, key, "Error by horizon").get("plotly_chart")) == 1
    assert len(at_tab(page, key, "Swarm").dataframe[-1].value) == 2
    assert "Sparse head 3" in at_tab(page, key, "Routers").get("plotly_chart")[0].proto.spec
    states = at_tab(page, key, "Other states").dataframe[-1].value.set_index("Recording")
    assert states["MSE"]["Louder"] == pytest.approx(9 * states["MSE"][WORN], rel=0.05)


def test_training_again_keeps_the_first_model_and_the_best_leads(open_page, stored):
    page = open_page("forecast", stored)
    forecasts.train(
        stored, silent, recording=WORN, training={"horizon": 32, "method": "neighbours"}
    )
    forecasts.train(stored, silent, recording="Louder", training={"horizon": 8})
    assert len(MODELS.items(stored)) == 3
    shown = {status.item.name for status in forecasts.TOPICS[0].statuses(stored)}
    assert shown == {f"Auto, {WORN}, Sensor 1", "Auto, Louder, Sensor 1"}
    for each in (page.run(), open_page("forecast", stored)):
        assert each.selectbox("pick result").value == f"Auto, {WORN}, Sensor 1"


def correct(project, name, channel, /, **correction):
    item, corrections = signals.RECORDINGS.require(project, name), signals.ChannelCorrection
    return signals.correct(project, item, channels={channel: corrections(**correction)})


def outdated(project):
    items = [*MODELS.items(project), *TESTS.items(project)]
    return [item.name for item in items if changes(project, item)]


def test_only_a_change_of_its_own_channels_outdates_a_forecast(project, recording_of, worn):
    signals.save_recording(project, "Rig", recording_of(*worn[:, :1_000], worn[0, 1_000:2_000]))
    training = {"method": "ridge", "horizon": 8, "further_channels": ["Sensor 2"]}
    forecasts.train(project, silent, recording="Rig", training=training)
    for channel, correction, count in [
        ("Sensor 1", {"name": "Sensor 1", "unit": "g"}, 0),
        ("Sensor 3", {"unit": "m/s²"}, 0),
        ("Sensor 2", {"scale": 2}, 2),
        ("Sensor 1", {"unit": "m/s²"}, 2),
    ]:
        correct(project, "Rig", channel, **correction)
        assert len(outdated(project)) == count


def test_a_model_of_a_corrected_recording_is_out_of_date_and_judges_nothing(open_page, stored):
    correct(stored, WORN, "Sensor 1", scale=10)
    assert forecasts.TOPICS[0].statuses(stored)[0].verdict.headline == "Out of date"
    page = open_page("forecast", stored)
    for recording in (WORN, "Louder"):
        page.selectbox(key="pick recording").select(recording).run()
        assert [one.value[:13] for one in page.warning] == ["**Out of date"]
        assert not page.get("plotly_chart")
    forecasts.train(stored, silent, recording=WORN, training={"horizon": 32})
    assert forecasts.TOPICS[0].statuses(stored)[0].verdict.headline != "Out of date"


def test_a_model_outlives_its_recording(open_page, stored):
    stored.delete(signals.RECORDINGS.require(stored, WORN))
    assert [one.value[:9] for one in open_page("forecast", stored).warning] == [
        "**Out of ",
        "**Changed",
    ]


def test_forecasts_of_format_1_follow_their_channels(test_data, tmp_path):
    zipfile.ZipFile(test_data.parent / "stored/format_1/workspace.zip").extractall(tmp_path)
    workspace = Workspace(next(tmp_path.rglob("workspace.sqlite")).parent)
    project = next(each for each in workspace.projects() if MODELS.items(each))
    correct(project, "Bearing, new", "Free end", scale=2)
    assert len(TESTS.items(project)) == 3 and outdated(project) == []
    correct(project, "Bearing, new", "Drive end", scale=2)
    assert outdated(project) == 2 * ["Ridge, Bearing, new, Drive end"]


@pytest.mark.parametrize(("scale", "count"), [(1, 0), (2, 2)])
def test_a_correction_made_in_format_1_counts_by_what_it_changed(stored, scale, count):
    recording = signals.RECORDINGS.require(stored, WORN)
    (model,), (test,) = MODELS.items(stored), TESTS.items(stored)
    stored.save(model.kind, model.name, model.content, file=model.file)
    state = {"recording_state": {"sha256": recording.file_digest}}
    stored.save(test.kind, test.name, test.content | state)
    correct(stored, WORN, "Sensor 1", name="Sensor 1", unit="g", scale=scale)
    record_inputs(stored)
    assert len(outdated(stored)) == count


def test_a_comparison_gives_each_method_its_own_options(open_page, stored, monkeypatch):
    submitted = []
    monkeypatch.setattr(Project, "submit", lambda *_, training, **__: submitted.append(training))
    page = open_page("forecast_methods", stored)
    page.multiselect("methods").set_value(["ridge", "pso-informer", "lstm"]).run()
    page.toggle("option tune").set_value(True).run()
    page.toggle[-1].set_value(True).run()
    next(one for one in page.button if one.label == "Train and compare").click().run()
    titles = [Training(**training).title for training in submitted]
    assert titles == ["Ridge", "PSO-Informer", "LSTM + swarm", "LSTM"]
    page.number_input("option window").set_value(3)
    next(one for one in page.button if one.label == "Train and compare").click().run()
    assert "window" in page.error[0].value and len(submitted) == 4


def upload_and_forecast(tab, path, rate=None):
    """The error table's rows, as a user reads them."""
    page = tab.open("forecast")
    page.locator("input[type=file]").set_input_files(path)
    if rate:
        page.get_by_label("Sampling rate [Hz]").fill(rate)
        tab.click("Save")
    tab.click("Train and forecast")
    expect(
        page.get_by_text(re.compile(r"The next 256 samples .* are forecast to ±"))
    ).to_be_visible()
    expect(page.locator(".legendtext", has_text="90 % band").first).to_be_visible()
    table = page.get_by_test_id("stDataFrame").filter(has_text="Last cycle")
    expect(table).to_have_count(1)
    rows = [row.locator("td").all_text_contents() for row in table.locator("tbody tr").all()]
    return {row[0]: float(row[1]) for row in rows}


@pytest.mark.browser
def test_an_uploaded_synthetic_recording_gets_a_forecast(browser_app, recording_of, worn, tmp_path):
    write_recording(recording_of(*worn), tmp_path / "worn.wav")
    mse = upload_and_forecast(browser_app, tmp_path / "worn.wav")
    assert mse["Auto"] < 0.5 * mse["Mean"]


@pytest.mark.browser
def test_record_135_gets_a_forecast_and_its_error_table(shared_data, browser_app):
    mse = upload_and_forecast(browser_app, shared_data / "cwru_48k" / "135.mat", "48 kHz")
    assert mse["Auto"] < 0.07
    assert mse["Mean"] == pytest.approx(1, abs=0.1)
