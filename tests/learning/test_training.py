import numpy as np
import pytest
import torch
from torch import nn

from shaftwright.learning.arrays import to_arrays
from shaftwright.learning.metrics import conformal_quantile, coverage, errors_of
from shaftwright.learning.training import Recipe, fit, seeded


def line_fit(seed):
    with seeded(0):
        inputs, network = torch.randn(64, 2), nn.Linear(2, 1)
    wanted = inputs @ torch.tensor([[2.0], [-3.0]]) + 1

    def loss(rows=...):
        return (network(inputs[rows]) - wanted[rows]).square().mean()

    fit(network, loss, 64, loss, Recipe(60, 16, 0.2, schedule="cosine"), seed=seed)
    return to_arrays(network)


def test_training_finds_a_known_line_and_is_repeatable():
    weights = line_fit(1)
    assert weights["weight"][0] == pytest.approx([2, -3], abs=1e-3)
    assert weights["weight"] == pytest.approx(line_fit(1)["weight"], rel=1e-6)


def test_each_member_of_a_population_keeps_its_own_best_epoch():
    population = nn.ParameterDict({"x": nn.Parameter(torch.zeros(2))})
    history = fit(
        population,
        lambda rows: -population["x"].sum(),
        1,
        lambda: (population["x"] - torch.tensor([3.0, 6.0])).abs(),
        Recipe(8, 1, 1.0, optimiser="sgd"),
    )
    # With a momentum of 0.9, x passes 1, 2.9, 5.61 and 9.05.
    assert population["x"].tolist() == pytest.approx([2.9, 5.61])
    assert len(history.validation_loss) == 8


def test_errors_by_hand():
    errors = errors_of([10, 20, 0], [11, 17, 2])
    assert (errors.mae, errors.maximum) == (2, 3)
    assert errors.rmse == pytest.approx((14 / 3) ** 0.5)
    assert errors.mre_percent == pytest.approx(12.5)
    assert errors.r2 == pytest.approx(1 - 14 / 200)


def test_a_conformal_band_holds_its_share_even_from_few_scores():
    scores = np.random.default_rng(0).exponential(size=(20, 20_000))
    assert coverage(scores[-1], 0, conformal_quantile(scores[:-1])) == pytest.approx(0.9, abs=0.01)


def test_patience_ends_a_run_that_has_stopped_improving():
    def run(epochs):
        point = nn.ParameterDict({"x": nn.Parameter(torch.zeros(()))})
        recipe = Recipe(epochs, 1, 1.0, optimiser="sgd", patience=2)
        return fit(point, lambda rows: -point["x"], 1, lambda: (point["x"] - 3).abs(), recipe)

    # x passes 1, 2.9, 5.61 and 9.05, so the second epoch is the best.
    assert (run(50).steps, run(50).best_epoch, run(50).converged) == (4, 1, True)
    assert not run(3).converged


@pytest.mark.parametrize("validated", [False, True])
def test_the_average_of_the_weights_is_kept_and_does_not_steer_the_steps(validated):
    point = nn.ParameterDict({"x": nn.Parameter(torch.zeros(()))})
    recipe = Recipe(3, 1, 1.0, optimiser="sgd", averaging=0.1)
    fit(point, lambda rows: -point["x"], 1, (lambda: -point["x"]) if validated else None, recipe)
    assert point["x"].item() == pytest.approx(0.9 * (5.61 + 0.1 * 2.9 + 0.01 * 1))
