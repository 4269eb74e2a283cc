import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwright.alignment.advice.bolts import BoltLayout, JackingBolt
from shaftwright.alignment.session import log
from shaftwright.alignment.session.chocks import chock_heights
from shaftwright.alignment.session.guide import Standing
from shaftwright.alignment.session.practice import gauge_readings
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.reports.alignment_record import alignment_record
from shaftwright.reports.output import report_bytes
from shaftwright.workspace.areas import alignment
from shaftwright.workspace.project import Conflict
from shaftwright.workspace.store import Workspace

POINTS = ((0, 1000), (0, -1000), (8000, 0))
PLACES = [(0, 1000), (0, -1000), (8000, 1000), (8000, -1000), (4000, 500)]
LAYOUT = BoltLayout(
    points_mm=POINTS,
    bolts=[
        JackingBolt(name=f"B{i}", x_mm=x, y_mm=y, pitch_mm=2) for i, (x, y) in enumerate(PLACES)
    ],
)


def test_bolts_follow_the_plane_in_millimetres_and_turns():
    steps = LAYOUT.instructions(np.array([1.0, 0.0, -0.5])).frame
    assert list(steps["Direction"]) == ["Up", "Leave", "Leave", "Down", "Up"]
    assert list(steps["Move [mm]"]) == [1, 0, 0, 1, 0.25]
    assert list(steps["Turn [°]"]) == [180, 0, 0, 180, 45]


@given(st.lists(st.floats(-3, 3), min_size=3, max_size=3))
def test_bolt_moves_give_back_the_heights(move):
    assert LAYOUT.heights_mm(LAYOUT.bolts_mm(np.array(move))) == pytest.approx(move, abs=0.011)


def test_the_plane_is_the_engines(line):
    layout, engine = BoltLayout.of(line.engine), line.engine
    x, y = np.transpose([(bolt.x_mm, bolt.y_mm) for bolt in layout.bolts])
    assert layout.weights == pytest.approx(engine.plane(x, y))
    assert BoltLayout.from_table(Table.from_frame(layout.table(), "Bolts")) == layout


@pytest.mark.parametrize(
    ("rows", "message"),
    [([0, 1, 3, 4, 5], "no row is named h3"), ([0, 1, 2, 3, 4], "three bolts")],
)
def test_a_faulty_layout_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        BoltLayout.from_table(Table.from_frame(LAYOUT.table().iloc[rows], "Bolts"))


def test_a_twist_is_blamed_on_a_bolt_only_if_it_can_be():
    with pytest.raises(InputError, match=r"leave 'B4' 0\.50 mm out"):
        LAYOUT.heights_mm(np.array([0, 0, 0, 0, 0.5]))
    corners = BoltLayout(points_mm=POINTS, bolts=LAYOUT.bolts[:4])
    with pytest.raises(InputError, match=r"leave a bolt 0\.50 mm out"):
        corners.heights_mm(np.array([0.5, 0, 0, 0]))


def test_hundredths_are_not_shown_as_a_fraction(design):
    dial = design.readings[-1].model_copy(update={"unit": "1/100 mm", "tolerance": 5.0})
    assert dial.shown(7) == "7.0 × 1/100 mm"


def test_a_twisting_or_incomplete_move_is_refused(session):
    names = session.layout.names
    with pytest.raises(InputError, match="out of the others' plane"):
        session.moved(dict(zip(names, [0.5, 0.5, 0.5, -0.5], strict=True)))
    with pytest.raises(InputError, match="Enter 0 if it was left alone"):
        session.moved({names[0]: 0.5})


def test_no_advice_exceeds_a_bolts_travel(session, design):
    tight = [
        bolt.model_copy(update={"up_mm": 0.1, "down_mm": 0.1}) for bolt in session.layout.bolts
    ]
    layout = session.layout.model_copy(update={"bolts": tight})
    session = session.model_copy(update={"layout": layout})
    standing = Standing.of(session.measured(gauge_readings(session, design)), design)
    assert standing.verdict == "unreachable"
    assert max(map(abs, standing.advised_bolts().values())) == pytest.approx(0.1)


def test_a_correction_takes_the_old_entrys_place_and_keeps_it_visible(session, design):
    first, name = gauge_readings(session, design), design.readings[0].name
    session = session.measured(first | {name: 7.0}).moved(dict.fromkeys(session.layout.names, 0.2))
    session = session.measured(gauge_readings(session, design)).corrected(1, first, "Tonnes")
    history = session.history()
    assert history.values[0, 0] == first[name]
    assert history.heights_mm == pytest.approx(np.array([[0, 0, 0], [0.2, 0.2, 0.2]]))
    whole = log.whole_log(session).query("Item == @name")
    assert list(whole["State"]) == ["Replaced by entry 4", "Stands", "Stands, corrects entry 1"]
    assert list(whole["Step"]) == ["Measurement 1", "Measurement 2", "Measurement 1"]
    assert whole["Remark"].iloc[-1] == "was 7"
    with pytest.raises(InputError, match="not a current entry"):
        session.corrected(1, first, "Again")
    withdrawn = session.withdrawn(2, "Never made")
    assert withdrawn.moves == 0 and len(withdrawn.entries) == 5


def test_a_query_is_corrected_confirmed_or_left_out(session, design):
    first, name = gauge_readings(session, design), design.readings[2].name
    standing = Standing.of(session.measured(first | {name: 3.0}), design)
    (query,) = standing.advice.queries
    answers = [(0.03, False), (None, False), (None, True)]
    verdicts = [Standing.of(standing.answered(query, *each), design).verdict for each in answers]
    assert verdicts == ["move", "move", "unreachable"]


def test_chocks_shrink_to_their_gaps_and_lapse_with_a_move(session):
    heights = chock_heights({"P1": 40.0}, 0.5).frame
    assert heights["Chock height [mm]"][0] * 0.995 == pytest.approx(40)
    assert heights["Allowance [mm]"][0] == pytest.approx(0.201, abs=1e-3)
    gauged = session.gauged({"P1": 40.0}, 0.1)
    assert gauged.gaps().values == {"P1": 40}
    assert gauged.moved(dict.fromkeys(session.layout.names, 0.1)).gaps() is None
    with pytest.raises(InputError, match="check its unit"):
        session.gauged({"P1": 0.04}, 0.1)


def test_a_session_resumes_after_a_restart_and_two_tabs_lose_nothing(project, session, design):
    item = alignment.start_session(project, session, design)
    measured = session.measured(gauge_readings(session, design))
    alignment.save_session(project, item, measured)
    with pytest.raises(Conflict):
        alignment.save_session(project, item, session.measured({design.readings[0].name: 1.0}))
    (reopened,) = Workspace(project.workspace.root).projects()
    resumed = alignment.standing(reopened, alignment.SESSIONS.items(reopened)[0])
    assert resumed.session == measured
    expected = Standing.of(measured, design).advice.move_mm
    assert resumed.advice.move_mm == pytest.approx(expected, abs=0.01)


def test_the_example_is_accepted_and_its_record_is_complete(example):
    (status,) = alignment.TOPICS[0].statuses(example)
    assert status.verdict.headline.startswith("Accepted after")
    html = report_bytes(alignment.report(example, status.item), ".html").decode()
    for words in ("Replaced by entry 2", "typed in tonnes", "Chock height", "Surveyor", "4.2.3"):
        assert words in html


def test_an_unfinished_record_says_so_and_keeps_notes_as_text(session, design):
    note = {"note": "<script>alert(1)</script> #panic()"}
    session = session.measured(gauge_readings(session, design), circumstances=note)
    record = alignment_record(Standing.of(session, design), "Hull 12")
    html = report_bytes(record, ".html").decode()
    assert "not finished" in html and "(practice)" in html and "<script>alert" not in html
    assert report_bytes(record, ".pdf").startswith(b"%PDF")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(**{"x [mm]": -table["x [mm]"]}), "x is forward"),
        (lambda table: table.replace("B1", "Aft port"), "other side than its name"),
        (lambda table: table.replace("B0", "Stbd 1"), "other side than its name"),
        (lambda table: in_metres(table, table.index < 3), "far outside"),
        (lambda table: in_metres(table, table.index >= 3), "far closer together"),
    ],
)
def test_coordinates_that_would_jack_the_wrong_bolt_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        BoltLayout.from_table(Table.from_frame(change(LAYOUT.table()), "Bolts"))


def in_metres(table, rows):
    table.loc[rows, ["x [mm]", "y [mm]"]] /= 1000
    return table


def test_a_wrong_target_is_put_right_without_entering_the_record_again(session, design):
    wrong = (design.readings[0].model_copy(update={"target": 500.0}), *design.readings[1:])
    first = session.model_copy(update={"readings": wrong}).measured(gauge_readings(session, design))
    first = first.moved(dict.fromkeys(session.layout.names, 0.1))

    second = first.revised("Second", design.readings, session.layout)

    assert (second.entries, second.continues) == (first.entries, "Practice")
    assert Standing.of(second, design).advice.reachable
    with pytest.raises(InputError, match="keep the same bolts"):
        first.revised("Third", design.readings, LAYOUT)


def test_a_withdrawn_move_is_put_back_in_its_place(session, design):
    first = gauge_readings(session, design)
    made = session.measured(first).moved(dict.fromkeys(session.layout.names, 0.2)).measured(first)
    with pytest.raises(InputError, match="Nothing is filled in"):
        made.corrected(2, {}, "Empty boxes")
    with pytest.raises(InputError, match="not withdrawn"):
        made.restored(2, "It stands")
    back = made.withdrawn(2, "Never made").restored(2, "It was made")
    assert back.history().heights_mm[-1] == pytest.approx([0.2, 0.2, 0.2])
    assert not back.withdrawals() and not back.awaits_readings
    assert list(log.steps_table(back)["State"])[1::2] == [
        "Withdrawn by entry 4",
        "Undone by entry 5",
    ]
    assert log.steps_table(back)["State"][4] == "Stands, puts back entry 2"


def test_a_move_beyond_the_travel_is_queried_until_it_is_confirmed(session, design):
    def lifted(start, mm):
        return Standing.of(start.moved(dict.fromkeys(session.layout.names, mm)), design)

    within = lifted(session.measured(gauge_readings(session, design)), 5.0)
    assert within.verdict == "unread"
    beyond = lifted(within.session, 1.5)
    (query,) = beyond.queries
    assert "6.50 mm up from the start, but its travel is 5 mm" in query.message
    confirmed = beyond.answered(query, None)
    assert [lifted(confirmed, mm).verdict for mm in (-0.5, 0.5)] == ["unread", "query"]


def test_the_first_readings_are_confirmed_in_words_after_each_change(session, design):
    first = gauge_readings(session, design)
    standing = Standing.of(session.measured(first), design)
    confirmed = standing.confirmed_in_words()
    changed = confirmed.corrected(1, first | {"Cylinder 6 horizontal": 0.02}, "Sign")
    asked = [Standing.of(each, design).awaits_confirmation for each in (confirmed, changed)]
    assert standing.awaits_confirmation and asked == [False, True]


def test_the_words_follow_the_crank_sheets_signs(design):
    assert design.in_words(np.array([98.0665, 0, -0.04, 0.02])) == [
        "Intermediate load: carries 98.07 kN, or 10.00 t.",
        "Main 8 load: carries nothing.",
        "Cylinder 6 vertical: the webs close with the crankpin at the top, by 0.040 mm.",
        "Cylinder 6 horizontal: the webs open with the crankpin to port, by 0.020 mm.",
    ]
