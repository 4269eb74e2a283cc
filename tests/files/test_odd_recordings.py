"""Exports that are not a plain table. Each fault file has a second, different input beside it."""

from pathlib import PureWindowsPath

import numpy as np
import pandas as pd
import pytest
import pyuff
import scipy.io
import soundfile
from nptdms import ChannelObject, TdmsWriter

from shaftwright.errors import InputError
from shaftwright.files.formats.vallen import sqlite_uri
from shaftwright.files.recordings import MissingRateError, read_recording

NOISE = np.random.default_rng(3).normal(size=600).round(5)


@pytest.fixture
def text(tmp_path):
    def read(lines, rate_hz=None, name="r.csv", encoding="utf-8", **options):
        (tmp_path / name).write_bytes("".join(f"{line}\r\n" for line in lines).encode(encoding))
        return read_recording(tmp_path / name, rate_hz, **options)

    return read


def described(recording):
    return [(c.name, len(c.samples), c.rate_hz, c.unit) for c in recording.channels]


@pytest.mark.parametrize(
    ("name", "rate_hz", "channels"),
    [
        ("labview_no_x.lvm", None, [("Aft", 200, 2_000, "g"), ("Fore", 200, 2_000, "g")]),
        ("scope_settings_beside.csv", None, [("Column 5", 200, 2_000, "V")]),
        ("scope_start_increment.csv", None, [("CH1", 200, 2_000, "V")]),
        ("first_row_longer.csv", 2_000, [(f"Column {n}", 200, 2_000, "") for n in (2, 3)]),
        ("one_row.csv", 2_000, [("Channel 1", 200, 2_000, "")]),
        ("tdms_open_length.tdms", None, [("Aft", 400, 2_000, "")]),
    ],
)
def test_a_sine_in_an_odd_export(test_data, name, rate_hz, channels):
    recording = read_recording(test_data / "faults/recordings" / name, rate_hz)
    assert described(recording) == channels
    assert np.std(recording.channel().samples) == pytest.approx(0.707, abs=0.001)


@pytest.mark.parametrize(
    ("name", "side"), [("spectrum_beside", "'acc spectrum'"), ("nan_in_side_channel", "'temp'")]
)
def test_a_side_channel_is_named_and_left_out(test_data, name, side):
    recording = read_recording(test_data / f"faults/recordings/{name}.tdms")
    assert [each[:3] for each in described(recording)] == [("acc", 4_800, 48_000)]
    assert side in recording.warnings[0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("spectrum_only.tdms", "no time signal"),
        ("over_rpm.uff", "no time signal"),
        ("cut_rf64.wav", "truncated"),
    ],
)
def test_refusals(test_data, name, cause):
    with pytest.raises(InputError, match=cause):
        read_recording(test_data / "faults/recordings" / name, 2_000)


def test_a_struct_names_its_channels_and_a_slow_one_keeps_its_rate(test_data, tmp_path):
    recording = read_recording(test_data / "faults/recordings/struct_rasters.mat", 16_000)
    fast = [(name, 16_001, 16_000, "") for name in ("current", "vibration")]
    assert described(recording) == [("load", 1_001, 1_000, ""), *fast]
    structs = {
        "a": {"time": np.arange(600) / 8, "values": NOISE, "name": "Aft", "units": "mm/sec"},
        "b": {"time": np.arange(150) / 2, "values": NOISE[:150], "name": "Oil", "units": "bar"},
    }
    scipy.io.savemat(tmp_path / "r.mat", structs)
    found = described(read_recording(tmp_path / "r.mat", 8_000))
    assert found == [("Aft", 600, 8_000, "mm/s"), ("Oil", 150, 2_000, "bar")]


def labview(x_columns, *segments):
    """A file's lines. Each segment is its header's values by key, its names, and its rows."""
    yield from ["LabVIEW Measurement,", "Separator,Comma", f"X_Columns,{x_columns}"]
    yield "***End_of_Header***,"
    for stated, names, rows in segments:
        yield from [",", *(f"{key},{values}," for key, values in stated.items())]
        yield from ["***End_of_Header***,,", f"{names},Comment", *rows]


def test_labview_segments_are_joined_unless_there_is_a_gap(text):
    def segment(x0, samples):
        stated = {"Channels": 1, "Samples": 300, "Y_Unit_Label": "µm", "X0": x0}
        return stated | {"Delta_X": "3.906250E-5"}, "X_Value,Aft", [f",{x}" for x in samples]

    first = segment(0, NOISE[:300])
    lines = labview("No", first, segment(300 / 25_600, NOISE[300:]))
    recording = text([*lines, "", " "], name="r.txt", encoding="cp1252")
    assert described(recording) == [("Aft", 600, 25_600, "µm")]
    assert np.array_equal(recording.channel().samples, NOISE)
    with pytest.raises(InputError, match=r"segment 2.*gap"):
        text(labview("No", first, segment(5, NOISE[300:])))
    with pytest.raises(InputError, match=r"truncated.*250 of 300"):
        text(labview("No", segment(0, NOISE[:250])))


def test_labview_with_times_for_one_channel_or_each(text):
    stated = {"Channels": "2,", "Samples": "600,600", "Y_Unit_Label": "g,Volts"}
    rows = [f"{n / 5_120:.6f},{x},{-x}" for n, x in enumerate(NOISE)]
    one = text(labview("One", (stated | {"Delta_X": "0.000195,0.000195"}, "X_Value,a,b", rows)))
    assert described(one) == [("a", 600, 5_120, "g"), ("b", 600, 5_120, "V")]
    stated = {"Channels": "2,,,", "Samples": "600,,60,", "Y_Unit_Label": "g,,V,"}
    rows = [f"{n / 1e3},{x}," + f"{n / 1e2},{x}" * (n < 60) for n, x in enumerate(NOISE)]
    each = text(labview("Multi", (stated, "X_Value,a,X_Value,b", rows)))
    assert described(each) == [("a", 600, 1_000, "g"), ("b", 60, 100, "V")]


def test_settings_to_the_right_of_the_data(text):
    settings = ["Sampling rate;12,8;kHz", "Gain;20;dB", "Unit;mm/sec"]
    rows = [f"{x};;".replace(".", ",") for x in NOISE]
    recording = text(row + "".join(settings[n : n + 1]) for n, row in enumerate(rows))
    assert [each[1:] for each in described(recording)] == [(600, 12_800, "mm/s")]
    assert recording.channel().samples == pytest.approx(NOISE)


def test_an_interval_that_may_be_in_milliseconds_sets_no_rate(text):
    with pytest.raises(MissingRateError):
        text(["Sample interval,0.5", *NOISE])


def test_a_cell_too_many_further_down_is_still_a_fault(text):
    lines = [f"{x},{-x}" for x in NOISE]
    lines[50] = "1,5,2"
    with pytest.raises(InputError, match="row 51: it has 3 cells") as refusal:
        text(lines, 100)
    assert refusal.value.option == "--columns"
    with pytest.raises(InputError, match="row 51: it has 3 cells"):
        text(lines[:51], 100)


@pytest.mark.parametrize("delimiter", "; ")
def test_long_rows_are_channels(text, delimiter):
    samples = np.tile(NOISE, 30)
    rows = [delimiter.join(map(str, [name, *samples * n])) for n, name in enumerate("ab", 1)]
    recording = text(rows, 100)
    assert described(recording) == [("a", 18_000, 100, ""), ("b", 18_000, 100, "")]
    assert recording.channel("b").samples == pytest.approx(2 * samples)


def test_the_user_names_the_first_row_and_the_columns(text, tmp_path):
    samples = np.tile(NOISE, 30)
    rows = [["Gain", 10, 20, 30], ["Offset", 1, 2, 3], *(["ok", x, "?", -x] for x in samples)]
    recording = text((",".join(map(str, row)) for row in rows), 100, first_row=3, columns="D")
    assert [c.samples.tolist() for c in recording.channels] == [(-samples).tolist()]
    pd.DataFrame(rows[:602]).to_excel(tmp_path / "r.xlsx", header=False, index=False, startcol=2)
    recording = read_recording(tmp_path / "r.xlsx", 100, first_row=3, columns="4, F")
    assert np.array([c.samples for c in recording.channels]) == pytest.approx(
        np.c_[NOISE, -NOISE].T
    )
    with pytest.raises(InputError, match="names no columns"):
        text(NOISE, 100, columns="1..3")


def test_a_faulty_column_is_left_out_unless_it_is_the_main_one(text):
    rows = [(x, "" if n == 7 else 40 + n % 3) for n, x in enumerate(NOISE)]
    recording = text(["DE [g],Oil [°C]", *(f"{x},{oil}" for x, oil in rows)], 100)
    assert described(recording) == [("DE", 600, 100, "g")]
    assert "row 9: 'Oil' is NaN or empty" in recording.warnings[0]
    with pytest.raises(InputError, match="row 9: 'Oil'"):
        text(["Oil [°C],DE [g]", *(f"{oil},{x}" for x, oil in rows)], 100)


def test_an_open_tdms_segment_is_read_unless_it_is_cut(tmp_path):
    path = tmp_path / "r.tdms"
    with TdmsWriter(path) as writer:
        orders = ChannelObject("g", "orders", NOISE, {"wf_increment": 0.1, "wf_xname": "Order"})
        writer.write_segment([orders, ChannelObject("g", "a", NOISE, {"wf_increment": 0.01})])
    content = path.read_bytes()[:12] + b"\xff" * 8 + path.read_bytes()[20:]
    path.write_bytes(content)
    assert described(read_recording(path)) == [("a", 600, 100, "")]
    path.write_bytes(content[:-100])
    with pytest.raises(InputError, match="truncated"):
        read_recording(path)


def test_a_uff_function_over_frequency_is_no_time_signal(tmp_path):
    function = pyuff.prepare_58(
        **dict.fromkeys(["func_type", "rsp_node", "rsp_dir", "ref_node", "ref_dir"], 1),
        abscissa_spacing=1,
        abscissa_spec_data_type=0,
        abscissa_axis_units_lab="Hz",
        ordinate_spec_data_type=12,
        orddenom_spec_data_type=0,
        data=NOISE,
        x=np.arange(600.0),
    )
    pyuff.UFF(str(tmp_path / "r.uff")).write_sets(function, mode="add")
    with pytest.raises(InputError, match="no time signal"):
        read_recording(tmp_path / "r.uff")


@pytest.mark.parametrize("form", ["RF64", "W64", "WAVEX"])
def test_every_kind_of_wav_is_refused_when_cut(tmp_path, form):
    path = tmp_path / "r.wav"
    soundfile.write(path, np.c_[NOISE, NOISE] / 9, 8_000, "PCM_16", format=form)
    assert len(read_recording(path).channel().samples) == 600
    path.write_bytes(path.read_bytes()[:-400])
    with pytest.raises(InputError, match="truncated"):
        read_recording(path)


def test_a_network_path_gives_sqlite_no_authority():
    assert sqlite_uri(PureWindowsPath(r"\\nas\AE\a #1.tradb")) == "file:////nas/AE/a%20%231.tradb"
    assert sqlite_uri(PureWindowsPath(r"C:\AE\a.tradb")) == "file:///C:/AE/a.tradb"


def test_a_first_row_that_is_no_sample_is_told_of(text):
    recording = text(["n/a,0.5", *(f"{x},{-x}" for x in NOISE)], 100)
    assert recording.warnings == ("Row 1 was taken for a title and left out.",)
