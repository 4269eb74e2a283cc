import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io

from shaftwright.errors import InputError
from shaftwright.files.recordings import (
    Channel,
    MissingRateError,
    Recording,
    read_recording,
    write_recording,
)

NOISE = np.random.default_rng(0).normal(size=4_000)
TIMES = np.arange(4_000) / 25_600


@pytest.fixture
def timed(tmp_path):
    def read(times=TIMES, samples=NOISE, header="Time [s]", rate_hz=None):
        frame = pd.DataFrame({header: times, "DE [g]": samples[: len(times)]})
        frame.to_csv(tmp_path / "r.csv", index=False)
        return read_recording(tmp_path / "r.csv", rate_hz)

    return read


def test_every_format_gives_the_same_signal(sample, signal):
    is_bare = sample.name.startswith("bare")
    if is_bare:
        with pytest.raises(MissingRateError, match="rate") as refusal:
            read_recording(sample)
        assert refusal.value.option == "--rate"
    recording = read_recording(sample, 25_600 if is_bare else None)
    assert [channel.rate_hz for channel in recording.channels] == [25_600, 25_600]
    assert np.array([c.samples for c in recording.channels]) == pytest.approx(signal, abs=2e-5)
    assert read_recording(sample, 100).channel().rate_hz == 100


@pytest.mark.parametrize("kept", [0.4, 0.7, 0.95])
def test_a_truncated_file_is_refused(sample, tmp_path, kept):
    content = sample.read_bytes()
    content = content[: int(kept * len(content))]
    if sample.suffix in (".csv", ".txt"):  # a cut at a row's end leaves a sound, shorter file
        content = content[: content.rindex(b"\n") + 11]
    (tmp_path / sample.name).write_bytes(content)
    with pytest.raises(InputError, match=f"^{sample.name}.*truncated"):
        read_recording(tmp_path / sample.name, 25_600)


def test_a_number_cut_before_its_exponent_is_no_spike(tmp_path):
    (tmp_path / "r.txt").write_text("\n".join(f"{x:.4e}" for x in NOISE / 1e3)[:-4])
    with pytest.raises(InputError, match="row 4000: the file is truncated"):
        read_recording(tmp_path / "r.txt", 1_000)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"times": np.delete(TIMES, 2_000)}, "row 2002: 'Time' has a gap"),
        ({"times": np.delete(TIMES, range(100, 900))}, "row 102: 'Time' has a gap"),
        ({"times": np.delete(TIMES.round(4), range(99, 130))}, "has a gap"),
        ({"times": np.delete(TIMES, 9), "rate_hz": 25_600}, "has a gap"),
        ({"times": np.r_[TIMES[:2_000], TIMES[:2_000]]}, "row 2002.*two records"),
        ({"times": np.r_[TIMES[:50], TIMES[49:200]]}, "row 52.*repeats"),
        ({"times": TIMES + TIMES**2}, "uneven"),
        ({"samples": np.where(TIMES[7] == TIMES, np.nan, NOISE)}, "row 9: 'DE' is NaN"),
        ({"samples": np.where(TIMES[7] == TIMES, 9.9e37, NOISE)}, "row 9.*overload"),
        ({"header": "time"}, "'time' has no unit.*25600 Hz"),
        ({"header": "Frequency [Hz]", "rate_hz": 1}, "spectrum"),
    ],
)
def test_what_would_make_a_result_wrong_is_refused(timed, changes, message):
    with pytest.raises(InputError, match=rf"^r\.csv.*{message}"):
        timed(**changes)


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"times": TIMES + NOISE * 0.12 / 25_600}, "jitter"),
        ({"times": TIMES.round(5)}, "jitter"),
        ({"times": TIMES.round(4)}, "jitter"),
        ({"samples": NOISE.clip(-9, 2.5)}, "'DE' is clipped: 2. samples lie at 2.5"),
        ({"samples": np.full(4_000, 0.5)}, "'DE' is constant"),
        ({"times": 2 * TIMES, "rate_hz": 25_600}, "shows 12,800 Hz"),
    ],
)
def test_lesser_flaws_are_warnings(timed, changes, warning):
    recording = timed(**changes)
    assert recording.channel().rate_hz == 25_600
    assert pd.Series(recording.warnings).str.contains(warning).tolist() == [True]


@pytest.mark.parametrize(
    "changes",
    [
        {"samples": np.sin(2 * np.pi * 1_280 * TIMES)},
        {"samples": np.round(100 * np.sin(2 * np.pi * 13 * TIMES))},
        {"times": TIMES * 1e6, "header": "time_us"},
        {"times": np.arange(4_000), "header": "Sample", "rate_hz": 25_600},
        {
            "times": pd.Timestamp("2024-01-01 23:59:59.9") + pd.to_timedelta(TIMES, "s"),
            "header": "When",
        },
    ],
)
def test_a_sound_recording_gets_no_warning(timed, changes):
    recording = timed(**changes)
    assert [(c.name, c.rate_hz, c.unit) for c in recording.channels] == [("DE", 25_600, "g")]
    assert recording.warnings == ()


@pytest.mark.parametrize("missing", [100, 4_000])
def test_a_channel_that_starts_with_nan_is_not_passed_over(tmp_path, missing):
    np.savetxt(tmp_path / "r.txt", np.c_[np.r_[[np.nan] * missing, NOISE[missing:]], NOISE], "%.3f")
    with pytest.raises(InputError, match="row 1: 'Column 1' is NaN"):
        read_recording(tmp_path / "r.txt", 100)


def test_an_empty_row_in_a_single_column_is_a_gap(tmp_path):
    (tmp_path / "r.csv").write_text("DE [g]\n0.1\n0.3\n\n0.2\n")
    with pytest.raises(InputError, match=r"row 4.*gap"):
        read_recording(tmp_path / "r.csv", 100)
    (tmp_path / "r.csv").write_bytes(b"DE [g]\r\r\n0.1\r\r\n0.3\r\r\n0.2\r\r\n")
    assert read_recording(tmp_path / "r.csv", 100).channel().samples.tolist() == [0.1, 0.3, 0.2]


@pytest.mark.parametrize(
    "line",
    ["SAMPLE INTERVAL (Seconds):   0.0000390625", "Sampling rate;25,6 kHz", "# fs = 25600 Hz"],
)
def test_a_rate_above_the_data(tmp_path, line):
    text = f"DATE: Friday, March 01\n{line}\nSIGNAL UNITS: volts\nNumber of samples: 3\n\n"
    (tmp_path / "r.csv").write_text(text + "-0,5\n0,25\n1,5\n")
    channel = read_recording(tmp_path / "r.csv").channel()
    assert (channel.rate_hz, channel.unit, channel.samples.tolist()) == (
        25_600,
        "V",
        [-0.5, 0.25, 1.5],
    )
    (tmp_path / "r.csv").write_text(text + "-0,5\n0,25\n")
    with pytest.raises(InputError, match="truncated"):
        read_recording(tmp_path / "r.csv")


def test_a_clock_in_four_columns(tmp_path):
    micro = np.round((TIMES + 86_399.95) * 1e6)
    clock = [micro // 3.6e9 % 24, micro // 6e7 % 60, micro // 1e6 % 60, micro % 1e6]
    np.savetxt(tmp_path / "acc.csv", np.c_[*clock, NOISE, -NOISE], "%g", ";")
    channels = read_recording(tmp_path / "acc.csv").channels
    assert [(c.name, c.rate_hz) for c in channels] == [("Column 5", 25_600), ("Column 6", 25_600)]


def test_two_records_in_one_file_need_a_choice(tmp_path):
    scipy.io.savemat(tmp_path / "99.mat", {"X098_DE_time": NOISE, "X099_DE_time": -NOISE})
    recording = read_recording(tmp_path / "99.mat", 48_000)
    assert "2 records, 'X098', 'X099'" in recording.warnings[0]
    with pytest.raises(InputError, match=r"2 records.*Name the channel") as refusal:
        recording.channel()
    assert refusal.value.option == "--channel"
    assert recording.channel("x099_de_time").samples[0] == -NOISE[0]


def test_vallen_hits_are_events_and_a_broken_stream_is_refused(tmp_path, write_vallen):
    write_vallen(tmp_path / "hits.tradb", starts=(100, 900, 5_000), pretrigger=50)
    hits = read_recording(tmp_path / "hits.tradb").channels
    assert [hit.name for hit in hits[:2]] == ["Channel 1, hit 1", "Channel 1, hit 3"]
    assert [len(hit.samples) for hit in hits] == [200] * 6
    write_vallen(tmp_path / "broken.tradb", starts=(0, 200, 500))
    with pytest.raises(InputError, match="channel 1: there is a gap"):
        read_recording(tmp_path / "broken.tradb")


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "r.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="pickled"):
        read_recording(tmp_path / "r.npy", 1)


@pytest.mark.parametrize("name", ["r.csv", "r.wav", "r.tdms"])
def test_a_written_recording_reads_back(tmp_path, name):
    write_recording(Recording("r", (Channel("DE", NOISE, 48_000, "g"),)), tmp_path / name)
    channel = read_recording(tmp_path / name).channel()
    assert (channel.rate_hz, channel.unit) == (48_000, "" if name == "r.wav" else "g")
    assert channel.samples == pytest.approx(NOISE, rel=1e-7)


def test_a_matlab_73_file_has_its_channels_in_the_order_of_their_names(tmp_path, signal):
    path, names = tmp_path / "many.mat", [*"abcdef", *(f"run.{field}" for field in "abcdef")]
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_group("run").attrs["MATLAB_class"] = np.bytes_("struct")
        for name in names:
            variable = file.create_dataset(name.replace(".", "/"), data=signal[:1])
            variable.attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert [channel.name for channel in read_recording(path, 100).channels] == names
