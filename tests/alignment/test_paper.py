from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from shaftwright.alignment.advice import sampling
from shaftwright.alignment.advice.advice import advise
from shaftwright.alignment.advice.advisers import adviser_for
from shaftwright.alignment.advice.network import PreTrainedNetwork
from shaftwright.alignment.study.trial import MoveScores, align, learning_curve
from shaftwright.errors import InputError


@pytest.fixture(scope="module")
def trained(design):
    return PreTrainedNetwork.train(design, epochs=120)


def test_a_latin_hypercube_has_one_sample_in_each_strip():
    heights = sampling.latin_hypercube(20)
    centres = np.linspace(-1.9, 1.9, 20)[:, None]
    assert np.abs(np.sort(heights, axis=0) - centres).max() <= 0.1 + 1e-9
    assert sampling.distance_from_uniform(heights) <= 1 / 20 + 1e-9
    assert sampling.distance_from_uniform(sampling.random_sample(20)) > 1 / 20


def test_augmentation_gives_the_papers_table_2():
    first, second = np.array([1.0, 2, 3]), np.array([10.0, 20, 30])
    heights = np.array([0 * first, first, first + second])
    readings, moves = sampling.augmented(heights, np.array([[1.0], [2], [3]]))
    found = {tuple(pair): move[0] for pair, move in zip(readings, moves, strict=True)}
    assert found == {(1, 2): 1, (2, 3): 10, (1, 3): 11, (2, 1): -1, (3, 2): -10, (3, 1): -11}


def test_the_papers_scores():
    score = MoveScores.of(1, np.array([[3.0, 0, 0]]), np.array([[0, 4.0, 0]]))
    assert (score.eds, score.cs, score.accuracy) == pytest.approx((1 / 6, 0, 0.3))


def test_the_network_is_the_papers_and_fits(trained):
    shapes = [tuple(layer.weight.shape) for layer in trained.network.layers[::2]]
    assert shapes == [(64, 8), (64, 64), (64, 64), (3, 64)]
    assert trained.card.validation_errors["r2"] > 0.97


def test_fine_tuning_changes_the_last_layer_of_a_copy(trained, design):
    network = trained.network
    readings, moves = sampling.augmented(1.2 * design.heights_mm[:4], design.values[:4])
    tuned = network.fine_tuned(readings, moves, penalty=0.01)
    pairs = zip(network.layers.parameters(), tuned.layers.parameters(), strict=True)
    assert [torch.equal(*pair) for pair in pairs] == [True] * 6 + [False] * 2
    before, after = (np.abs(each.moves_mm(readings) - moves).mean() for each in (network, tuned))
    assert after < before / 2


def test_fine_tuning_is_ridge_regression_on_the_last_hidden_layer(trained, design):
    network = trained.network
    readings, moves = sampling.augmented(1.2 * design.heights_mm[:6], design.values[:6])
    with torch.no_grad():
        features = np.c_[network.layers[:-1](network.inputs(readings)).cpu(), np.ones(30)]
    untuned = network.moves_mm(readings)
    peer = Ridge(alpha=0.5, fit_intercept=False).fit(features, moves - untuned)
    tuned = network.fine_tuned(readings, moves, penalty=0.5).moves_mm(readings)
    assert tuned == pytest.approx(untuned + peer.predict(features), abs=1e-3)


@pytest.mark.parametrize(("scatter", "share"), [(False, 0.35), (True, 0.85)])
def test_fine_tuning_removes_error_that_the_untuned_network_keeps(
    trained, design, plant, scatter, share
):
    tuned = trained.adviser(design)

    def errors(adviser):
        curves = [learning_curve(design, plant(n), adviser, n, (0, 11), scatter) for n in range(3)]
        return np.mean([[1 / point.accuracy - 1 for point in curve] for curve in curves], axis=0)

    (first, last), untuned = errors(tuned), errors(replace(tuned, method="untuned"))
    assert untuned == pytest.approx([first, first])
    assert last < share * first


def test_fine_tune_aligns_a_plant(trained, design, plant):
    assert align(design, plant(0), trained.adviser(design), 0).accepted


def test_a_stored_network_serves_its_own_design_only(trained, design, sample, tmp_path):
    path = tmp_path / "network"
    trained.save(path)
    pairs = np.c_[design.values[:5], design.values[5:10]]
    again = PreTrainedNetwork.load(path).network
    assert again.moves_mm(pairs) == pytest.approx(trained.network.moves_mm(pairs), abs=1e-4)
    with pytest.raises(InputError, match="was trained on"):
        PreTrainedNetwork.load(path).adviser(sample[0])


def test_from_scratch_knows_nothing_before_it_has_moved(sample):
    design, history = sample
    adviser = adviser_for(design, "from-scratch")
    blind, informed = (advise(design, each, adviser).move_mm for each in (history[:1], history))
    assert 0 < np.abs(blind).max() <= 0.5
    assert informed[0] > 0 and informed[2] == pytest.approx(0, abs=0.3)


def test_a_network_of_format_1_opens_whole(test_data):
    path = test_data.parent / "stored/format_1/alignment.model"
    assert PreTrainedNetwork.load(path).to_bytes() == path.read_bytes()
