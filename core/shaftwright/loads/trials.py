"""Commissioning a raft on paper: its zones, a plan of trials and the simulated table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shaftwright.errors import InputError
from shaftwright.files.units import join_header
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.raft import Raft
from shaftwright.mechanics.raft.levelling import level
from shaftwright.mechanics.raft.model import RaftModel, RaftState

MAX_TRIALS = 100_000
# A trial scales each of its zones by a common factor, and each spring a little on top of that, so
# that springs of one zone can be told apart. It goes further down than up to meet the end stops.
_ZONE_FACTOR = (0.62, 1.3)
_SPRING_SCATTER = 0.12
# No trial takes a bearing below or above these shares of its levelled load.
_SAFE_SHARES = (0.25, 1.75)
_LIGHT_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Commissioning:
    """What follows from a raft's drawing before anything is measured. Get one from `of`.

    Attributes
    ----------
    model
        The raft's equations. `model.solve(pressures_mpa)` takes one row of pressures, or many.
    levelled
        The raft floating level, with its `pressures_mpa`, `load_kg`, `height_mm` and `on_stop`.

    Examples
    --------
    >>> design = sw.Commissioning.of(sw.Raft.example("small"))
    >>> len(design.plan(calibration=12, training=8))
    20
    """

    model: RaftModel
    levelled: RaftState

    @classmethod
    def of(cls, raft: Raft) -> Commissioning:
        model = RaftModel(raft)
        return cls(model, level(model))

    @property
    def raft(self) -> Raft:
        return self.model.raft

    @cached_property
    def influence_kg_per_mpa(self) -> Array:
        """The change of each measured load (rows) with each spring's pressure, when level."""
        step = 0.01
        raised = self.levelled.pressures_mpa + step * np.eye(len(self.raft.springs))
        return (self.model.solve(raised).load_kg - self.levelled.load_kg).T / step

    @cached_property
    def zones(self) -> tuple[str, ...]:
        """Each spring's zone: as the file has it, or else as proposed."""
        return tuple(at.zone for at in self.raft.springs if at.zone) or self.proposed_zones()

    @cached_property
    def zoned_raft(self) -> Raft:
        return self.raft.zoned(self.zones)

    def proposed_zones(self, count: int | None = None) -> tuple[str, ...]:
        """Groups, by default of about three springs, that lie close and act alike on the loads."""
        from scipy.cluster.hierarchy import cut_tree, linkage

        springs = len(self.raft.springs)
        count = max(2, round(springs / 3)) if count is None else count
        if not 1 <= count <= springs:
            raise InputError(f"{self.raft.name}: choose from 1 to {springs} zones, not {count}.")
        # Along the shaft matters most: springs that face each other bend the raft alike.
        places = self.raft.spring_points_mm * (1.0, 0.25)
        features = np.hstack([_spread(places), _spread(self.influence_kg_per_mpa.T) / 2])
        groups = cut_tree(linkage(features, "ward"), n_clusters=count)[:, 0]
        middles = np.bincount(groups, places[:, 0]) / np.bincount(groups)
        return tuple(f"S{rank + 1}" for rank in middles.argsort().argsort()[groups])

    def zones_table(self, zones: Sequence[str] | None = None) -> pd.DataFrame:
        x, y = self.raft.spring_points_mm.T
        names = {"spring": self.raft.spring_names, "zone": zones or self.zones}
        return pd.DataFrame({**names, "x [mm]": x, "y [mm]": y})

    def with_zones_changed(self, percent: Mapping[str, float]) -> RaftState:
        """The raft with these zones' pressures changed from the levelled ones."""
        changes = np.array([percent.get(zone, 0) for zone in self.zones]) / 100
        if not changes.any():
            return self.levelled
        return self.model.solve(self.levelled.pressures_mpa * (1 + changes))

    def zone_trials(self, count: int, rng: np.random.Generator) -> Array:
        """The levelled pressures, then trials that change one zone at a time, in turn."""
        turns = np.arange(_checked(count))[:, None] % self._members.shape[0]
        changed = turns == np.arange(self._members.shape[0])
        changed[:1] = False
        return self._trials(changed, rng)

    def mixed_trials(self, count: int, rng: np.random.Generator) -> Array:
        """Trials that change two or three zones at once."""
        order = rng.random((_checked(count), self._members.shape[0])).argsort(axis=1)
        return self._trials(order < rng.integers(2, 4, (count, 1)), rng)

    def simulated_table(self, rows: int = 340, seed: int = 0) -> pd.DataFrame:
        """Pressures, loads and the raft's heights, changing one zone at a time."""
        state = self.model.solve(self.zone_trials(rows, np.random.default_rng(seed)))
        heights = [f"{name} height" for name in self.raft.spring_names]
        table = self.table(state.pressures_mpa, None, state.load_kg)
        return pd.concat([table, _columns(heights, "mm", state.height_mm.round(4))], axis=1)

    def plan(self, calibration: int = 60, training: int = 40, seed: int = 0) -> pd.DataFrame:
        """A sheet of trials, with empty columns for the strains and loads to be measured."""
        rng = np.random.default_rng([seed, 1])
        trials = np.vstack([self.zone_trials(calibration, rng), self.mixed_trials(training, rng)])
        state, names = self.model.solve(trials), np.array(self.raft.spring_names)
        moved = (trials != self.levelled.pressures_mpa) @ self._members.T
        zones = np.array(list(dict.fromkeys(self.zones)))
        notes = {
            "Trial": np.arange(1, len(trials) + 1),
            "Stage": ["calibration"] * calibration + ["training"] * training,
            "Zones changed": [" ".join(zones[row]) or "none (level)" for row in moved],
            "Expected on a stop": [" ".join(names[row]) for row in state.on_stop],
        }
        blank = self.table(trials.round(3), state.strain_ue * np.nan, state.load_kg * np.nan)
        return pd.concat([pd.DataFrame(notes), blank], axis=1)

    def table(
        self, pressures_mpa: Array, strains_ue: Array | None, loads_kg: Array
    ) -> pd.DataFrame:
        """Rows of a campaign, rounded as instruments give them."""
        raft = self.raft
        parts = [_columns(raft.spring_names, "MPa", pressures_mpa.round(4))]
        if strains_ue is not None:
            parts.append(_columns(raft.gauge_names, "µε", strains_ue.round(2)))
        return pd.concat([*parts, _columns(raft.load_names, "kg", loads_kg.round(1))], axis=1)

    @cached_property
    def _members(self) -> NDArray[np.bool_]:
        """Which springs (columns) each zone holds."""
        return np.array(list(dict.fromkeys(self.zones)))[:, None] == np.array(self.zones)

    def _trials(self, changed: NDArray[np.bool_], rng: np.random.Generator) -> Array:
        usual, members = self.levelled.pressures_mpa, self._members
        factors = rng.uniform(*_ZONE_FACTOR, changed.shape) @ members
        factors += rng.uniform(-_SPRING_SCATTER, _SPRING_SCATTER, factors.shape)
        wanted = np.where(changed @ members, usual * factors, usual)
        changes = wanted.clip(*self.raft.pressure_range_mpa) - usual
        risky, (low, high) = np.arange(len(changes)), safe_loads_kg(self.levelled)
        for _ in range(20):
            loads = self.model.solve(usual + changes[risky]).bearing_load_kg
            risky = risky[((loads < low) | (loads > high)).any(axis=1)]
            if not len(risky):
                break
            changes[risky] *= 0.7
        return (usual + changes).round(4)


def safe_loads_kg(levelled: RaftState, may_lift_share: float = _LIGHT_SHARE) -> tuple[Array, Array]:
    """The least and the most for each bearing. A lightly loaded one may take the mean load.

    One that carries under `may_lift_share` of the total has no least load.
    """
    usual = levelled.bearing_load_kg
    shares, (low, high) = usual / usual.sum(), np.multiply.outer(_SAFE_SHARES, usual)
    high = np.where(shares > _LIGHT_SHARE, high, high.clip(min=usual.mean()))
    return np.where(shares > may_lift_share, low, -np.inf), high


def _checked(count: int) -> int:
    if not 1 <= count <= MAX_TRIALS:
        raise InputError(f"Choose from 1 to {MAX_TRIALS:,} trials, not {count:,}.")
    return count


def _spread(values: Array) -> Array:
    """Centred, and of unit size as a whole unless they hardly differ."""
    centred = values - values.mean(axis=0)
    return centred / max(float(np.linalg.norm(centred)), 1e-3)


def _columns(names: Sequence[str], unit: str, values: Array) -> pd.DataFrame:
    return pd.DataFrame(values, columns=[join_header(name, unit) for name in names])
