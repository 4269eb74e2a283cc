import numpy as np
import pytest
import torch

from benchmarks.loads import train_alone
from shaftwright.learning.ensemble import NetworkDesign
from shaftwright.learning.genetic import Effort, design_of, score, search_network
from shaftwright.learning.population import PopulationData, train_population


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(30, 4))
    held = np.arange(30) % 3 == np.arange(3)[:, None]
    return PopulationData(inputs, np.abs(inputs) @ rng.normal(size=(4, 2)) / 2, ~held, held)


def test_each_member_ends_as_plain_pytorch_trains_it_alone(data):
    designs = [
        NetworkDesign((5,), 0.05, 0.5),
        NetworkDesign((9, 3, 6), 0.01, 0.0),
        NetworkDesign((4, 7), 0.03, 2.0),
    ]
    genes = list(np.random.default_rng(1).uniform(-1, 1, (3, 200)))
    networks, history = train_population(designs, genes, data, 15)
    for member, design in enumerate(designs):
        alone, loss = train_alone(design, genes[member], data, member, 15)
        expected = alone(torch.tensor(data.inputs).float()).detach().numpy()
        assert networks(data.inputs)[member] == pytest.approx(expected, abs=1e-4)
        assert history.best_loss[member] == pytest.approx(loss, rel=1e-3)


def test_a_residual_network_runs_the_same_in_numpy(data):
    design = NetworkDesign((6, 6), 0.02, 0.1, residual=True)
    genes = list(np.random.default_rng(1).uniform(-1, 1, (3, 200)))
    networks, history = train_population([design] * 3, genes, data, 10)
    squares = ((networks(data.inputs) - data.targets) ** 2).mean(axis=2)
    assert squares[data.stops_on].reshape(3, -1).mean(axis=1) == pytest.approx(
        history.best_loss, 1e-4
    )


def test_the_search_improves_in_both_stages_and_its_winner_repeats(data):
    found = search_network(data, design_of(np.zeros(6)), Effort(12, 6, 4), seed=2)
    curve = found.design_curve + found.weight_curve
    assert np.all(np.diff(curve) <= 1e-5)
    assert found.design_curve[-1] < found.design_curve[0]
    assert found.weight_curve[-1] < found.design_curve[-1]
    assert score([found.design], [found.genes], data, 4, 2) == pytest.approx(curve[-1], 1e-3)
