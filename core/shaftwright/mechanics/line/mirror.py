"""A line reflected in the ship's centre plane."""

import re
from typing import Any

from pydantic import BaseModel

from shaftwright.errors import InputError
from shaftwright.mechanics.line.data import LineData

_SIDEWAYS = {
    "offset_port_mm",
    "to_port_mm",
    "force_port_kN",
    "horizontal_moment_kNm",
    "propeller_side_moment_percent",
    "y_mm",
}
_ANGLES = {"groove_angles_deg", "pinion_angles_deg"}
_SIDEWAYS_QUANTITIES = {"horizontal_load_kN", "crank_horizontal_mm"}
_OTHER = {"port": "starboard", "starboard": "port"}


def mirror_image(line: LineData) -> dict[str, Any]:
    """The mirrored line's fields."""
    if line.drive is None and (line.running_rpm or any(at.rpm for at in line.conditions)):
        raise InputError(
            f"{line.name}: the mirrored line turns the other way, which only a [drive] can say. "
            "Add one."
        )
    return _mirrored(line)


def other_side(name: str) -> str:
    """`H12 port line` gives `H12 starboard line`."""
    swapped = _sides_swapped(name)
    return (swapped if swapped != name else f"{name[:88]}, mirrored")[:100]


def _sides_swapped(name: str) -> str:
    def other(found: re.Match[str]) -> str:
        word = _OTHER[found[0].lower()]
        return word.capitalize() if found[0][0].isupper() else word

    return re.sub(r"\b(port|starboard)\b", other, name, flags=re.IGNORECASE)


def _mirrored(part: Any) -> Any:
    if isinstance(part, tuple):
        return [_mirrored(each) for each in part]
    if not isinstance(part, BaseModel):
        return part
    fields = {key: _mirrored(value) for key, value in part}
    for key in _SIDEWAYS & fields.keys():
        fields[key] = fields[key] and -fields[key]
    for key in _ANGLES & fields.keys():
        fields[key] = sorted(-angle % 360 for angle in fields[key])
    if "rotation" in fields:
        fields["rotation"] = "anticlockwise" if fields["rotation"] == "clockwise" else "clockwise"
    if fields.get("quantity") in _SIDEWAYS_QUANTITIES:
        low, high = fields["low"], fields["high"]
        fields |= {"low": high and -high, "high": low and -low}
    # A turn to port, or a port bolt, becomes one to starboard.
    for key in {"name", "based_on", "bearing", "condition", "next", "join_mass"} & fields.keys():
        if isinstance(fields[key], str):
            fields[key] = _sides_swapped(fields[key])
    return fields
