"""What a stored session, study or network was made from, wherever it shows."""

import zipfile

import pandas as pd
import pytest

from shaftwright.alignment.advice.tables import read_design
from shaftwright.mechanics.line import example_text
from shaftwright.progress import silent
from shaftwright.reports.output import report_bytes
from shaftwright.results import ResultTable
from shaftwright.workspace.areas import alignment, shaft, signals
from shaftwright.workspace.provenance import changes, dependents
from shaftwright.workspace.store import Workspace

TEXT = example_text("6s60mc")
CRANK_LIMIT = '\n[[limit]]\nquantity = "crank_vertical_mm"\nhigh = 0.04\n'
STRESS_LIMIT = '\n[[limit]]\nquantity = "stress_MPa"\nhigh = 31\n'


def raise_the_intermediate_bearing(project):
    line = shaft.LINES.load(shaft.LINES.require(project, shaft.EXAMPLE_NAME))
    shaft.LINES.save_model(project, line.with_bearings_moved({"Intermediate": 0.05}))


@pytest.fixture
def accepted(open_page, project, design):
    """A session that was started on the page, and then accepted."""
    shaft.LINES.save_text(project, TEXT, "line.toml")
    page = open_page("engine_alignment", project)
    next(button for button in page.button if button.label == "Start the session").click().run()
    (item,) = alignment.SESSIONS.items(project)
    own = {reading.name: reading.target for reading in design.readings}
    return alignment.save_session(project, item, alignment.SESSIONS.load(item).measured(own))


def test_only_what_the_design_used_of_a_line_outdates_it(project, accepted):
    alignment.study(project, silent, line=shaft.EXAMPLE_NAME, plants=1, methods=["auto"])
    results = [accepted, *alignment.STUDIES.items(project)]
    for text, outdated in ((CRANK_LIMIT, True), ("# A comment", False), (STRESS_LIMIT, False)):
        line = shaft.LINES.save_text(project, TEXT + text, "line.toml")
        assert [bool(changes(project, result)) for result in results] == [outdated] * 2
    assert set(dependents(project, line)) == set(results)
    project.delete(line)
    assert all("was deleted" in changes(project, result)[0] for result in results)


def test_a_signed_record_stays_and_says_that_its_design_changed(open_page, project, accepted):
    before = alignment.report(project, accepted)
    raise_the_intermediate_bearing(project)
    page, after = open_page("engine_alignment", project), alignment.report(project, accepted)
    assert "changed" in page.warning[0].value and not page.success
    assert alignment.TOPICS[0].statuses(project)[0].verdict.headline == "Out of date"
    assert after.sections[0].blocks[0] == before.sections[0].blocks[0]
    assert after.sections[0].blocks[0].headline == "Accepted after 0 moves"
    assert not before.out_of_date and "is out of date" in report_bytes(after, ".html").decode()


def test_only_the_columns_that_were_used_outdate_an_uploaded_design(project, session, test_data):
    frame = pd.read_csv(test_data / "engine/design.csv").assign(**{"Other [kN]": 1.0})
    design = read_design(*(test_data / f"engine/{name}.csv" for name in ("design", "targets")))
    table = signals.save_table(project, "Theirs", frame)
    used = alignment.table_input(table.name, table, design.readings)
    theirs = session.model_copy(update={"readings": design.readings, "practice": None})
    item = alignment.start_session(project, theirs, design, [used])
    for column, outdated in (("Other [kN]", False), ("Thrust bearing [kN]", True)):
        signals.save_table(project, "Theirs", frame.assign(**{column: frame[column] + 1}))
        assert bool(changes(project, item)) == outdated


def test_the_report_holds_the_older_session_that_the_page_shows(
    open_page, project, accepted, session, design
):
    real = session.model_copy(update={"name": "Newer", "practice": None})
    alignment.start_session(project, real.measured({"Main 8 load": 120.0}), design)
    page = open_page("engine_alignment", project)
    page.selectbox(key=f"pick {alignment.SESSIONS.key}").select(accepted.name).run()
    blocks = alignment.report(project, accepted).sections[0].blocks
    printed = next(block.frame for block in blocks if isinstance(block, ResultTable))
    pd.testing.assert_frame_equal(page.dataframe[0].value, printed, check_dtype=False)
    assert printed["Measured"][1] == pytest.approx(design.readings[1].target)
    assert [s.item.name for s in alignment.TOPICS[0].statuses(project)] == ["Newer", accepted.name]


def test_results_of_format_1_follow_their_line(test_data, tmp_path):
    zipfile.ZipFile(test_data.parent / "stored/format_1/workspace.zip").extractall(tmp_path)
    root = next(tmp_path.rglob("workspace.sqlite")).parent
    project = next(each for each in Workspace(root).projects() if alignment.SESSIONS.items(each))
    results = [*alignment.SESSIONS.items(project), *alignment.STUDIES.items(project)]
    assert len(results) > 1 and not any(changes(project, result) for result in results)
    assert alignment.TOPICS[0].statuses(project)[0].verdict.state == "good"
    raise_the_intermediate_bearing(project)
    assert all(changes(project, result) for result in results)


def test_without_torch_only_the_papers_adviser_is_refused(cli, test_data, monkeypatch, tmp_path):
    monkeypatch.setattr("shaftwright.learning.methods.find_spec", lambda name: None)
    tables = [f"--{name}={test_data}/engine/{name}.csv" for name in ("design", "targets")]
    advice = ("align", "next", *tables, f"--history={test_data}/engine/history.csv")
    assert cli(*advice).code == 0
    for command in (
        (*advice, "--method=fine-tune"),
        ("align", "pretrain", *tables, "--out", tmp_path / "m"),
    ):
        refused = cli(*command)
        assert refused.code == 2 and "networks" in refused.err
