from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

from shaftwright.alignment.advice import network
from shaftwright.alignment.session.practice import gauge_readings
from shaftwright.alignment.study.study import Study
from shaftwright.progress import silent
from shaftwright.workspace.areas import alignment, measurements, shaft, signals


def press(page, label):
    next(button for button in page.button if button.label == label).click().run()
    assert not page.exception


def box(page, start):
    return next(box for box in page.text_input if box.label.startswith(start))


def stored(project):
    return alignment.SESSIONS.load(alignment.SESSIONS.items(project)[0])


@pytest.mark.parametrize("name", ["engine_alignment", "alignment_study"])
def test_an_empty_project_says_what_to_do(open_page, project, name):
    assert "shaft line" in open_page(name, project).info[0].value


def test_every_tab_of_the_example_draws(open_page, example):
    page = open_page("engine_alignment", example)
    assert "Move 1 is advised" in page.info[0].value
    for name in (alignment.EXAMPLE_PRACTICE, alignment.EXAMPLE_FINISHED):
        page.selectbox(key=f"pick {alignment.SESSIONS.key}").select(name)
        for tab in ("Next step", "Convergence", "What if", "Record", "Settings"):
            page.session_state["alignment tab"] = tab
            assert not page.run().exception and page.dataframe
    assert "auto aligned" in open_page("alignment_study", example).info[0].value


def test_a_typed_slip_is_queried_before_any_move_shows(open_page, project, session, design):
    alignment.start_session(project, session, design)
    page = open_page("engine_alignment", project)
    load = float(box(page, "Intermediate").value)
    box(page, "Intermediate").set_value("much")
    press(page, "Save the readings")
    assert "not a number" in page.error[0].value and not stored(project).entries
    box(page, "Intermediate").set_value(f"{load / 9.80665:.4f}".replace(".", ","))
    box(page, "Draught").set_value("4,2")
    press(page, "Save the readings")
    assert "another unit" in page.warning[1].value
    assert "Record the move" not in [button.label for button in page.button]
    press(page, "Correct it to this")
    press(page, "Yes, show the move")
    assert "Move 1 is advised" in page.info[0].value
    assert stored(project).history().values[0, 0] == pytest.approx(load, abs=0.01)
    assert stored(project).entries[-1].circumstances.draught_m == 4.2


def test_what_if_leaves_the_record_alone(open_page, project, session, design):
    session = session.model_copy(update={"words_confirmed": 1})
    item = alignment.start_session(
        project, session.measured(gauge_readings(session, design)), design
    )
    page = open_page("engine_alignment", project)
    page.session_state["alignment tab"] = "What if"
    before = float(page.run().dataframe[0].value["Expected"][1])
    page.session_state["alignment tab"] = "What if"
    page.slider[0].set_value(page.slider[0].value + 0.2).run()
    assert float(page.dataframe[0].value["Expected"][1]) - before == pytest.approx(8.9, abs=1.5)
    assert alignment.SESSIONS.items(project)[0].revision == item.revision


def test_readings_come_from_the_sheets(open_page, project, session, design):
    shaft.add_example(project)
    measurements.add_example(project)
    real = session.model_copy(update={"practice": None, "synthetic": False})
    alignment.start_session(project, real, design)
    page = open_page("engine_alignment", project)
    page.toggle[0].set_value(True).run()
    press(page, "Save the readings")
    jack_up, (entry,) = measurements.jack_up_readings(project)[0], stored(project).entries
    assert entry.values["Intermediate load"] == pytest.approx(jack_up.load_kN, abs=0.01)
    assert entry.sheets["Intermediate load"] == jack_up.sheet and stored(project).synthetic


def test_an_uploaded_table_asks_for_the_coordinates(open_page, project, test_data):
    table = pd.read_csv(test_data / "engine" / "design.csv")
    signals.save_table(project, "Their design", table, purpose="design")
    page = open_page("engine_alignment", project)
    page.radio[0].set_value("A table from another program").run()
    targets = next(frame.value for frame in page.dataframe if "Target" in frame.value)
    assert list(targets["Target"][:2]) == ["62.79", "88.45"]
    press(page, "Start the session")
    assert "Points and bolts" in page.error[0].value


def test_targets_and_bolts_come_from_files_and_may_be_revised(
    open_page, project, test_data, session
):
    design, targets = (pd.read_csv(test_data / f"engine/{at}.csv") for at in ("design", "targets"))
    signals.save_table(project, "Design", design, purpose="design")
    signals.save_table(project, "Ours", targets.replace(62.79, 70), purpose="alignment targets")
    bolts = session.layout.table()
    signals.save_table(project, "Bolts", bolts, purpose="alignment points and bolts")
    page = open_page("engine_alignment", project)
    page.radio[0].set_value("A table from another program").run()
    press(page, "Start the session")
    first = stored(project)
    assert first.readings[0].target == 70 and first.layout == session.layout
    page.session_state["alignment tab"] = "Settings"
    page.run().session_state["alignment tab"] = "Settings"
    shown = next(frame.value for frame in page.dataframe if "Target" in frame.value)
    assert list(shown["Tolerance"]) == ["3.14", "4.42", "0.05", "0.05"]
    press(page, "Continue with these")
    assert stored(project).continues == first.name and stored(project).readings == first.readings


def test_the_papers_adviser_takes_over_once_trained(project, session, design, monkeypatch):
    monkeypatch.setattr(network, "PRE_TRAINING", replace(network.PRE_TRAINING, epochs=20))
    chosen = session.measured(gauge_readings(session, design)).model_copy(
        update={"method": "fine-tune"}
    )
    item = alignment.start_session(project, chosen, design)
    before = alignment.standing(project, item)
    alignment.pre_train(project, silent, session=item.name)
    after = alignment.standing(project, item)
    assert (before.advice.method, after.advice.method) == ("auto", "fine-tune")
    assert before.advised_bolts() != after.advised_bolts()


def test_a_study_compares_every_adviser(open_page, project, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    for recipe in ("PRE_TRAINING", "FROM_SCRATCH"):
        monkeypatch.setattr(network, recipe, replace(getattr(network, recipe), epochs=10))
    shaft.add_example(project)
    methods = ["auto", "fine-tune", "from-scratch", "untuned"]
    alignment.study(project, silent, line=shaft.EXAMPLE_NAME, plants=1, methods=methods, seed=0)
    page = open_page("alignment_study", project)
    summary, errors, _, scattered, exact = (frame.value for frame in page.dataframe)
    accuracy = exact.set_index(["Method", "Samples"])["1/(1 + MAE)"]
    assert (
        accuracy["fine-tune", 11]
        > accuracy["untuned", 11]
        == pytest.approx(accuracy["fine-tune", 0])
    )
    assert len(scattered) == len(exact) and not scattered.equals(exact)
    assert list(summary["Method"]) == methods
    assert list(summary["Never accepted"][[0, 2]]) == [0, 1] and pd.isna(summary["Mean moves"][2])
    assert errors["Paper"][0] == pytest.approx(0.99) and 0 < errors["Here"][0] < 1


def test_the_median_counts_a_plant_that_was_never_accepted_as_the_slowest():
    flags = dict.fromkeys(("truly_within", "queried", "called_unreachable"), False)
    outcomes = [
        {"method": method, "plant": 1, "deviations": "paper", "largest_move_mm": 1, **flags}
        | {"moves": moves, "accepted": moves < 16}
        for method, counts in {"auto": (1, 3, 16), "untuned": (1, 16, 16)}.items()
        for moves in counts
    ]
    study = Study(line="Line", seed=0, outcomes=outcomes, curves={})
    assert list(study.summary()["Median moves"]) == pytest.approx([3, float("nan")], nan_ok=True)
    assert "at most (median 3). 1 (33\u00a0%) was never accepted" in study.conclusion.detail


@pytest.mark.browser
def test_a_practice_session_is_accepted_across_a_reload(browser_app):
    shaft.add_example(browser_app.project)
    page = browser_app.open("engine_alignment")
    page.get_by_text("With the paper's deviations").click()
    expect(page.get_by_role("textbox", name="Name")).to_have_value("Practice")
    browser_app.click("Start the session")
    headline = page.get_by_test_id("stAlert").first
    expect(headline).to_contain_text("Take the first readings")
    note = page.get_by_role("textbox", name="Note")
    note.fill("Before the reload")
    note.press("Enter")
    for tab in ("Record", "Next step"):
        page.get_by_role("tab", name=tab).click()
        browser_app.settle()
    expect(note).to_have_value("Before the reload")
    assert not stored(browser_app.project).entries
    for move in range(1, 7):
        browser_app.click("Save the readings")
        expect(headline).not_to_contain_text("Take the")
        browser_app.reload()
        if "Accepted" in headline.inner_text():
            break
        if move == 1:
            browser_app.click("Yes, show the move")
        expect(headline).to_contain_text(f"Move {move} is advised")
        browser_app.click("Record the move")
        expect(headline).to_contain_text(f"Take the readings after move {move}")
    expect(headline).to_contain_text("Accepted after")
    expect(page.get_by_role("heading", name="Chock heights")).to_be_visible()
    session = stored(browser_app.project)
    assert session.entries[0].circumstances.note == "Before the reload"
    assert len(session.entries) == 2 * session.moves + 1


def test_an_empty_correction_is_refused_and_a_withdrawal_undone(
    open_page, project, session, design
):
    def on_record():
        page.session_state["alignment tab"] = "Record"

    moved = session.measured(gauge_readings(session, design))
    alignment.start_session(project, moved.moved(dict.fromkeys(session.layout.names, 0.2)), design)
    page = open_page("engine_alignment", project)
    on_record()
    page.run()
    for name in session.layout.names:
        box(page, name).set_value("")
    box(page, "Reason").set_value("A slip")
    for button, moves in (
        ("Save the correction", 1),
        ("Withdraw the entry", 0),
        ("Put it back", 1),
    ):
        if button == "Put it back":
            on_record()
            box(page.run(), "Reason for").set_value("It was made")
        on_record()
        press(page, button)
        assert stored(project).moves == moves
    assert len(stored(project).entries) == 4


@pytest.mark.parametrize(
    ("of_line", "condition", "caveat"),
    [
        (shaft.EXAMPLE_NAME, "cold, light", ""),
        (shaft.EXAMPLE_NAME, "hot, loaded", "in the condition 'hot, loaded'"),
        ("Sister ship", None, "of the line 'Sister ship'"),
    ],
)
def test_only_a_sheet_of_this_line_as_drawn_is_preselected(
    open_page, project, session, design, monkeypatch, of_line, condition, caveat
):
    shaft.add_example(project)
    measurements.add_example(project)
    taken = replace(measurements.jack_up_readings(project)[0], line=of_line, condition=condition)
    monkeypatch.setattr(measurements, "jack_up_readings", lambda _: [taken])
    alignment.start_session(project, session.model_copy(update={"practice": None}), design)
    page = open_page("engine_alignment", project)
    page.toggle[0].set_value(True).run()
    assert bool(box(page, "Intermediate").value) == (not caveat)
    offered = next(at for at in page.selectbox if at.label == "Sheet for Intermediate load")
    assert caveat in offered.options[0]


def test_no_study_starts_with_a_number_that_was_refused(open_page, project):
    shaft.add_example(project)
    page = open_page("alignment_study", project)
    page.number_input[0].set_value(0)
    press(page, "Run the study")
    assert "1 to 2000 plants" in page.error[0].value
