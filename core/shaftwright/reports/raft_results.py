"""A raft's results as tables and words, for the page, the command line and the report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shaftwright.files.text import listed
from shaftwright.loads.trials import Commissioning
from shaftwright.mechanics.parts import KN_PER_KG
from shaftwright.mechanics.raft.model import RaftState
from shaftwright.results import ResultTable, State, Verdict

_DECIMALS = dict.fromkeys(["x [mm]", "y [mm]", "Load [kg]", "From level [kg]"], 0)
_DECIMALS |= dict.fromkeys(["Height [mm]", "Spring [kN]", "Stop [kN]"], 2)
_DECIMALS |= {"Pressure [MPa]": 3, "Strain [µε]": 2, "From level [µε]": 2}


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
            "Bearings": self._bearings(),
            "Springs": self._springs(),
            "Gauges": self._gauges(),
            "Change of load for 0.1 MPa more in one spring": self._influences(),
        }
        return [ResultTable(title, at, _DECIMALS) for title, at in frames.items() if len(at)]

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

    def _springs(self) -> pd.DataFrame:
        state = self.state
        columns = {
            "Spring": self.design.raft.spring_names,
            "Zone": self.design.zones,
            "Pressure [MPa]": state.pressures_mpa,
            "Height [mm]": state.height_mm,
            "Spring [kN]": state.spring_force_kN,
            "Stop [kN]": state.stop_force_kN + 0.0,
            "On its stop": np.where(state.on_stop, "yes", "no"),
        }
        return pd.DataFrame(columns)

    def _bearings(self) -> pd.DataFrame:
        raft, names = self.design.raft, self.design.raft.shaft.bearing_names
        columns = {
            "Bearing": names,
            "x [mm]": [bearing.x_mm for bearing in raft.shaft.bearings],
            "Stands on": ["hull" if name in raft.on_hull else "raft" for name in names],
            "Load cell": ["yes" if name in raft.load_names else "no" for name in names],
        }
        return pd.DataFrame(columns | self._with_change("Load", "kg", "bearing_load_kg"))

    def _gauges(self) -> pd.DataFrame:
        x, y = self.design.raft.gauge_points_mm.T
        columns = {"Gauge": self.design.raft.gauge_names, "x [mm]": x, "y [mm]": y}
        return pd.DataFrame(columns | self._with_change("Strain", "µε", "strain_ue"))

    def _influences(self) -> pd.DataFrame:
        design = self.design
        loads = zip(design.raft.load_names, design.influence_kg_per_mpa / 10, strict=True)
        columns = {f"{name} [kg]": change.round(1) + 0.0 for name, change in loads}
        return pd.DataFrame({"Spring": design.raft.spring_names, "Zone": design.zones, **columns})

    def _with_change(self, title: str, unit: str, quantity: str) -> dict[str, Any]:
        now, level = (getattr(at, quantity) for at in (self.state, self.design.levelled))
        change = {} if self.state is self.design.levelled else {f"From level [{unit}]": now - level}
        return {f"{title} [{unit}]": now, **change}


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
