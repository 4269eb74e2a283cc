"""Names that look like markup stay text on the pages, in the charts and in the reports."""

import base64
import html
import io
import json
import re

import openpyxl
import pandas as pd
import pytest

from pages.widgets.text import plain, plain_label
from shaftwright.alignment.advice.bolts import BoltLayout
from shaftwright.alignment.session import practice
from shaftwright.alignment.session.plant import Gauges, engine_of
from shaftwright.alignment.session.record import Session
from shaftwright.charts.condition import trend_chart
from shaftwright.charts.load_limits import advice_chart
from shaftwright.files.export import write_table
from shaftwright.forecasting.trend.assessment import assess
from shaftwright.forecasting.trend.reading import read_history
from shaftwright.loads import methods
from shaftwright.loads.limits import Limits
from shaftwright.loads.twin import Twin, service_log
from shaftwright.mechanics import line as lines
from shaftwright.mechanics import raft as rafts
from shaftwright.progress import silent
from shaftwright.reports.document import Figure, Report, Section
from shaftwright.reports.layout import lay_out
from shaftwright.reports.output import report_bytes, to_html, to_pdf
from shaftwright.workspace.areas import (
    alignment,
    load_limits,
    load_logs,
    loads,
    pressure_advice,
    raft,
    raft_report,
    shaft,
    signals,
)
from shaftwright.workspace.store import Workspace

# Markdown, HTML, Typst, a spreadsheet and a Vega expression would each read a part of these.
TAG = "<b>"
BEARING = f'No. 2 [aft] "x" {TAG}'
FORMULA = f"=1+2 {TAG}"
CODE = f"#panic() {TAG}"
BACKSLASH = f'Aft\\upper \\" {TAG}'


def renamed(toml, names):
    for old, new in names.items():
        assert f'"{old}"' in toml
        toml = toml.replace(f'"{old}"', json.dumps(new))
    return toml


def add_line_and_session(project):
    names = {shaft.EXAMPLE_NAME: CODE, "Intermediate": BEARING, "Stern tube": FORMULA}
    names |= {"hot, light": BACKSLASH, "Intermediate shaft to engine": f"Flange {TAG}"}
    text = renamed(lines.example_text("6s60mc"), names).replace('"Assumed"', json.dumps(CODE))
    line = shaft.LINES.load(shaft.LINES.add_text(project, text, "line.toml"))
    design = Gauges(line).design()
    session = Session(
        name=FORMULA,
        design_source=line.name,
        readings=design.readings,
        layout=BoltLayout.of(engine_of(line)),
        practice=practice.hidden_plant(line, 9),
        synthetic=True,
    )
    measured = session.measured(practice.gauge_readings(session, design))
    alignment.start_session(project, measured, design)


def add_raft_and_campaign(project):
    names = {"Small raft": CODE, "Aft": BEARING, "Middle": BACKSLASH, "S1": FORMULA, "P1": CODE}
    drawn = raft.RAFTS.parse(renamed(rafts.example_text("small"), names), "raft.toml")
    drawn = drawn.zoned([f"{at.x_mm:g} {TAG}" for at in drawn.springs])
    raft.RAFTS.save_text(project, drawn.to_toml(), "raft.toml")
    twin = Twin.build(drawn)
    made = twin.campaign()
    tables = {role: loads.save_table(project, role, getattr(made, role)) for role in loads.ROLES}
    model = methods.train(loads.campaign_from(tables))
    loads.save_model(project, FORMULA, model, tables.values())
    level = model.predict(model.reference_mpa).loads[0]
    limits = Limits(model.rig.loads, model.rig.load_units, level - 30, level + 30)
    load_limits.save_limits(project, None, loads=limits)
    week = service_log(twin, rows=100, leaks={FORMULA: 0.38})
    log = signals.save_table(project, CODE, week.table, purpose=load_logs.LOG)
    load_logs.watch_log(project, silent, model=FORMULA, log=log.name)
    pressure_advice.take_present_from(project, None, load_logs.WATCHED_LOGS.items(project)[0])


@pytest.fixture(scope="module")
def vessel(tmp_path_factory):
    project = Workspace(tmp_path_factory.mktemp("text") / "workspace").create_project(CODE)
    add_line_and_session(project)
    add_raft_and_campaign(project)
    return project


def markdown_of(page):
    for element in [*page.main, *page.sidebar]:
        proto = getattr(element, "proto", None)
        yield from (str(getattr(proto, part, "")) for part in ("body", "label", "help"))
        if element.type in ("radio", "button_group"):
            yield from map(str, proto.options)


def lettering_of(page):
    """The words drawn in an HTML report's charts."""
    charts = b"".join(map(base64.b64decode, re.findall(r'base64,([^"]+)', page))).decode()
    return html.unescape(" ".join(re.findall(r">([^<]+)</text>", charts)))


@pytest.mark.parametrize(
    ("name", "tabs", "shown"),
    [
        ("overview", {}, CODE),
        ("shaft_line", {}, BEARING),
        ("shaft_fitting", {"fitting": "Gap and sag"}, f"Flange {TAG}"),
        ("engine_alignment", {"alignment tab": "Settings"}, CODE),
        ("raft_model", {}, f"1600 {TAG}"),
        ("bearing_loads", {"loads view": "Model"}, BACKSLASH),
        ("pressure_advice", {}, CODE),
        ("load_monitor", {}, TAG),
    ],
)
def test_a_page_escapes_names(vessel, open_page, name, tabs, shown):
    page = open_page(name, vessel)
    texts = list(markdown_of(page))
    for key, tab in tabs.items():
        page.session_state[key] = tab
        texts += markdown_of(page.run())
    assert not page.exception
    assert [text for text in texts if TAG in text] == []
    assert any(plain(shown) in text or plain_label(shown) in text for text in texts)


@pytest.mark.parametrize(
    ("area", "kind", "charted"),
    [
        (shaft, shaft.LINES, BACKSLASH),
        (alignment, alignment.SESSIONS, BEARING),
        (raft_report, loads.MODELS, f"{BACKSLASH} [kg]"),
    ],
    ids=["shaft", "alignment", "raft"],
)
def test_a_report_prints_and_charts_names_as_typed(vessel, area, kind, charted):
    report = area.report(vessel, kind.items(vessel)[0])
    layout = lay_out(report)
    page = to_html(layout).decode()
    assert TAG not in page and BEARING in html.unescape(page)
    assert charted in lettering_of(page)
    assert to_pdf(layout).startswith(b"%PDF")

    workbook = openpyxl.load_workbook(io.BytesIO(report_bytes(report, ".xlsx")))
    cells = [cell for sheet in workbook for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" for cell in cells)
    texts = [(at.parent.title, at.value) for at in cells if at.data_type == "s" and at.row > 1]
    assert [
        found for found in texts if re.fullmatch(r"[-+−]?[\d.,]+( [a-zA-Z%]{1,3})?", found[1])
    ] == []


def test_a_trend_and_advice_are_charted_under_their_names(vessel, tmp_path):
    header = f"{BACKSLASH} [g]"
    write_table(pd.DataFrame({"Time [h]": range(20), header: 1.5}), tmp_path / "trend.csv")
    model = loads.model_of(loads.MODELS.items(vessel)[0])
    advice = pressure_advice.advice_of(model, load_limits.limits_item(vessel), None, None)
    charts = [
        trend_chart(assess(read_history(tmp_path / "trend.csv")).subject),
        advice_chart(advice, 1),
    ]
    figures = Section("Charts", [Figure("Chart", chart) for chart in charts])
    page = report_bytes(Report("Charts", CODE, [], "", True, [figures]), ".html").decode()
    assert header in lettering_of(page) and f"{BACKSLASH} [kg]" in lettering_of(page)
