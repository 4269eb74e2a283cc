"""Whatever comes in, a parser gives a result or an InputError, quickly and in little memory."""

import os
import struct
import subprocess
import sys
import zipfile
import zlib
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaftwright.errors import InputError
from shaftwright.files.numbers import parse_number
from shaftwright.files.recordings import read_recording
from shaftwright.files.tables import read_table
from shaftwright.files.text import read_text
from shaftwright.files.times import TimeColumn
from shaftwright.files.toml import parse_toml

RUNS = int(os.environ.get("FUZZ_RUNS", "150"))
WORDS = [
    *["0", "1", "2", "3", "-0,5", "1.234", "1,234", "1e308", "-1e308", "1e-320", "nan", "inf"],
    *["", " ", "-", '"', "#", "\0", "²", "٣", "Total", "sep=;", "[", "[s]", "mm", "5 mm", "x = 1"],
    *["Time [s]", "t", "a [g]", "Sample rate: 0 Hz", "dt = 1 s", "Number of samples: 2"],
    *["2024-01-31", "1/2/24", "12:00:01", "99:99:99", "3 Feb 9999", "2024-01-31 12:00:01Z"],
]
cells = st.sampled_from(WORDS) | st.integers(0, 9).map(str) | st.text(max_size=4)
tables = st.builds(
    lambda rows, delimiter: "\n".join(map(delimiter.join, rows)).encode(errors="replace"),
    st.integers(1, 5).flatmap(
        lambda width: st.lists(st.lists(cells, min_size=width - 1, max_size=width), max_size=9)
    ),
    st.sampled_from(",;\t "),
)


@settings(max_examples=RUNS)
@given(tables | st.binary(max_size=60))
def test_any_text_gives_a_result_or_a_message(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_bytes(content)
    with suppress(InputError):
        table = read_table(path)
        assert len(table.to_frame()) == len(table)
        for column in table.columns:
            with suppress(InputError):
                assert np.isfinite(table.numbers(column)).all()
            with suppress(InputError):
                assert np.isfinite(TimeColumn((column,)).read(table).seconds).all()
    with suppress(InputError):
        assert isinstance(parse_toml(read_text(path), path.name), dict)
    for rate_hz in (None, 100):
        with suppress(InputError):
            for channel in read_recording(path, rate_hz).channels:
                assert np.isfinite(channel.samples).all() and 0 < channel.rate_hz < np.inf


@settings(max_examples=RUNS)
@given(st.text("0123456789.,' -+eE−m²٣\n", max_size=12) | st.text(max_size=8))
def test_any_typed_text_gives_a_finite_number_or_a_message(text):
    with suppress(InputError):
        assert np.isfinite(parse_number(text, "mm"))


def test_a_damaged_recording_gives_finite_samples_or_a_message(sample, tmp_path):
    random, path = np.random.default_rng(0), tmp_path / sample.name
    for _ in range(RUNS // 15):
        content = np.fromfile(sample, np.uint8)
        reach = random.choice([200, 1_000, len(content)])
        content[random.integers(reach, size=3)] = random.integers(256, size=3)
        content.tofile(path)
        with suppress(InputError):
            assert all(np.isfinite(c.samples).all() for c in read_recording(path, 100).channels)


def test_a_refusal_names_no_folder(sample, tmp_path):
    (tmp_path / sample.name).write_bytes(b"\0junk" * 100)
    with pytest.raises(InputError) as refusal:
        read_recording(tmp_path / sample.name, 100)
    assert tmp_path.parent.name not in str(refusal.value)


def write_oversized(folder):
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(2_100_000_000)
    with (folder / "many rows.csv").open("wb") as file:
        file.write(b"0\n" * 100_000)
        file.truncate(1_900_000_000)
    (folder / "one line.csv").write_bytes(b"a," * 2_000_000)
    (folder / "wide.csv").write_bytes((b"a," * 6_000 + b"1\n") * 3)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(folder / "far cell.xlsx")
    for name in ("bomb.xlsx", "bomb.npz"):
        with zipfile.ZipFile(folder / name, "w") as archive:
            archive.writestr("xl/workbook.xml", b"0")
            archive.filelist[0].file_size = 4_000_000_000
    with (folder / "shape.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**10,)}
        np.lib.format.write_array_header_1_0(file, header)
    packed = zlib.compress(struct.pack("<II", 14, 4_000_000_000))
    header = b"MATLAB 5.0".ljust(124) + b"\x00\x01IM" + struct.pack("<II", 15, len(packed))
    (folder / "bomb.mat").write_bytes(header + packed)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_oversized_files_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    write_oversized(tmp_path)
    script = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from shaftwright.errors import InputError
from shaftwright.files.recordings import read_recording
for path in sys.argv[1:]:
    try:
        read_recording(path, 100)
    except InputError as error:
        print(error)
"""
    paths = sorted(tmp_path.iterdir())
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    run = subprocess.run(
        [sys.executable, "-c", script, *paths], capture_output=True, text=True, env=one_thread
    )
    assert run.returncode == 0, run.stderr
    for path, message in zip(paths, run.stdout.splitlines(), strict=True):
        assert message.startswith(path.name) and "the limit of" in message
