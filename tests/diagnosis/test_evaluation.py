from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwright.diagnosis import evaluation
from shaftwright.diagnosis.evaluation import evaluate
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.splits import group_folds
from shaftwright.errors import InputError


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 12)), min_size=1), st.integers(2, 6)
)
def test_each_group_lies_in_exactly_one_fold(rows, most):
    specimens = [Specimen("", np.zeros(1), 1, label, str(group)) for label, group in rows]
    folds = group_folds(specimens, most, seed=0)
    assert sorted(group for fold in folds for group in fold) == sorted({str(g) for _, g in rows})
    assert all(folds)


def test_many_groups_are_dealt_so_that_each_fold_has_each_class():
    specimens = [Specimen(str(n), np.zeros(1), 1, "aab"[n % 3]) for n in range(18)]
    for fold in group_folds(specimens, 6, seed=3):
        assert sorted(each.label for each in specimens if each.group in fold) == list("aab")


def test_scores_of_a_table_worked_by_hand():
    pairs = ["aa", "aa", "ab", "aa", "bb", "ba"]
    outcomes = [
        evaluation.TestedRecording(n % 2, "", "", *pair, 1, False) for n, pair in enumerate(pairs)
    ]
    result = evaluation.DiagnosisEvaluation("auto", "groups", list("abc"), outcomes, [1.0], [])
    assert result.confusion().tolist() == [[3, 1, 0], [1, 1, 0], [0, 0, 0]]
    expected = np.array([[75, 75, 75, 4], [50, 50, 50, 2], [np.nan, np.nan, np.nan, 0]])
    assert result.by_class().iloc[:, 1:].to_numpy() == pytest.approx(expected, nan_ok=True)
    assert (result.accuracy, result.deviation) == pytest.approx((2 / 3, 0))
    uneven = replace(result, outcomes=outcomes[:4])
    assert uneven.deviation == pytest.approx(0.5**1.5)
    assert (uneven.conclusion.headline, uneven.conclusion.state) == (
        "75.0 % ± 35.4 % right",
        "caution",
    )


def test_windows_flatter_where_only_the_runs_differ():
    random = np.random.default_rng(0)

    def run(number):
        colour = np.exp(random.normal(0, 0.7, 32)).repeat(80)
        samples = np.fft.irfft(np.fft.rfft(random.standard_normal(5_118)) * colour)
        return Specimen(f"run {number}", samples, 1e6, "ab"[number % 2])

    runs = [run(number) for number in range(16)]
    assert evaluate(runs, image_size=32, split="windows").accuracy == 1
    assert evaluate(runs).accuracy < 0.8


def test_a_class_of_one_group_is_named_as_untested(bearings, record):
    result = evaluate([*bearings, record("cage", 1_700)], folds=1)
    assert "'cage'" in result.notes[0]
    with pytest.raises(InputError, match="two groups"):
        evaluate([replace(each, group="the only run") for each in bearings])
