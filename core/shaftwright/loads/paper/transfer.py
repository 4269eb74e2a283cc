"""The paper's first stage: load increments from the simulation, corrected by calibration trials."""

from collections.abc import Sequence

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.text import quoted
from shaftwright.learning.ensemble import NetworkDesign, NetworkEnsemble
from shaftwright.learning.population import PopulationData, train_population
from shaftwright.loads.campaign import Trials
from shaftwright.loads.holdout import FOLDS
from shaftwright.loads.paper.networks import Scaling, Transfer, by_zone, zone_inputs

# The paper gives no sizes for these networks.
SIMULATED = NetworkDesign((32,), 0.02, 0.03)
CORRECTION = NetworkDesign((32,), 0.01, 1.0)
_EPOCHS = 200
_MOVED = 0.1
"""A spring has moved if it is this share of the usual swing away from its levelled pressure."""


def fit_transfer(
    simulated: Trials,
    calibration: Trials,
    zones: dict[str, np.ndarray],
    pressures: Scaling,
    loads: Scaling,
    rng: np.random.Generator,
) -> Transfer:
    springs = np.full((len(zones), max(map(len, zones.values()))), -1)
    for zone, members in enumerate(zones.values()):
        springs[zone, : len(members)] = members

    change = pressures.scaled(simulated.pressures_mpa)
    unknown = np.zeros((change.shape[1], simulated.loads.shape[1]))
    increments, influence = _increments(change, loads.scaled(simulated.loads), springs, unknown)
    local = zone_inputs(change, springs)
    rows = _rows_of(local, list(zones), "simulated")
    drawn = _fit_zones(SIMULATED, local, increments, rows, rng)

    change = pressures.scaled(calibration.pressures_mpa)
    increments, _ = _increments(change, loads.scaled(calibration.loads), springs, influence)
    local = zone_inputs(change, springs)
    rows, expected = _rows_of(local, list(zones), "calibration"), by_zone(drawn, local)
    inputs = np.concatenate([local, expected], axis=2)
    correction = _fit_zones(CORRECTION, inputs, increments - expected, rows, rng)
    return Transfer(springs, drawn, correction)


def _increments(
    change: np.ndarray, loads: np.ndarray, springs: np.ndarray, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each zone's change of the loads from the levelled state, and the linear influence numbers.

    The paper moves one zone at a time. Where others moved too, their linear share is taken off.
    """
    design = np.column_stack([np.ones(len(change)), change])
    ridge = np.diag([0, *[0.01] * change.shape[1]])
    rest = loads - change @ expected
    fitted = np.linalg.solve(design.T @ design + ridge, design.T @ rest)
    influence = expected + fitted[1:]
    levelled = np.abs(change).max(axis=1) < _MOVED
    start = loads[levelled].mean(axis=0) if levelled.any() else fitted[0]
    shares = zone_inputs(change, springs) @ influence[springs]
    return loads - start - (shares.sum(axis=0) - shares), influence


def _rows_of(local: np.ndarray, zones: Sequence[str], table: str) -> np.ndarray:
    """For each zone, the rows in which it moved, and those in which nothing did."""
    moved = np.abs(local).max(axis=2) > _MOVED
    for zone, count in zip(zones, moved.sum(axis=1), strict=True):
        if count < 2:
            raise InputError(
                f"The {table} table changes the pressures of {quoted(zone)} in fewer than two "
                "rows, so no network can learn that zone. Add such trials, or use auto."
            )
    return moved | ~moved.any(axis=0)


def _fit_zones(
    design: NetworkDesign,
    inputs: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    rng: np.random.Generator,
) -> NetworkEnsemble:
    """A network for each zone and fold, all at once. Each zone's rows are packed to the front."""
    counts = rows.sum(axis=1)
    order = np.argsort(np.where(rows, rng.random(rows.shape), 2), axis=1)[:, : counts.max(), None]
    place = np.arange(counts.max())
    present = (place < counts[:, None])[:, None]
    sizes = counts[:, None, None]
    held = place % np.minimum(sizes, FOLDS) == np.arange(FOLDS)[:, None] % sizes
    data = PopulationData(
        np.repeat(np.take_along_axis(inputs, order, axis=1), FOLDS, axis=0),
        np.repeat(np.take_along_axis(targets, order, axis=1), FOLDS, axis=0),
        np.vstack(list(present & ~held)),
        np.vstack(list(present & held)),
    )
    members = len(data.trains_on)
    genes = rng.uniform(-1, 1, (members, design.gene_count(inputs.shape[2], targets.shape[2])))
    seed = int(rng.integers(2**31))
    return train_population([design] * members, list(genes), data, _EPOCHS, seed=seed)[0]
