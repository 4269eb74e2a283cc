import io
from html.parser import HTMLParser

import altair as alt
import openpyxl
import pandas as pd
import pypdf
import pytest
import typst

from shaftwright.errors import InputError
from shaftwright.reports import document
from shaftwright.reports.numbers import Amount
from shaftwright.reports.output import report_bytes, write_report
from shaftwright.results import ResultTable, Verdict

TYPED = ["<script>alert(1)</script>", '#panic("x") *b* $x$', "=1+2", "{{ 7 * 7 }}"]


def report_with(name):
    frame = pd.DataFrame({"Bearing": [name, "Aft"], "Load [kN]": [267.2243, -0.00001]})
    chart = (
        alt.Chart(frame.set_axis(["name", "load"], axis=1)).mark_bar().encode(x="load", y="name")
    )
    blocks = [
        name,
        Verdict(name),
        document.Facts({name: name}),
        ResultTable("Loads", frame),
        document.Figure(name, chart),
        document.Signatures([name]),
    ]
    return document.Report("Record", name, [name], "Beam", True, [document.Section(name, blocks)])


def pdf_text(report):
    pages = pypdf.PdfReader(io.BytesIO(report_bytes(report, ".pdf"))).pages
    return " ".join(page.extract_text() for page in pages)


class Read(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.sources = set(), "", []
        self.feed(html.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("name", TYPED)
def test_typed_markup_stays_text_in_every_format(name):
    report = report_with(name)
    html = Read(report_bytes(report, ".html"))
    assert html.text.count(name) >= 9 and "script" not in html.tags
    assert [source[:5] for source in html.sources] == ["data:"]
    printed = pdf_text(report)
    assert printed.count(name) >= 7
    assert all(fact in printed for fact in ("267.2", "Synthetic", "Shaftwright 0.", "Beam"))
    book = openpyxl.load_workbook(io.BytesIO(report_bytes(report, ".xlsx")))
    cell = book["1 Loads"]["A2"]
    assert (cell.value, cell.data_type, book["1 Loads"]["B2"].value) == (name, "s", 267.2243)


def test_names_in_other_scripts_print():
    if "Noto Sans CJK KR" not in typst.Fonts().families():
        pytest.skip("the Noto CJK fonts are not installed")
    printed = pdf_text(report_with("船体 선박 Корпус\x01"))
    assert all(word in printed for word in ("船体", "선박", "Корпус"))


def test_a_letter_that_no_font_has_is_named_rather_than_boxed(tmp_path):
    with pytest.raises(InputError, match="Install a font"):
        write_report(report_with("\U00030000"), tmp_path / "report.pdf")
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("rows", [3, *range(20, 44, 4), 80])
def test_the_last_page_has_the_signatures_with_their_heading_and_something_signed(rows):
    loads = ResultTable("Loads", pd.DataFrame({"Bearing": ["Aft"] * rows}))
    signatures = ["It is no approval.", document.Signatures(["Foreman", "Owner", "Surveyor"])]
    sections = [document.Section("Result", [loads]), document.Section("Approval", signatures)]
    report = document.Report("Record", "Hull 12", ["A line"], "Beam", False, sections)
    last = pypdf.PdfReader(io.BytesIO(report_bytes(report, ".pdf"))).pages[-1].extract_text()
    assert all(words in last for words in ("Approval", "no approval", "Record, Hull 12", "Owner"))
    assert "Aft" in last or rows == 40  # a table that ends at the foot of a page cannot move


def test_every_format_has_the_whole_verdict_and_says_first_what_is_out_of_date():
    verdict = Verdict("One check fails", "bad", "Aft is at 0.39 mrad.", ("the oil film", "whirl"))
    facts = document.Facts({"Load": Amount(-267.2243, "kN", 1), "Moves": 2, "Hull": "007"})
    sections = [document.Section("Result", [verdict, facts])]
    report = document.Report("Record", "Hull", [], "Beam", False, sections, ["The line changed."])
    book = openpyxl.load_workbook(io.BytesIO(report_bytes(report, ".xlsx")))
    rows = [row for sheet in book for row in sheet.values]
    texts = Read(report_bytes(report, ".html")).text, pdf_text(report)
    said = "Out of date", "The line changed.", "One check fails", "0.39 mrad", "oil film", "whirl"
    for text in (*texts, str(rows)):
        places = [text.index(words) for words in said]
        assert places == sorted(places) and "Act" in text and "Not checked" in text
    assert all("−267.2 kN" in text for text in texts)
    assert [row[1:] for row in rows[-3:]] == [
        ("Load", -267.2243, "kN"),
        ("Moves", 2, None),
        ("Hull", "007", None),
    ]
