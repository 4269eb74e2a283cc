"""The frame round the pages, and the pages of the Project group."""

import html
import io
from dataclasses import replace

import pypdf
import pytest
from markdown_it import MarkdownIt

from pages.widgets import reports
from pages.widgets.navigation import PAGES
from pages.widgets.text import plain_label
from shaftwright.reports.output import report_bytes
from shaftwright.workspace.archive import export_project, import_project
from shaftwright.workspace.areas import defects, load_limits, signals, trends
from shaftwright.workspace.store import Workspace
from shaftwright.workspace.vessel import overview

NAMES = [name for group in PAGES.values() for name, _, _ in group]
RESULTS = ("dataframe", "metric", "plotly_chart", "vega_lite_chart", "download_button", "subheader")


def messages(page):
    boxes = [*page.success, *page.info, *page.warning, *page.error]
    return " ".join(box.value for box in boxes).replace("\\", "")


def verdicts(project):
    return [(at.item.name, at.verdict) for found in overview(project).values() for at in found]


def button(page, label):
    return next(each for each in page.button if each.label.startswith(label))


@pytest.mark.parametrize("name", [name for name in NAMES if name != "live"])  # It has its demo.
def test_every_page_shows_a_result_of_the_example_and_changes_nothing(name, example, open_page):
    before = example.state()
    page = open_page(name, example)
    assert any(page.main.get(kind) for kind in RESULTS)
    assert example.state() == before and example.jobs() == []
    # Screen readers get a widget's label as it was written.
    labels = [each.label for each in page.main if hasattr(each, "label")]
    assert [label for label in labels if "\\" in label] == []
    said = " ".join([messages(page), *(each.value for each in page.caption)]).replace("\\", "")
    private = [item.kind for item in example.items() if "_" in item.kind]
    private += [str(example.workspace.root), " --"]
    assert [word for word in private if word in said] == []


@pytest.mark.parametrize("name", [name for name in NAMES if name != "tour"])
def test_every_page_opens_in_an_empty_project(name, project, open_page):
    page = open_page(name, project)
    assert page.title and not page.error


def test_the_example_is_all_marked_as_synthetic(example):
    typed_by_the_user = {load_limits.LIMITS.key, signals.TABLE_CHOICES.key}
    assert {item.kind for item in example.items() if not item.synthetic} <= typed_by_the_user
    assert all(at.item.synthetic for found in overview(example).values() for at in found)


def test_the_tour_runs_live_to_its_end_whatever_was_done_to_the_example(example, open_page):
    for item in example.items():
        example.delete(item)
    page = open_page("tour", example)
    assert "checks pass" in messages(page)
    assert "fail" in messages(page.slider[0].set_value(-2.0).run())
    button(page, "Next").click().run()
    for _ in range(3):
        if "Accepted" not in messages(page):
            button(page, "Make the move").click().run()
    assert "Accepted after" in messages(page)
    for said in ("trained range", "too high", "to the limit", "Outer race"):
        button(page, "Next").click().run()
        assert not page.exception and said in messages(page)
    assert example.items() == []


def test_the_example_travels_whole_to_another_machine(example, tmp_path):
    archive = io.BytesIO()
    export_project(example, archive)
    arrived = import_project(Workspace(tmp_path / "another machine"), archive, "hull.zip")
    assert verdicts(arrived) == verdicts(example)


def test_the_reports_page_offers_each_report_of_the_chosen_item(example, open_page, monkeypatch):
    offered = []
    monkeypatch.setattr(reports, "report_downloads", lambda build, name: offered.append(build()))
    page = open_page("reports", example)
    assert len(offered) == 6
    for report in offered:
        first = pypdf.PdfReader(io.BytesIO(report_bytes(report, ".pdf"))).pages[0].extract_text()
        assert all(word in first for word in (report.title, "Inputs", "Method", "Synthetic data"))
    lines = page.main.selectbox[0]
    (other,) = set(lines.options) - {lines.value}
    lines.set_value(other).run()
    names = [offered[at].subject.split(" · ")[0] for at in (0, 1, 6, 7)]
    assert names == [lines.options[0]] * 2 + [other] * 2


def test_a_deleted_project_gives_way_to_no_other(project, open_page):
    other = project.workspace.create_project("Hull 13")
    project.workspace.delete_project(project)
    page = open_page("shaft_line", project)
    assert page.title[0].value == "Project not found" and not page.main.button
    page.sidebar.selectbox[0].set_value(other.id).run()
    assert page.title[0].value == "Shaft line" and page.session_state["project"].id == other.id


@pytest.mark.parametrize(
    "name", ["V1 [MPa]", "a*b* _c_ `d` $e$", "[a](b) <i> &amp; :red[x]", "1. x"]
)
def test_a_label_holds_neither_backslashes_nor_markup(name):
    label = plain_label(name)
    assert "\\" not in label
    assert MarkdownIt().render(label) == f"<p>{html.escape(label, quote=False)}</p>\n"


def test_the_overview_shows_the_worst_of_several_items_first(example, open_page):
    item = trends.TRENDS.items(example)[0]
    trends.save_settings(example, item, limits={"RMS": 0.2}, least_rise=0.1)
    trends.save_history(example, replace(trends.load_history(item).rows(slice(30)), name="Newer"))
    for check in defects.CHECKS.items(example):
        example.delete(check)
    page = open_page("overview", example)
    assert "Limit reached" in [each.value for each in page.subheader]
    assert any("Newer" in each.proto.label for each in page.main.get("page_link"))
