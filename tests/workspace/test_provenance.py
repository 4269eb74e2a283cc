"""Over every kind of stored result: it is out of date exactly when one of its inputs changed."""

import shutil
from dataclasses import replace
from tempfile import TemporaryDirectory

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from shaftwright.alignment.advice import network
from shaftwright.progress import silent
from shaftwright.signals.sea_trial.example import FULL_SPEED, RUN_UP
from shaftwright.workspace.areas import (
    alignment,
    defects,
    diagnosis,
    forecasts,
    load_limits,
    load_logs,
    loads,
    measurements,
    offsets,
    pressure_advice,
    raft,
    raft_report,
    sea_trial,
    shaft,
    signals,
    survey,
    trends,
)
from shaftwright.workspace.areas import diagnosis_sets as sets
from shaftwright.workspace.provenance import FORMAT_1_INPUTS, changes, dependents, inputs_of
from shaftwright.workspace.store import Workspace
from shaftwright.workspace.vessel import add_example, overview

LINE, WORN, LOG = shaft.EXAMPLE_NAME, signals.WORN_EXAMPLE, "A week in service"


def of(*kinds, named=""):
    """The results of these kinds whose names hold `named`."""
    return {(kind.key, named) for kind in kinds}


OF_DESIGN = of(alignment.SESSIONS, alignment.STUDIES, alignment.NETWORKS, offsets.BEST)
OF_WORN = of(defects.CHECKS, forecasts.MODELS, forecasts.TESTS, named=WORN) | of(trends.TRENDS)
OF_CAMPAIGN = of(loads.MODELS, loads.COMPARISONS, load_logs.WATCHED_LOGS)
OF_LOG = of(load_logs.WATCHED_LOGS, pressure_advice.PRESENT)
OF_ENGINE_TOP = of(sea_trial.LEVELS, named="Engine top")
OF_LABELS = of(diagnosis.MODELS, diagnosis.EVALUATIONS, diagnosis.INSPECTIONS, diagnosis.DIAGNOSES)


def delete(project, item):
    project.delete(item)


def line_text(change):
    return lambda project, item: shaft.LINES.save_text(project, change(shaft.LINES.text(item)), "")


def raise_a_bearing(project, item):
    moved = shaft.LINES.load(item).with_bearings_moved({"Intermediate": 0.1}, {})
    shaft.LINES.save_model(project, moved)


def correct(**corrections):
    return lambda project, item: signals.correct(project, item, **corrections)


def correct_channel(name, **correction):
    def edit(project, item):
        channels = signals.RECORDINGS.load(item).channels
        signals.correct(
            project, item, channels=channels | {name: signals.ChannelCorrection(**correction)}
        )

    return edit


def limit(part, name, unit, high):
    def edit(project, item):
        stored = load_limits.LIMITS.load(item)
        limits = getattr(stored, part) | {name: load_limits.StoredLimit(unit, None, high)}
        load_limits.LIMITS.update(project, item, replace(stored, **{part: limits}))

    return edit


def first_entry(kind, **fields):
    def edit(project, item):
        first, *rest = kind.load(item).entries
        sets.save_entries(project, kind, item, [replace(first, **fields), *rest])

    return edit


def track_other_orders(project, item):
    sea_trial.save_plan(project, item, replace(sea_trial.TRIALS.load(item), orders=(4.0,)))


def lock_a_bearing(project, item):
    locked = shaft.BOUNDS.content(freedoms=[{"bearing": "Intermediate", "locked": True}])
    shaft.BOUNDS.save(project, item.name, locked)


# An item, what is done to it, and the results that this must outdate. No other may be outdated.
EDITS = [
    (shaft.LINES, LINE, raise_a_bearing, OF_DESIGN),
    (shaft.LINES, LINE, line_text(lambda text: "# Checked\n" + text), set()),
    (shaft.LINES, LINE, line_text(lambda text: text.replace("Example 1", "H12-001")), set()),
    (shaft.LINES, LINE, lock_a_bearing, of(offsets.BEST)),
    (shaft.LINES, LINE, delete, OF_DESIGN | of(*measurements.KINDS.values())),
    (shaft.LINES, "Conventional geared line", delete, set()),
    (raft.RAFTS, "Propulsion raft", delete, set()),
    (signals.TABLES, "Raft training", correct(headers={"0": "V1 [bar]"}), OF_CAMPAIGN),
    (signals.TABLES, "Raft training", correct(purpose="another control"), set()),
    (signals.TABLES, "Raft zones", delete, OF_CAMPAIGN),
    (signals.TABLES, "Raft test", delete, of(loads.COMPARISONS)),
    (signals.TABLES, LOG, correct(headers={"1": "V1 [bar]"}), OF_LOG),
    (signals.TABLES, LOG, delete, OF_LOG),
    (loads.MODELS, "auto", delete, of(load_logs.WATCHED_LOGS)),
    (load_limits.LIMITS, "Limits", limit("loads", "Thrust", "kg", 9e3), of(load_logs.WATCHED_LOGS)),
    (load_limits.LIMITS, "Limits", limit("loads", "Of another rig", "kg", 1.0), set()),
    (load_limits.LIMITS, "Limits", limit("springs", "V1", "MPa", 2.0), set()),
    (load_limits.LIMITS, "Limits", delete, of(load_logs.WATCHED_LOGS)),
    (signals.RECORDINGS, FULL_SPEED, correct_channel("Engine top", scale=2.0), OF_ENGINE_TOP),
    (signals.RECORDINGS, FULL_SPEED, correct_channel("Speed", scale=1.1), of(sea_trial.LEVELS)),
    (signals.RECORDINGS, RUN_UP, delete, of(sea_trial.RUN_UPS)),
    (sea_trial.TRIALS, sea_trial.EXAMPLE_NAME, track_other_orders, of(sea_trial.RUN_UPS)),
    # The last recording to be edited is the one on which the pages open.
    (signals.RECORDINGS, WORN, correct(), set()),
    (signals.RECORDINGS, WORN, correct_channel("Free end", unit="m/s²"), set()),
    (signals.RECORDINGS, WORN, correct_channel("Drive end", scale=2.0), OF_WORN),
    (signals.RECORDINGS, WORN, correct(rate_hz=20_000.0), OF_WORN),
    (signals.RECORDINGS, WORN, delete, OF_WORN),
    (forecasts.MODELS, f"Auto, {WORN}, Drive end", delete, of(forecasts.TESTS, named="Auto")),
    (sets.TRAINING_SETS, "Sister bearing", first_entry(sets.TRAINING_SETS, label="x"), OF_LABELS),
    (sets.TRAINING_SETS, "Sister bearing", delete, OF_LABELS),
    (sets.SETS_TO_DIAGNOSE, "Bearing today", first_entry(sets.SETS_TO_DIAGNOSE, label="x"), set()),
    (sets.SETS_TO_DIAGNOSE, "Bearing today", delete, of(diagnosis.DIAGNOSES)),
    (
        diagnosis.MODELS,
        "Sister bearing, auto",
        delete,
        of(diagnosis.DIAGNOSES) | of(diagnosis.EVALUATIONS, named="auto (2)"),
    ),
]


@pytest.fixture(scope="module")
def vessel(tmp_path_factory):
    """The example vessel, with the kinds of result that it lacks."""
    project = add_example(Workspace(tmp_path_factory.mktemp("results")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network, "PRE_TRAINING", replace(network.PRE_TRAINING, epochs=1))
        alignment.pre_train(project, silent, session=alignment.EXAMPLE_PRACTICE)
    trend, recording = trends.TRENDS.items(project)[0], signals.RECORDINGS.require(project, WORN)
    trends.add_reading(project, trend, recording, "Drive end", "9000 h")
    return project


def copy_of(project, folder):
    shutil.copytree(project.workspace.root, folder, dirs_exist_ok=True)
    return Workspace(folder).project(project.id)


def make(project, edits):
    """Make the edits, and return the results that they must outdate."""
    outdated = set()
    for kind, name, edit, results in edits:
        if item := kind.get(project, name):
            named = {(at.kind, at.name) for at in dependents(project, item)}
            edit(project, item)
            affected = {
                (at.kind, at.name)
                for at in project.items()
                if any(at.kind == key and part in at.name for key, part in results)
            }
            assert edit is not delete or affected == named
            outdated |= affected
    return outdated & {(at.kind, at.name) for at in project.items()}


def test_the_edits_reach_every_kind_of_result(vessel):
    results = {item.kind for item in vessel.items() if inputs_of(vessel, item)}
    assert set(FORMAT_1_INPUTS) <= results == {key for *_, found in EDITS for key, _ in found}


def with_each_edit_alone(test):
    for edit in EDITS:
        test = example(edits=[edit])(test)
    return test


@settings(max_examples=8)
@with_each_edit_alone
@given(edits=st.lists(st.sampled_from(EDITS), max_size=5, unique_by=id))
def test_a_result_is_out_of_date_exactly_when_an_input_has_changed(vessel, edits):
    with TemporaryDirectory() as folder:
        project = copy_of(vessel, folder)
        outdated = make(project, edits)
        changed = [at for at in project.items() if changes(project, at)]
        assert {(at.kind, at.name) for at in changed} == outdated
        for status in (at for found in overview(project).values() for at in found):
            is_marked = status.verdict.headline == "Out of date"
            assert is_marked == ((status.item.kind, status.item.name) in outdated)
        reports = [survey.report(project)]
        reports += [raft_report.report(project, at) for at in loads.MODELS.items(project)]
        reports += [alignment.report(project, at) for at in alignment.SESSIONS.items(project)]
        for report in reports:
            shown = [f"The {at.noun} '{at.name}'" for at in changed]
            shown = [name for name in shown if any(at.startswith(name) for at in report.inputs)]
            assert {at.partition(" is out of date")[0] for at in report.out_of_date} == set(shown)


@pytest.mark.parametrize(
    "name",
    [
        *("shaft_measurements", "engine_alignment", "alignment_study"),
        *("bearing_loads", "load_methods", "load_monitor", "pressure_advice"),
        *("forecast", "forecast_methods", "health_trend", "bearing_defects"),
        *("sea_trial", "diagnosis", "diagnosis_methods", "reports", "overview"),
    ],
)
def test_each_page_says_so(name, vessel, tmp_path, open_page):
    project = copy_of(vessel, tmp_path)
    make(project, [edit for edit in EDITS if edit[3] and (edit[2] is delete) == (edit[1] == LINE)])
    page = open_page(name, project).main
    said = " ".join(at.value for at in [*page.warning, *page.error, *page.subheader, *page.caption])
    assert "out of date" in said.lower()
