"""A line as format 1 dumped it, of which stored results hold a digest."""

from typing import Any

from pydantic_core import to_json

from shaftwright.mechanics.line.definition import ShaftLine
from shaftwright.mechanics.line.vibration_data import VIBRATION_KEYS

_KEYS = """
    alignment_temperature_C bearing bearings bedplate_length_mm bedplate_modulus_GPa
    bedplate_second_moment_m4 bedplate_shear_area_m2 bedplate_width_mm bedplate_x_mm
    bolt_stiffness_kN_mm bolts clearance_mm condition conditions contact_points
    crank_height_mm cylinder_x_mm deflection_factor deflection_mm density_kg_m3 diameter_mm
    engine engine_temperature_C expansion_per_K flanges force_port_kN force_up_kN
    foundation_height_mm high horizontal_moment_kNm hull immersion_percent
    inner_diameter_end_mm inner_diameter_mm jack_x_mm journal_diameter_mm length_mm limits
    loads low mass_kg material medium moment_kNm name note offset_mm offset_port_mm
    oil_density_kg_m3 outer_diameter_end_mm outer_diameter_mm quantity raised_mm segments
    shear_factor shear_modulus_GPa slope_mrad source start_mm stiffness_kN_mm stroke_mm
    surroundings synthetic temperature_C temporary_loads temporary_supports theory tilted_mrad
    to_port_mm water_density_kg_m3 x_mm y_mm youngs_modulus_GPa
"""


def format_1_json(line: ShaftLine) -> str:
    """Empty if the line uses a key that format 1 did not have."""
    known = frozenset(_KEYS.split())

    def kept(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: kept(each) for key, each in value.items() if key in known}
        return [kept(each) for each in value] if isinstance(value, tuple) else value

    stated = line.model_dump(exclude_defaults=True, exclude={"as_measured": True, **VIBRATION_KEYS})
    same = to_json(kept(stated)) == to_json(stated)
    return to_json(kept(line.model_dump())).decode() if same else ""
