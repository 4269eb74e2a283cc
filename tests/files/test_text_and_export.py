import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from shaftwright.errors import InputError
from shaftwright.files.atomic import atomic_stream, write_atomically
from shaftwright.files.export import csv_bytes, write_table, write_table_chunks, xlsx_bytes
from shaftwright.files.tables import read_table
from shaftwright.files.text import ENCODING_VARIABLE, decode, read_text
from shaftwright.files.times import TimeColumn
from shaftwright.files.toml import parse_toml

FORMULAS = pd.DataFrame({"=Name": ["=1+1", "@SUM(A1)", "-aft"], "Load [kN]": [-1.5, np.nan, 2]})


@given(st.text("aV1 [],;\n−µε°²é中", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
@example("µεh1 [mm],h2 [mm]\n0.0,−0.07\n", "utf-8")
def test_unicode_is_never_mistaken_for_a_code_page(text, encoding):
    assert decode(text.encode(encoding), "f") == text


def test_another_code_page_has_to_be_named(monkeypatch):
    assert decode("–Größe [µm]".encode("cp1252"), "f") == "–Größe [µm]"
    monkeypatch.setenv(ENCODING_VARIABLE, "gbk")
    for encoding in ("gbk", "utf-8"):
        assert decode("推力轴承 [kg]".encode(encoding), "f") == "推力轴承 [kg]"


def test_toml_as_notepad_saves_it(tmp_path):
    (tmp_path / "l.toml").write_bytes('name = "Rømø"\r\nx_mm = 1\r\n'.encode("utf-16"))
    assert parse_toml(read_text(tmp_path / "l.toml"), "l.toml") == {"name": "Rømø", "x_mm": 1}


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("x_mm = 0,9", "line 2.*decimal point"),
        ("x_mm = 650 mm", "number alone"),
        ("name = “Aft”", "plain quotes"),
        ("name = Aft", "in quotes"),
        ("x = " + "[" * 5_000, "nested"),
    ],
    ids=lambda text: text[:12],
)
def test_a_toml_fault_comes_with_its_cure(tmp_path, line, cure):
    (tmp_path / "l.toml").write_text(f"a = 1\n{line}\n", encoding="utf-8")
    with pytest.raises(InputError, match=rf"^l\.toml.*{cure}"):
        parse_toml(read_text(tmp_path / "l.toml"), "l.toml")


def test_formulas_stay_text():
    assert csv_bytes(FORMULAS) == b"'=Name,Load [kN]\n'=1+1,-1.5\n'@SUM(A1),\n'-aft,2.0\n"
    sheet = openpyxl.load_workbook(io.BytesIO(xlsx_bytes({"a/b": FORMULAS}))).active
    assert [(c.value, c.data_type) for c in sheet["A"][:2]] == [("=Name", "s"), ("=1+1", "s")]
    assert [cell.value for cell in sheet["B"][1:]] == [-1.5, None, 2]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_written_table_reads_back(tmp_path, name):
    write_table(FORMULAS, tmp_path / "new" / name)
    pd.testing.assert_frame_equal(read_table(tmp_path / "new" / name).to_frame(), FORMULAS)


def test_a_long_table_keeps_every_digit():
    frame = pd.DataFrame({"n": range(20_000), "x, y": np.random.default_rng(0).normal(size=20_000)})
    frame.iloc[5, 1] = np.nan
    written = pd.read_csv(io.BytesIO(csv_bytes(frame)))
    pd.testing.assert_frame_equal(written, frame, check_exact=True)


@pytest.mark.parametrize("note", ["=1+1", 'a, "b"'])
def test_a_table_written_in_chunks(tmp_path, note):
    times = pd.date_range("2024-01-01", periods=5_000, freq="s")
    frame = pd.DataFrame({"When": times, "Alarm": times.second < 9, "Note": note})
    write_table_chunks([frame[:3_000], frame[3_000:]], tmp_path / "log.csv")
    table = read_table(tmp_path / "log.csv")
    assert table.texts("When")[-1].startswith("2024-01-01 01:23:19")
    assert np.array_equal(
        np.diff(TimeColumn((table.column("When"),)).read(table).seconds), [1] * 4_999
    )
    assert table.texts("Alarm") == frame["Alarm"].astype(str).tolist()
    assert set(table.texts("Note")) == {note} and ",=" not in (tmp_path / "log.csv").read_text()


def test_a_failed_write_leaves_the_earlier_file_alone(tmp_path):
    write_atomically(tmp_path / "model", b"old")
    with pytest.raises(InputError, match="No space"), atomic_stream(tmp_path / "model") as stream:
        stream.write(b"half")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("model", b"old")]
