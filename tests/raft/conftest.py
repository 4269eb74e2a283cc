import pytest

from benchmarks.accuracy.raft import trained
from shaftwright.loads.twin import Twin
from shaftwright.mechanics.raft import Raft


@pytest.fixture(scope="session")
def paper():
    return Raft.example()


@pytest.fixture(scope="session")
def small():
    return Raft.example("small")


@pytest.fixture(scope="session")
def twin(paper):
    return Twin.build(paper, seed=0)


@pytest.fixture(scope="session")
def model(twin):
    return trained(twin)


@pytest.fixture(scope="session")
def small_twin(small):
    return Twin.build(small, seed=0)


@pytest.fixture(scope="session")
def small_model(small_twin):
    return trained(small_twin)
