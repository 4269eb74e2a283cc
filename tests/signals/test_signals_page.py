import numpy as np
import pytest
import scipy.io

from shaftwright.files.recordings import read_recording
from shaftwright.workspace.areas import signals
from shaftwright.workspace.project import Conflict

SINE = 2 * np.sin(2 * np.pi * np.arange(4_000) / 40)
SINE_TEXT = "\n".join(["DE [g]", *map(str, SINE)]).encode()


def figures(page):
    return {metric.label.replace("\\", ""): metric.value for metric in page.metric}


def test_info_and_denoise(cli, tmp_path):
    (tmp_path / "r.csv").write_bytes(SINE_TEXT)
    assert cli("signal", "info", tmp_path / "r.csv").code == 2
    (channel,) = cli("signal", "info", tmp_path / "r.csv", "--rate", 400, "--json").json["channels"]
    assert (channel["name"], channel["samples"], channel["rate_hz"]) == ("DE", 4_000, 400)
    assert channel["rms"] == pytest.approx(2**0.5)
    assert "1.41421" in cli("signal", "info", tmp_path / "r.csv", "--rate", 400).out
    run = cli("signal", "denoise", tmp_path / "r.csv", "--rate", 400, "--out", tmp_path / "d.wav")
    assert "Detail 3" in run.out
    assert read_recording(tmp_path / "d.wav").channel().samples == pytest.approx(SINE, abs=0.01)


def test_a_second_upload_of_one_name_keeps_the_first(project):
    first = signals.store_upload(project, signals.TABLES, "t.csv", b"a [mm]\n1\n")
    second = signals.store_upload(project, signals.TABLES, "t.csv", b"a [mm]\n2\n")
    assert signals.store_upload(project, signals.TABLES, "t.csv", b"a [mm]\n1\n") == first
    assert [signals.load_table(item).numbers("a")[0] for item in project.items()] == [2, 1]
    assert second.name == "t.csv (2)"


def test_corrections_apply_and_leave_the_file_as_it_came(project):
    item = signals.store_upload(project, signals.TABLES, "t.csv", b"p,junk\n12,1\n")
    corrected = signals.correct(project, item, headers={"0": "V1 [bar]", "1": ""})
    assert signals.load_table(corrected).to_frame().to_dict("list") == {"V1 [bar]": [12]}
    assert corrected.file.read_bytes() == b"p,junk\n12,1\n"
    with pytest.raises(Conflict):
        signals.correct(project, item, headers={})

    item = signals.store_upload(project, signals.RECORDINGS, "r.csv", SINE_TEXT, rate_hz=50)
    said = {"DE": signals.ChannelCorrection("Aft", "m/s2", 10)}
    channel = signals.load_recording(signals.correct(project, item, channels=said)).channel("aft")
    assert (channel.unit, channel.rate_hz, channel.samples.max()) == ("m/s²", 50, 20)


def test_the_example_shows_every_view(project, open_page):
    assert not open_page("signals", project).metric
    signals.add_example(project)
    page = open_page("signals", project)
    assert float(figures(page)["Kurtosis"]) > 4
    for view, charts in (("Spectrogram", 2), ("Denoising", 2)):
        page.session_state["signal view"] = view
        assert len(page.run().get("plotly_chart")) == charts and not page.exception
    assert page.dataframe[-1].value["Energy before [%]"].sum() == pytest.approx(100)
    page.selectbox(key="pick recording").select(signals.HEALTHY_EXAMPLE).run()
    assert float(figures(page)["Kurtosis"]) < 3.2


def test_the_page_asks_for_a_missing_rate(project, open_page):
    signals.store_upload(project, signals.RECORDINGS, "r.csv", SINE_TEXT)
    page = open_page("signals", project)
    for typed in ("-4", "0,4 kHz"):
        assert not page.metric
        page.text_input[0].input(typed)
        next(button for button in page.button if button.label == "Save").click().run()
    assert figures(page)["RMS [g]"] == "1.414"
    assert page.dataframe[-1].value.iloc[0].tolist() == pytest.approx([10, 2], rel=1e-3)
    page.slider[0].set_value((5.0, 5.0)).run()
    assert not page.exception and "8 samples" in page.error[0].value


@pytest.mark.browser
def test_upload_zoom_and_reload_in_a_browser(browser_app, tmp_path):
    from playwright.sync_api import expect

    scipy.io.savemat(tmp_path / "run.mat", {"x": np.r_[SINE, 3 * SINE]})
    page = browser_app.open("signals")
    page.locator("input[type=file]").set_input_files(tmp_path / "run.mat")
    page.get_by_label("Sampling rate [Hz]").fill("400")
    browser_app.click("Save")
    peak = page.get_by_test_id("stMetricValue").nth(1)
    expect(peak).to_have_text("6")
    browser_app.settle()
    plot = page.locator(".nsewdrag").first.bounding_box()
    page.mouse.move(plot["x"] + 0.1 * plot["width"], plot["y"] + 50)
    page.mouse.down()
    page.mouse.move(plot["x"] + 0.3 * plot["width"], plot["y"] + 50, steps=4)
    page.mouse.up()
    expect(peak).to_have_text("2")
    browser_app.reload()
    expect(peak).to_have_text("6")


def test_only_a_correction_that_changes_the_content_changes_its_digest(project):
    text = b"a [g],b [g]\n1,2\n3,5\n2,1\n"
    table = signals.store_upload(project, signals.TABLES, "t.csv", text)
    before = signals.TABLE_CONTENT.of(table).digest
    table = signals.correct(project, table, purpose="log", headers={"0": "a [g]", "1": "b [g]"})
    assert signals.TABLE_CONTENT.of(table).digest == before != ""
    table = signals.correct(project, table, headers={"1": "b [kg]"})
    assert signals.TABLE_CONTENT.of(table).digest != before

    def digests(item):
        return [signals.CHANNEL.of(item, channel=name).digest for name in "ab"]

    recording = signals.store_upload(project, signals.RECORDINGS, "r.csv", text, rate_hz=50)
    a, b = digests(recording)
    said = {"a": signals.ChannelCorrection("a", "g"), "b": signals.ChannelCorrection(scale=2)}
    after = digests(signals.correct(project, recording, channels=said))
    assert after[0] == a and after[1] not in (b, "")
