"""A running line's inputs and films as rows, for the page, the report and the terminal."""

from collections.abc import Mapping

import numpy as np

from shaftwright.mechanics.film.result import BearingFilm
from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.line.lubrication import Lubrication
from shaftwright.mechanics.line.result_tables import Row, Solutions

_ASSUMED = {
    "oil_grade": "grade",
    "lubricant_temperature_C": "temperature",
    "groove_deg": "grooves",
    "lining": "lining",
    "lining_modulus_GPa": "lining's modulus",
    "lining_thickness_mm": "lining's thickness",
}


def bore_rows(line: LineData) -> list[Row]:
    """The slope-boring table: each stretch of each long bearing, and its centre's heights."""
    rows = []
    for bearing in (at for at in line.bearings if at.contact_points > 1):
        for start, end, slope in bearing.bore_pieces:
            from_middle = start - (bearing.length_mm or 0) / 2
            aft = bearing.offset_mm + bearing.slope_mrad * from_middle / 1000
            aft += bearing.bore_rise_mm(from_middle)
            rows.append(
                {"Bearing": bearing.name, "From aft [mm]": start, "Length [mm]": end - start}
                | {"Slope [mrad]": slope, "Offset aft [mm]": aft}
                | {"Offset forward [mm]": aft + slope * (end - start) / 1000}
            )
    return rows


def running_rows(line: LineData) -> list[Row]:
    """Each running condition's speed, and the loads that follow from its torque."""
    rows = []
    for condition in filter(lambda at: at.rpm, map(line.condition, line.condition_names)):
        torque, loads = line.torque_kNm(condition), line.running_loads(condition)
        row: Row = {
            "Condition": condition.name,
            "Speed [rpm]": condition.rpm,
            "Direction": "astern" if condition.astern else "ahead",
            "Torque [kNm]": torque if line.drive else np.nan,
            "Propeller moment, down [kNm]": torque
            * (condition.propeller_moment_percent or 0)
            / 100,
            "Side moment [kNm]": torque * (condition.propeller_side_moment_percent or 0) / 100,
        }
        if line.gear:
            row["Mesh force, up [kN]"] = sum(load.force_up_kN for load in loads)
            row["Mesh force, to port [kN]"] = sum(load.force_port_kN for load in loads)
        rows.append(row | {"Note": condition.note})
    return rows


def lubricant_rows(solutions: Solutions) -> list[Row]:
    """What the films were calculated from, and which of it was assumed."""
    rows: list[Row] = []
    for solution in (at for at in solutions.values() if at.films):
        line, diameters = solution.line, solution.response.model.journals_mm.tolist()
        for stated, diameter in zip(line.bearings, diameters, strict=True):
            if line.why_no_film(stated):
                continue
            used = Lubrication.of(line, stated, diameter)
            bearing, count = used.bearing, len(stated.groove_angles_deg)
            grade = bearing.oil_grade if bearing.lubricant == "oil" else None
            row = {
                "Bearing": bearing.name,
                "Lubricant": bearing.lubricant if bearing.viscosity_Pa_s else grade or "water",
                "Temperature [°C]": _figure(bearing.lubricant_temperature_C),
                "Viscosity [mPa·s]": 1000 * used.viscosity_Pa_s,
                "Grooves": f"{count} × {bearing.groove_deg:g}°" if bearing.groove_deg else "none",
                "Lining": f"{bearing.lining}, {bearing.lining_thickness_mm:g} mm, "
                f"{bearing.lining_modulus_GPa:g} GPa",
                "Assumed": ", ".join(_ASSUMED[key] for key in used.assumed) or "nothing",
            }
            rows += [row] * (row not in rows)
    return rows


def film_rows(solutions: Solutions, *, lowest_speeds: bool = True) -> list[Row]:
    """Each bearing that has the inputs for a film. The lowest speeds take longer than the rest."""
    return [
        {
            "Bearing": name,
            "Condition": condition,
            "Film": "full" if film.state == "full film" else f"{film.state}: in contact",
            "Least film [µm]": 1000 * _figure(film.min_film_mm),
            "Peak pressure [MPa]": _figure(film.peak_pressure_MPa),
            "Load [kN]": float(np.hypot(at.load_kN, at.horizontal_load_kN)),
            "Load angle [°]": at.reaction_angle_deg,
            "Support from aft [mm]": _figure(film.support_from_aft_mm),
        }
        | (
            {"Full film from [rpm]": _figure(solution.lowest_rpm.get(name))}
            if lowest_speeds
            else {}
        )
        for condition, solution in solutions.items()
        for name, at in solution.bearings.items()
        if (film := at.film) and film.state != "not calculated"
    ]


def coefficient_rows(films: Mapping[str, BearingFilm]) -> list[Row]:
    """Each full film's stiffness and damping: a row for each direction of the force."""
    return [
        {"Bearing": name, "Force": force}
        | {"Stiffness, up [kN/mm]": stiffness[0], "Stiffness, port [kN/mm]": stiffness[1]}
        | {"Damping, up [kN·s/mm]": damping[0], "Damping, port [kN·s/mm]": damping[1]}
        for name, film in films.items()
        if film.stiffness_kN_mm and film.damping_kN_s_mm
        for force, stiffness, damping in zip(
            ("Up", "Port"), film.stiffness_kN_mm, film.damping_kN_s_mm, strict=True
        )
    ]


def _figure(value: float | None) -> float:
    return np.nan if value is None else value
