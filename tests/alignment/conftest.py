import numpy as np
import pytest

from shaftwright.alignment.advice.bolts import BoltLayout
from shaftwright.alignment.advice.tables import read_design, read_history
from shaftwright.alignment.session.plant import Gauges, built_plant, random_start, wide_deviations
from shaftwright.alignment.session.practice import hidden_plant
from shaftwright.alignment.session.record import Session
from shaftwright.mechanics.line import example_line


@pytest.fixture(scope="session")
def line():
    return example_line("6s60mc")


@pytest.fixture(scope="session")
def design(line):
    return Gauges(line).design()


@pytest.fixture(scope="session")
def sample(test_data):
    """The design table from another program, and its history."""
    folder = test_data / "engine"
    table = read_design(folder / "design.csv", folder / "targets.csv")
    return table, read_history(folder / "history.csv", table)


@pytest.fixture
def plant(line, design):
    def built(seed, start=None):
        random = np.random.default_rng(seed)
        deviations = wide_deviations(random)
        return built_plant(
            line, design, deviations, random_start(random) if start is None else start
        )

    return built


@pytest.fixture
def session(line, design):
    return Session(
        name="Practice",
        design_source=line.name,
        readings=design.readings,
        layout=BoltLayout.of(line.engine),
        practice=hidden_plant(line, seed=3),
        synthetic=True,
    )
