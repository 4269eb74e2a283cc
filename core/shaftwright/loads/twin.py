"""An as-built twin of a raft: it differs from the drawing, and its sensors are noisy.

Everything that it gives is synthetic. It stands in for a real rig in examples, tests and studies.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel

from shaftwright.files.export import write_table
from shaftwright.loads.campaign import check_seed
from shaftwright.loads.trials import Commissioning
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.raft import Raft
from shaftwright.mechanics.raft.model import RaftModel, RaftState

AnyPart = TypeVar("AnyPart", bound=BaseModel)

# Standard deviations of the sensors' noise.
PRESSURE_NOISE_MPA = 0.001
STRAIN_NOISE_UE = 0.1
LOAD_NOISE_KG = 2.0
_LOG_START = np.datetime64("2026-03-02T00:00:00")
# A log's mechanics are solved at this many moments, and rows between them are interpolated.
_SOLVED = 1500


@dataclass(frozen=True, eq=False)
class CampaignTables:
    simulated: pd.DataFrame
    calibration: pd.DataFrame
    training: pd.DataFrame
    test: pd.DataFrame
    zones: pd.DataFrame

    def write(self, folder: str | Path) -> list[Path]:
        paths = [Path(folder) / f"{field.name}.csv" for field in fields(self)]
        for path in paths:
            write_table(getattr(self, path.stem), path)
        return paths


@dataclass(frozen=True, eq=False)
class Twin:
    """A synthetic rig to practise on. Get one from `build(raft, seed)`.

    Attributes
    ----------
    design
        The `Commissioning` of the raft as drawn.
    as_built, gauge_factors
        The equations of the raft as it differs from its drawing, and each gauge's error of scale.

    Examples
    --------
    >>> len(sw.Twin.build(sw.Raft.example("small"), seed=1).campaign().training)
    40
    """

    design: Commissioning
    as_built: RaftModel
    gauge_factors: Array

    @classmethod
    def build(cls, raft: Raft, seed: int = 0) -> Twin:
        check_seed(seed)
        rng = np.random.default_rng([seed, 2])
        as_built = RaftModel(_as_built(raft, rng))
        return cls(Commissioning.of(raft), as_built, rng.normal(1, 0.04, len(raft.gauges)))

    @cached_property
    def levelled(self) -> RaftState:
        """At the drawing's levelling pressures, where the gauges are zeroed."""
        return self.as_built.solve(self.design.levelled.pressures_mpa)

    def readings(
        self, pressures_mpa: Array, strains_ue: Array, loads_kg: Array, rng: np.random.Generator
    ) -> tuple[Array, Array, Array]:
        """These true values as the sensors give them."""
        zeroed = (strains_ue - self.levelled.strain_ue) * self.gauge_factors
        return (
            rng.normal(pressures_mpa, PRESSURE_NOISE_MPA),
            rng.normal(zeroed, STRAIN_NOISE_UE),
            rng.normal(loads_kg, LOAD_NOISE_KG),
        )

    def measure(
        self, pressures_mpa: Array, rng: np.random.Generator, *, gauges: bool = True
    ) -> pd.DataFrame:
        state = self.as_built.solve(pressures_mpa)
        mpa, strains, loads = self.readings(pressures_mpa, state.strain_ue, state.load_kg, rng)
        return self.design.table(mpa, strains if gauges else None, loads)

    def campaign(
        self,
        seed: int = 0,
        simulated: int = 340,
        calibration: int = 60,
        training: int = 40,
        test: int = 200,
    ) -> CampaignTables:
        """As in the paper: one zone at a time without gauges, then mixed trials with them."""
        design = self.design
        zoned, mixed, unseen = np.random.default_rng([seed, 3]).spawn(3)
        return CampaignTables(
            design.simulated_table(simulated, seed),
            self.measure(design.zone_trials(calibration, zoned), zoned, gauges=False),
            self.measure(design.mixed_trials(training, mixed), mixed),
            self.measure(design.mixed_trials(test, unseen), unseen),
            design.zones_table(),
        )


@dataclass(frozen=True, eq=False)
class ServiceLog:
    table: pd.DataFrame
    true_loads_kg: Array


def service_log(
    twin: Twin,
    rows: int = 2016,
    *,
    seed: int = 0,
    step_s: int = 300,
    wander: float = 0.12,
    leaks: Mapping[str, float] | None = None,
    drifts_ue: Mapping[str, float] | None = None,
    dead: str | None = None,
) -> ServiceLog:
    """Pressures wander by the share `wander` of a commissioning trial's change.

    Over the log's second half each of `leaks` loses that share of its pressure, and each of
    `drifts_ue` gains that offset. The gauge `dead` sticks from the first third on.
    """
    from scipy.interpolate import make_interp_spline

    design, rng = twin.design, np.random.default_rng([seed, 4])
    raft, usual = design.raft, design.levelled.pressures_mpa
    solved, logged = np.linspace(0, 1, max(2, min(rows, _SOLVED))), np.linspace(0, 1, rows)
    turns = usual + wander * (design.mixed_trials(30, rng) - usual)
    pressures = make_interp_spline(np.linspace(0, 1, 30), turns)(solved)
    for spring, share in (leaks or {}).items():
        pressures[:, raft.spring_names.index(spring)] *= 1 - share * (2 * solved - 1).clip(min=0)
    state = twin.as_built.solve(pressures)

    pressures, strains, true_loads = [
        make_interp_spline(solved, values, k=1)(logged)
        for values in (pressures, state.strain_ue, state.load_kg)
    ]
    pressures, strains, loads = twin.readings(pressures, strains, true_loads, rng)
    for gauge, offset in (drifts_ue or {}).items():
        strains[:, raft.gauge_names.index(gauge)] += offset * (2 * logged - 1).clip(min=0)
    if dead:
        gauge_index = raft.gauge_names.index(dead)
        strains[rows // 3 :, gauge_index] = strains[rows // 3, gauge_index]
    table = design.table(pressures, strains, loads).iloc[:, : -len(raft.load_names)]
    table.insert(0, "Time", _LOG_START + np.arange(rows) * np.timedelta64(step_s, "s"))
    return ServiceLog(table, true_loads)


def _as_built(raft: Raft, rng: np.random.Generator) -> Raft:
    def changed(part: AnyPart, **values: object) -> AnyPart:
        return part.model_copy(update=values)

    def scattered(part: AnyPart, **spreads: float) -> AnyPart:
        """The part with these values off by so much, as a standard deviation of their logarithm."""
        values = {key: getattr(part, key) for key in spreads if getattr(part, key) is not None}
        off = {key: np.multiply(values[key], rng.lognormal(0, spreads[key])) for key in values}
        return changed(
            part, **{key: tuple(at.tolist()) if at.ndim else float(at) for key, at in off.items()}
        )

    # Openings and bolted joints make a real raft softer than its drawing.
    softer = rng.uniform(0.7, 0.95)
    girders = [changed(at, stiffness_factor=at.stiffness_factor * softer) for at in raft.girders]
    girders = [scattered(at, stiffness_factor=0.1) for at in girders]
    spreads = {"area_cm2": 0.02, "stiffness_N_mm": 0.08, "stop_gap_mm": 0.15}
    types = [
        changed(scattered(kind, **spreads), name=spring.name)
        for spring, kind in zip(raft.springs, raft.types_of_springs, strict=True)
    ]
    bearings = [
        changed(scattered(at, stiffness_kN_mm=0.1), offset_mm=at.offset_mm + rng.normal(0, 0.005))
        for at in raft.shaft.bearings
    ]
    loads = [scattered(at, mass_kg=0.02) for at in raft.shaft.loads]
    return changed(
        raft,
        girders=girders,
        equipment=[scattered(at, mass_kg=0.02) for at in raft.equipment],
        spring_types=types,
        springs=[changed(at, type=at.name) for at in raft.springs],
        shaft=changed(raft.shaft, bearings=bearings, loads=loads),
    )
