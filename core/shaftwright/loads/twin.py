"""An as-built twin of a raft: it differs from the drawing, and its sensors are noisy.

Everything that it gives is synthetic. It stands in for a real rig in examples, tests and studies.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from shaftwright.files.export import write_table
from shaftwright.loads.campaign import check_seed
from shaftwright.loads.trials import Commissioning
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.parts import Part
from shaftwright.mechanics.raft import Raft
from shaftwright.mechanics.raft.model import RaftModel, RaftState

AnyPart = TypeVar("AnyPart", bound=Part)

# Standard deviations of the sensors' noise.
PRESSURE_NOISE_MPA = 0.001
STRAIN_NOISE_UE = 0.1
LOAD_NOISE_KG = 2.0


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
        pressures, strains, loads = self.readings(
            pressures_mpa, state.strain_ue, state.load_kg, rng
        )
        return self.design.table(pressures, strains if gauges else None, loads)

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


def _as_built(raft: Raft, rng: np.random.Generator) -> Raft:
    def scattered(part: AnyPart, **spreads: float) -> AnyPart:
        """The part with these values off by so much, as a standard deviation of their logarithm."""
        values = {key: getattr(part, key) for key in spreads if getattr(part, key) is not None}
        off = {key: np.multiply(values[key], rng.lognormal(0, spreads[key])) for key in values}
        return part.model_copy(
            update={key: tuple(at.tolist()) if at.ndim else float(at) for key, at in off.items()}
        )

    # Openings and bolted joints make a real raft softer than its drawing.
    softer = rng.uniform(0.7, 0.95)
    girders = [
        scattered(
            at.model_copy(update={"stiffness_factor": at.stiffness_factor * softer}),
            stiffness_factor=0.1,
        )
        for at in raft.girders
    ]
    types = [
        scattered(kind, area_cm2=0.02, stiffness_N_mm=0.08, stop_gap_mm=0.15).model_copy(
            update={"name": spring.name}
        )
        for spring, kind in zip(raft.springs, raft.types_of_springs, strict=True)
    ]
    bearings = [
        scattered(at, stiffness_kN_mm=0.1).model_copy(
            update={"offset_mm": at.offset_mm + rng.normal(0, 0.005)}
        )
        for at in raft.shaft.bearings
    ]
    loads = [scattered(at, mass_kg=0.02) for at in raft.shaft.loads]
    return raft.model_copy(
        update={
            "girders": girders,
            "equipment": [scattered(at, mass_kg=0.02) for at in raft.equipment],
            "spring_types": types,
            "springs": [at.model_copy(update={"type": at.name}) for at in raft.springs],
            "shaft": raft.shaft.model_copy(update={"bearings": bearings, "loads": loads}),
        }
    )
