"""Small plants for the torsion tests."""

import numpy as np

import shaftwright as sw
from shaftwright.files.tables import Table
from shaftwright.mechanics.line.torsion import Torsion
from shaftwright.vibration.torsion.maker_tables import masses_frame


def mass(name, inertia, stiffness=None, **keys):
    return {"name": name, "inertia_kg_m2": inertia, "stiffness_MNm_rad": stiffness, **keys}


def of_rows(rows, rpm=None, power_kW=None, **settings):
    table = Table.from_frame(masses_frame(Torsion(masses=rows).masses), "masses")
    return sw.torsional_vibration(table, settings=settings, rpm=rpm, power_kW=power_kW)


def hertz(result, count=None):
    return np.array([mode.frequency_Hz for mode in result.modes[:count]])


def written(tmp_path, text):
    (tmp_path / "masses.csv").write_text(text, encoding="utf-8")
    return tmp_path / "masses.csv"


def geared_rows(**coupling):
    fast = {"speed_ratio": 3.0}
    return [
        mass("Cylinder 1", 4, 3, damping_Nms_rad=30, **fast),
        mass("Cylinder 2", 4, 3, damping_Nms_rad=30, **fast),
        mass("Flywheel", 40, 0.1, relative_damping_Nms_rad=150, **fast, **coupling),
        mass("Pinion", 6, flexibility_rad_Nm=0.0, **fast),
        mass("Wheel", 90, 2, speed_ratio=1, diameter_mm=200, inner_diameter_mm=100),
        mass("Propeller", 300, speed_ratio=1, damping_Nms_rad=2000),
    ]


HARMONICS = {
    "orders": [0.5, 1, 1.5, 2],
    "cos_Nm": [900, 500, -200, 90],
    "sin_Nm": [700, 2e3, 1e3, 600],
}
TWIN = {"strokes": 4, "firing_angles_deg": [0, 270], "harmonics": [HARMONICS], "damping_percent": 0}


def plain_line(cuts=(12000,)):
    return sw.ShaftLine(
        material={"shear_modulus_GPa": 80},
        segments=[{"length_mm": float(at), "outer_diameter_mm": 300} for at in cuts],
        bearings=[{"name": "Aft", "x_mm": 800}, {"name": "Forward", "x_mm": 11000}],
        loads=[
            {
                "name": "Propeller",
                "x_mm": 0,
                "mass_kg": 900,
                "polar_inertia_kg_m2": 160,
                "blades": 4,
            }
        ],
    )
