"""Tables and zips as spreadsheets, loggers and other countries' computers save them."""

import io
import zipfile

import openpyxl
import pandas as pd
import psutil
import pytest
import xlwt

from shaftwright.errors import InputError
from shaftwright.files.archive import files_in, unpack
from shaftwright.files.export import excel_csv_bytes, xlsx_bytes
from shaftwright.files.tables import read_table, table_chunks
from shaftwright.files.units import symbol_of


@pytest.fixture
def faults(test_data):
    return test_data / "faults/tables"


def test_a_cell_shown_as_a_percentage_is_one(faults):
    tolerances = read_table(faults / "targets_percent.xlsx").texts("tolerance")
    assert tolerances == ["5%", "5%", "0.05", "0.05"]


def test_hidden_rows_are_told_of_by_any_command(faults, cli):
    table = read_table(faults / "hidden_rows.xlsx")
    assert table.numbers("Load").tolist() == [1, 999, 3]
    assert "1 hidden row (row 3)" in table.warnings[0] and table.notes == table.warnings
    run = cli("signal", "info", faults / "hidden_rows.xlsx", "--rate", 1)
    assert run.err.count("1 hidden row") == 1


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls"])
def test_percentages_and_hidden_cells_on_a_later_sheet(tmp_path, name):
    rows = [("Share [%]", "Load [kN]"), (0.075, 10), (7.5, 20), (7.5, 30), (0.075, 40)]
    formats = ["General", "0.0%", '0.0"%"', "General", "0%"]
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    old.add_sheet("Cover")
    new_sheet, old_sheet = new.create_sheet("Data"), old.add_sheet("Data")
    for r, (row, form) in enumerate(zip(rows, formats, strict=True), 2):
        for c, (cell, own) in enumerate(zip(row, (form, "General"), strict=True), 1):
            new_sheet.cell(r + 1, c + 1, cell).number_format = own
            old_sheet.write(r, c, cell, xlwt.easyxf(num_format_str=own))
    new_sheet.row_dimensions[5].hidden = new_sheet.column_dimensions["C"].hidden = True
    old_sheet.row(4).hidden = old_sheet.col(2).hidden = True
    (new if name == "t.xlsx" else old).save(tmp_path / name)
    table = read_table(tmp_path / name)
    assert table.numbers("Share", "%") == pytest.approx([7.5] * 4)
    assert "(row 5)" in table.warnings[0] and "(column 3)" in table.warnings[1]


def test_a_point_that_may_set_off_thousands(faults, cli):
    run = cli("measure", "jack-up", faults / "jack_up_thousands.csv", "--factor", 0.97)
    assert run.code == 2 and "'2.076' may mean 2.0760 or 2076: its point" in run.err
    table = read_table(faults / "jack_up_thousands.csv", decimal_mark=",")
    assert table.numbers("Load")[:3].tolist() == [0, 2_076, 4_181]


def test_the_code_page_is_the_one_named_or_else_the_machines(faults, tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    path.write_bytes("베어링 [kg],C1 [με]\n1,2\n".encode("cp949"))
    with pytest.raises(InputError, match="garbled") as refusal:
        read_table(path).numbers("C1", "µε")
    assert refusal.value.with_option.endswith("--encoding.") and "--" not in str(refusal.value)
    assert [c.header for c in read_table(path, encoding="cp949").columns] == [
        "베어링 [kg]",
        "C1 [µε]",
    ]
    monkeypatch.setattr("locale.getencoding", lambda: "cp936")
    assert read_table(faults / "training_gbk.csv").columns[-1].name == "中间轴承"


def test_names_in_zips(faults, tmp_path, monkeypatch):
    def unpacked(source, **options):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        unpack(source, "set.zip", folder, **options)
        return files_in(folder)

    def unflagged(name, encoding):
        raw, stream = name.encode(encoding), io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            archive.writestr("?" * len(raw), b"1")
        return io.BytesIO(stream.getvalue().replace(b"?" * len(raw), raw))

    assert unpacked(faults / "names_utf8.zip") == ["Außenring/1.wav"]
    assert unpacked(faults / "names_gbk.zip", encoding="gbk") == ["外圈/1.wav"]
    assert unpacked(unflagged("Wälzkörper/1.wav", "cp850")) == ["Wälzkörper/1.wav"]
    assert unpacked(unflagged("износ/1.wav", "cp866"), encoding="cp1251") == ["износ/1.wav"]
    with pytest.raises(InputError, match="garbled"):
        unpacked(faults / "names_gbk.zip")
    monkeypatch.setattr("locale.getencoding", lambda: "cp936")
    assert unpacked(faults / "names_gbk.zip") == ["外圈/1.wav"]


@pytest.mark.parametrize("rows", [3, 20_000])
@pytest.mark.parametrize(
    ("last", "is_kept"),
    [
        (b"9,ok,12.75", True),
        (b"9,ok,12.7\n", True),
        *((cut, False) for cut in (b"9,ok,12.7", b"9,ok,125", b"9,ok,", b"9", b'9,"o', b"9,\xc3")),
    ],
)
def test_a_growing_log_loses_only_a_half_written_row(tmp_path, rows, last, is_kept):
    path = tmp_path / "log.csv"
    path.write_bytes("n,Note,C1 [µε]\n".encode() + b"1,ok,12.25\n" * rows + last)
    pieces = list(table_chunks(path, growing=True))
    assert sum(len(piece.numbers("C1", "µε")) for piece in pieces) == rows + is_kept
    assert bool(pieces[-1].notes) != is_kept


def test_a_sole_row_and_a_typed_last_row_stay(tmp_path):
    (tmp_path / "t.csv").write_text("a [mm],b [mm]\n1.25,2.5")
    assert len(next(table_chunks(tmp_path / "t.csv", growing=True))) == 1
    (tmp_path / "t.csv").write_text("a [mm],b [mm]\n1,2.25\n1,2.5")
    assert len(next(table_chunks(tmp_path / "t.csv"))) == 2


def test_no_file_stays_open_after_an_error(tmp_path):
    (tmp_path / "t.csv").write_text("1.5,2\n" * 100_000)
    with pytest.raises(InputError, match="no header") as refusal:
        read_table(tmp_path / "t.csv")
    assert refusal.traceback  # It keeps the reader's variables alive.
    assert not [each for each in psutil.Process().open_files() if str(tmp_path) in each.path]


def test_units_spelt_out():
    spellings = "mm/sec,in/sec,m/sec2,Volt,Millivolt,metres per second,inches/sec^2,"
    spellings += "samples/sec,kNm,millinewton"
    symbols = "mm/s,in/s,m/s²,V,mV,m/s,in/s²,Hz,kN·m,millinewton"
    assert list(map(symbol_of, spellings.split(","))) == symbols.split(",")


def test_an_edited_table_downloads_with_numbers_as_numbers_and_names_as_text():
    columns = {"Name": ["007", "1"], "Load [kN]": ["0,35", "5%"], "Scale": ["0.5", ""]}
    sheet = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(pd.DataFrame(columns)))).active
    assert list(sheet.values)[1:] == [("007", 0.35, 0.5), ("1", "5%", None)]
    assert excel_csv_bytes(pd.DataFrame({"µ": [1]})).decode() == "\ufeffµ\n1\n"


def test_a_frame_keeps_the_meaning_of_the_files_numbers(faults, tmp_path):
    with pytest.raises(InputError, match=r"row 3.*may mean"):
        read_table(faults / "jack_up_thousands.csv").to_frame()
    (tmp_path / "t.csv").write_text("At [mm];F [kN]\nAft;1.000,5\n7.200;2\n007;3\n0,5 m;4\n")
    cells = read_table(tmp_path / "t.csv").to_frame()["At [mm]"].tolist()
    assert cells == ["Aft", "7200", "007", "0.5 m"]


def test_thousands_that_start_far_down_a_long_log_are_no_decimals(tmp_path):
    rows = ["1;950"] * 30_000 + ["1;1.020"] * 9 + ["1;950"] * 30_000
    (tmp_path / "t.csv").write_text("\n".join(["n;Load [kg]", *rows, ""]))
    with pytest.raises(InputError, match=r"row 30002.*may mean"):
        read_table(tmp_path / "t.csv").numbers("Load")


@pytest.mark.parametrize("content", [b"\xff\xfe", b"\n"])
def test_a_growing_log_with_nothing_in_it(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError):
        next(table_chunks(tmp_path / "t.csv", growing=True))
