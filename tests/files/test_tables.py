import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from shaftwright.errors import InputError
from shaftwright.files.tables import Table, read_table, table_chunks

HEADER = ["V1 [MPa]", "C1 [µm/m]", "Thrust [kg]", "Remarks"]
BODY = [[0.889, -1.96, 4002.7, "NA"], [1.205, 2.5, 3999, "née; a, b"], [1.1, 0, 950.25, ""]]
TITLES = [["Hull 12, raft trial"], ["Operator:", "Yard"], ["Serial", 123], []]


@pytest.fixture
def table(tmp_path):
    def read(content, **options):
        path = tmp_path / "t.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


def as_text(rows, delimiter=",", mark=".", end="\n"):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, lineterminator=end).writerows(
        [cell if isinstance(cell, str) else str(cell).replace(".", mark) for cell in row]
        for row in rows
    )
    return stream.getvalue()


def assert_is_the_sample(table):
    assert table.numbers("v1", "kPa") == pytest.approx([889, 1205, 1100])
    assert table.numbers("C1 [µε]", "microstrain").tolist() == [-1.96, 2.5, 0]
    assert table.numbers("Thrust").tolist() == [4002.7, 3999, 950.25]
    assert table.texts("remarks", blanks=True) == ["NA", "née; a, b", ""]
    assert [column.kind for column in table.columns] == ["pressure", "strain", "mass", None]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("delimiter", ",;\t")
def test_every_way_of_saving_reads_alike(table, delimiter, mark, encoding):
    for end in ("\n", "\r\n", "\r"):
        rows = [*TITLES, HEADER, BODY[0], [], *BODY[1:], [""] * 4]
        assert_is_the_sample(table(as_text(rows, delimiter, mark, end).encode(encoding)))


@pytest.mark.parametrize(
    "rows",
    [
        [["V1", "C1", "Thrust", "Remarks"], ["[MPa]", "µε", "(kg)", ""], *BODY],
        [["Springs", "Gauges", "Loads", "Other"], HEADER, *BODY],
        [HEADER, *BODY, ["Total", 0.54, 8951.95]],
        [HEADER, *BODY, [], ["Checked on board"], ["Date:", "today"]],
        [["sep=,"], HEADER, *BODY],
        [["V1", *HEADER[1:]], *([f"{row[0]} MPa", *row[1:]] for row in BODY)],
    ],
)
def test_unit_rows_group_rows_and_footers(table, rows):
    assert_is_the_sample(table(as_text(rows)))


def test_workbooks_wherever_the_table_starts(tmp_path):
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    new.active["A1"] = "Cover sheet"
    new_sheet, old_sheet = new.create_sheet("Data"), old.add_sheet("Data")
    for r, row in enumerate([*TITLES, HEADER, *BODY], 5):
        for c, cell in enumerate(row, 3):
            new_sheet.cell(r + 1, c + 1, cell)
            old_sheet.write(r, c, cell)
    new_sheet["XFD1048576"].number_format = "0.00"
    new.save(tmp_path / "t.xlsx")
    old.save(tmp_path / "t.xls")
    for name in ("t.xlsx", "t.xls"):
        assert_is_the_sample(read_table(tmp_path / name))
        assert read_table(tmp_path / name).place(1) == f"{name}, row 12"


def test_two_sheets_with_tables_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame(BODY[:2], columns=HEADER).to_excel(book, sheet_name="Cold", index=False)
        pd.DataFrame(BODY, columns=HEADER).to_excel(book, sheet_name="Hot", index=False)
    with pytest.raises(InputError, match="'Cold', 'Hot'"):
        read_table(tmp_path / "t.xlsx")
    assert_is_the_sample(read_table(tmp_path / "t.xlsx", sheet="Hot"))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a [mm];b [mm]\n1,205;1\n2,100;2\n", [1.205, 2.1]),
        ("a [mm];b [mm]\n1.205;1.5\n2.100;2\n", [1.205, 2.1]),
        ("a [mm]\tb [mm]\n1.205\t1\n2.100\t2\n", [1.205, 2.1]),
        ("a [mm]\n1.205\n2.100\n", [1.205, 2.1]),
        ("a [mm]\tb [mm]\n1,205\t0,5\n2,100\t2\n", [1.205, 2.1]),
        ('a [mm],b [mm]\n"1,205",0.5\n950,2\n', [1205, 950]),
        ("a [mm];b [mm]\n1.205;1.000,5\n950;2\n", [1205, 950]),
        ("a [mm]\n1,25\n-0,5\n3\n", [1.25, -0.5, 3]),
        ("a [mm]   b [mm]\n 1.5   2\n 2.5   3\n", [1.5, 2.5]),
        ("Vessel,Hull\nSerial,12\n\nname,a [mm]\nAft,1\nFore,2\n", [1, 2]),
        ("2024-01-02,12:00\na [mm],b [mm]\n1,2\n3,4\n", [1, 3]),
        ("a [mm],1,2,3\n0.5,7,8,9\n1.5,7,8,9\n", [0.5, 1.5]),
        ("a [mm],b [mm],note\n1,2\n3,4,x;y\n5,6,z;w\n", [1, 3, 5]),
    ],
)
def test_the_table_settles_what_a_cell_leaves_open(table, text, values):
    assert table(text).numbers("a", "mm").tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a [mm]\tb [mm]\n1,205\t1\n", r"row 2, column 'a \[mm\]': '1,205' may mean"),
        ("a [mm];b [mm]\n950;1\n1.205;2\n", "row 3.*may mean"),
        ("a [mm];b [mm]\n1.205;1\n2.100;2\n", "row 2.*may mean.*point"),
        ("a [mm]\tb [mm]\n0\t1\n2.100\t2\n", "row 3.*may mean.*point"),
        ("a [mm];b [mm]\n1.205;0,5\n", "row 2.*may mean"),
        ("a [mm],b [mm]\n1,2\n\n,3\n", "row 4, column 'a .*empty"),
        ("a [mm],b [mm]\n1,2\nabout 3,3\n", "row 3.*'about 3' is not a number"),
        ("a [mm],b [mm]\n1,2\n1,5,2\n3,4\n", "row 3: it has 3 cells"),
        ("a,b [mm]\n1,2\n", r"'a' has no unit.*a \[mm\]"),
        ("a [kg],b [mm]\n1,2\n", "mass, not length"),
        ("a [furlong],b [mm]\n1,2\n", "'furlong' is not known"),
        ("b [mm]\n1\n", "no column 'a'"),
        ("a [mm],A [mm]\n1,2\n", "columns 1 and 2 are both named"),
        ("a [mm],b [mm]\n1,2\n3,4\na [mm],b [mm]\n5,6\n7,8\n", "row 4.*two records"),
        ("a [mm],b [mm]\n1,2\n3,4\n5,6\n9,12\n", "row 5: it holds the sums"),
        ('a [mm],note\n1,"open\n2,x\n3,y\n', "row 2: a quotation mark"),
        ("a [mm],b [mm]\n", "no rows"),
        ("1,2.5\n3,4.5\n", "no header"),
        ("", "empty"),
    ],
)
def test_faults_are_named(table, text, message):
    with pytest.raises(InputError, match=rf"^t\.csv.*{message}"):
        table(text).numbers("a", "mm")


def test_a_table_of_words_is_found_by_its_expected_columns(table):
    text = "Plant,North\n\nfile,label\n007.wav,1\n010.wav,worn\n"
    assert table(text, expect=["file"]).texts("label") == ["1", "worn"]


def test_an_edited_table_takes_typed_numbers_and_skips_empty_rows():
    frame = pd.DataFrame({"x [mm]": ["0,35", "", "1.2 cm"], "Name": ["a", None, "b"]})
    edited = Table.from_frame(frame, "Bearings")
    assert edited.numbers("x").tolist() == [0.35, 12]
    assert edited.place(1, "x") == "Bearings, row 3, column 'x [mm]'"


@pytest.mark.parametrize(
    ("delimiter", "mark", "end", "encoding"),
    [(",", ".", "\n", "utf-8"), (";", ",", "\r\n", "cp1252"), ("\t", ".", "\r", "utf-16")],
)
def test_a_long_file_reads_like_a_short_one(tmp_path, monkeypatch, delimiter, mark, end, encoding):
    monkeypatch.setattr("shaftwright.files.grids.delimited._BLOCK_BYTES", 20_000)
    values = np.random.default_rng(0).normal(size=(12_000, 2)).round(4)
    rows = [[*pair, f"two{end}lines" * (i % 7 == 0)] for i, pair in enumerate(values.tolist())]
    rows[6_000][2], rows[7_000][0] = "née", f"{rows[7_000][0]} mm".replace(".", mark)
    rows[9_000][1] = "broken"
    rows = [["a [mm]", "b [mm]", "Note"], *rows[:8_000], [], *rows[8_000:], ["Total", 1]]
    path = tmp_path / "long.csv"
    path.write_bytes(as_text(rows, delimiter, mark, end).encode(encoding))
    long = read_table(path)
    assert np.array_equal(long.numbers("a"), values[:, 0])
    assert long.texts("Note", blanks=True)[5_999:6_001] == ["two lines", "née"]
    with pytest.raises(InputError, match=r"row 9003, column 'b \[mm\]': 'broken'"):
        long.numbers("b")
    chunks = [chunk.numbers("a") for chunk in table_chunks(path)]
    assert len(chunks) > 3 and np.array_equal(np.concatenate(chunks), values[:, 0])


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("#1 bearing [kg],#2 bearing [kg]", ["#1 bearing", "#2 bearing"]),
        ("# Aft [kg],#2 [kg]", ["Aft", "#2"]),
        ("%Aft [kg],% of rating", ["Aft", "% of rating"]),
    ],
)
def test_only_the_start_of_a_header_row_is_a_comment_mark(table, header, names):
    assert [column.name for column in table(f"{header}\n1.5,2\n2.5,3\n").columns] == names


def test_a_name_with_a_number_sign_is_no_closing_comment(table):
    read = table("Bearing,Load [kN]\n# 1 aft,250\n# 2 forward,60\n# exported by hand\n")
    assert read.texts("Bearing") == ["# 1 aft", "# 2 forward"]
    assert read.numbers("Load").tolist() == [250, 60]
