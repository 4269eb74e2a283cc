"""A raft's results as tables and words, for the page, the command line and the report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shaftwright.files.text import listed
from shaftwright.loads.trials import Commissioning
from shaftwright.mechanics.line.sections import KN_PER_KG
from shaftwright.mechanics.raft.model import RaftState
from shaftwright.results import ResultTable, State, Verdict

DECIMALS = {
    "Pressure [MPa]": 3,
    "Height [mm]": 2,
    "Spring [kN]": 2,
    "Stop [kN]": 2,
    "Load [kg]": 0,
    "From level [kg]": 0,
    "Strain [µε]": 2,
    "From level [µε]": 2,
    "x [mm]": 0,
    "y [mm]": 0,
}


@dataclass(frozen=True)
class RaftResult:
    """A raft at one set of pressures."""

    design: Commissioning
    state: RaftState

    @property
    def conclusion(self) -> Verdict:
        return verdict(self.state)

    def tables(self) -> list[ResultTable]:
        frames = {
            "Bearings": bearing_table(self.design, self.state),
            "Springs": spring_table(self.design, self.state),
            "Gauges": gauge_table(self.design, self.state),
            "Change of load for 0.1 MPa more in one spring": influence_table(self.design),
        }
        return [ResultTable(title, at, DECIMALS) for title, at in frames.items() if len(at)]

    def to_dict(self) -> dict[str, Any]:
        raft, state = self.design.raft, self.state
        springs: dict[str, Any] = {"name": raft.spring_names, "zone": self.design.zones}
        springs |= {"pressure_MPa": state.pressures_mpa, "height_mm": state.height_mm}
        springs |= {"stop_force_kN": state.stop_force_kN, "on_stop": state.on_stop}
        parts = {
            "springs": springs,
            "bearings": {"name": raft.shaft.bearing_names, "load_kg": state.bearing_load_kg},
            "gauges": {"name": raft.gauge_names, "strain_ue": state.strain_ue},
        }
        records = {key: pd.DataFrame(part).to_dict("records") for key, part in parts.items()}
        about = {"name": raft.name, "synthetic": raft.synthetic}
        return about | {"out_of_level_mm": state.out_of_level_mm} | records


def verdict(state: RaftState) -> Verdict:
    raft = state.model.raft
    mass_t = (state.spring_force_kN + state.stop_force_kN).sum() / KN_PER_KG / 1000
    is_level = state.out_of_level_mm <= raft.level_tolerance_mm
    attitude = "level" if is_level else f"{state.out_of_level_mm:.1f} mm out of level"
    pressures = f"{state.pressures_mpa.min():.2f} to {state.pressures_mpa.max():.2f} MPa"
    stopped = np.array(raft.spring_names)[state.on_stop].tolist()
    lifted = np.array(raft.shaft.bearing_names)[state.bearing_load_kg <= 0].tolist()
    low, high = raft.pressure_range_mpa
    beyond = np.array(raft.spring_names)[(state.pressures_mpa < low) | (state.pressures_mpa > high)]
    faults = {"On an end stop": stopped, "Beyond the spring's range": beyond.tolist()}
    faults["Not carrying the shaft"] = lifted
    said = [f"{fault}: {listed(names)}." for fault, names in faults.items() if names]
    judged: State = "bad" if lifted else "good" if is_level and not said else "caution"
    detail = " ".join([f"Its springs carry {mass_t:.1f} t at {pressures}.", *said])
    not_checked = "the bearings' load limits", "stresses", "the raft as built"
    return Verdict(f"The raft is {attitude}", judged, detail, not_checked)


def spring_table(design: Commissioning, state: RaftState) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Spring": design.raft.spring_names,
            "Zone": design.zones,
            "Pressure [MPa]": state.pressures_mpa,
            "Height [mm]": state.height_mm,
            "Spring [kN]": state.spring_force_kN,
            "Stop [kN]": state.stop_force_kN + 0.0,
            "On its stop": np.where(state.on_stop, "yes", "no"),
        }
    )


def bearing_table(design: Commissioning, state: RaftState) -> pd.DataFrame:
    raft, names = design.raft, design.raft.shaft.bearing_names
    return pd.DataFrame(
        {
            "Bearing": names,
            "x [mm]": [bearing.x_mm for bearing in raft.shaft.bearings],
            "Stands on": ["hull" if name in raft.on_hull else "raft" for name in names],
            "Load cell": ["yes" if name in raft.load_names else "no" for name in names],
            "Load [kg]": state.bearing_load_kg,
            **_from_level("kg", design, state, "bearing_load_kg"),
        }
    )


def gauge_table(design: Commissioning, state: RaftState) -> pd.DataFrame:
    x, y = design.raft.gauge_points_mm.T
    return pd.DataFrame(
        {
            "Gauge": design.raft.gauge_names,
            "x [mm]": x,
            "y [mm]": y,
            "Strain [µε]": state.strain_ue,
            **_from_level("µε", design, state, "strain_ue"),
        }
    )


def influence_table(design: Commissioning) -> pd.DataFrame:
    """The change of each load for 0.1 MPa more in one spring."""
    loads = zip(design.raft.load_names, design.influence_kg_per_mpa / 10, strict=True)
    columns = {f"{name} [kg]": change.round(1) + 0.0 for name, change in loads}
    return pd.DataFrame({"Spring": design.raft.spring_names, "Zone": design.zones, **columns})


def _from_level(
    unit: str, design: Commissioning, state: RaftState, quantity: str
) -> dict[str, np.ndarray]:
    if state is design.levelled:
        return {}
    return {f"From level [{unit}]": getattr(state, quantity) - getattr(design.levelled, quantity)}
