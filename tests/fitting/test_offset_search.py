"""The search on lines that are known to have a solution, and the proofs of conflicts."""

import numpy as np
import pytest

from shaftwright.alignment.fitting.conflicts import proven_conflict
from shaftwright.alignment.fitting.freedoms import OffsetConstraints, OptimiseSetup
from shaftwright.alignment.fitting.optimise import optimise_offsets
from shaftwright.mechanics.line import example_line
from shaftwright.mechanics.line.calculation import Calculation
from tests.fitting.lines import displaced, solvable_line
from tests.shaft.lines import fault


def test_the_search_finds_offsets_where_several_bearings_have_lifted():
    best = optimise_offsets(fault("no_conflict"))
    assert Calculation.of(best.line).passed
    assert best.conflicts == ()
    assert Calculation.of(fault("no_conflict_solved")).passed


@pytest.mark.parametrize("seed", [10, 15, 16])
def test_it_finds_them_from_other_starts_where_a_local_search_stalls(seed):
    assert optimise_offsets(
        displaced(fault("no_conflict_solved"), np.random.default_rng(seed))
    ).passed


@pytest.mark.parametrize("seed", range(4))
def test_a_line_that_has_a_solution_gets_one(seed):
    assert Calculation.of(optimise_offsets(solvable_line(seed)).line).passed


def test_no_conflict_is_proven_on_a_line_that_has_a_solution():
    for seed in range(20):
        line = solvable_line(seed)
        assert proven_conflict(line, OffsetConstraints.of(line, OptimiseSetup())) == ()


def test_a_search_that_finds_nothing_claims_no_conflict():
    line = example_line("simple").changed(limits=[{"quantity": "stress_MPa", "high": 0.1}])
    best = optimise_offsets(line)
    assert (best.passed, best.conflicts) == (False, ())
    assert "does not prove" in best.verdict
    assert "conflict" not in best.verdict
    assert [at.at for at in best.limiting] == ["Shaft"]


@pytest.mark.parametrize("name", ["water_lubricated", "ferry"])
def test_what_no_offset_changes_is_proven(name):
    best = optimise_offsets(fault(name))
    assert {at.check for at in best.conflicts} == {"Length"}
    assert best.conclusion.headline == "One limit cannot be met"


def test_nothing_is_proven_from_a_condition_whose_side_load_couples_the_planes():
    best = optimise_offsets(fault("sideways_slope"))
    assert ("turn", "Relative slope") in {(at.condition, at.check) for at in best.limiting}
    assert not best.passed and not best.conflicts


def test_loads_that_add_up_to_less_than_the_weight_conflict():
    line = fault("no_conflict_solved")
    loads = line.solve().response.loads_kN
    limits = [
        {"quantity": "load_kN", "bearing": name, "high": 0.99 * load}
        for name, load in zip(line.bearing_names, loads.tolist(), strict=True)
    ]
    best = optimise_offsets(line.changed(limits=limits))
    assert best.conclusion.headline == "Limits conflict"
    assert len(best.conflicts) > 1
