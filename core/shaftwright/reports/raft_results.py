"""A raft's results as tables and words, for the page, the command line and the report."""

import numpy as np
import pandas as pd

from shaftwright.files.text import listed
from shaftwright.loads.trials import Commissioning
from shaftwright.mechanics.line.sections import KN_PER_KG
from shaftwright.mechanics.raft.model import RaftState
from shaftwright.results import Verdict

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


def verdict(state: RaftState) -> Verdict:
    raft = state.model.raft
    mass_t = (state.spring_force_kN + state.stop_force_kN).sum() / KN_PER_KG / 1000
    is_level = state.out_of_level_mm <= raft.level_tolerance_mm
    attitude = "is level" if is_level else f"is {state.out_of_level_mm:.1f} mm out of level"
    pressures = f"{state.pressures_mpa.min():.2f} to {state.pressures_mpa.max():.2f} MPa"
    said = [f"The raft {attitude} at {pressures}, and its springs carry {mass_t:.1f} t."]
    stopped = np.array(raft.spring_names)[state.on_stop].tolist()
    lifted = np.array(raft.shaft.bearing_names)[state.bearing_load_kg <= 0].tolist()
    low, high = raft.pressure_range_mpa
    beyond = np.array(raft.spring_names)[(state.pressures_mpa < low) | (state.pressures_mpa > high)]
    if stopped:
        said.append(f"On an end stop: {listed(stopped)}.")
    if len(beyond):
        said.append(f"Beyond the spring's range: {listed(beyond.tolist())}.")
    if lifted:
        return Verdict(" ".join([*said, f"Not carrying the shaft: {listed(lifted)}."]), "bad")
    return Verdict(" ".join(said), "good" if is_level and len(said) == 1 else "caution")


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
