"""The changes by which a designer moves a critical speed."""

from typing import Any

import numpy as np

from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.conditions import Condition
from shaftwright.mechanics.spline import cubic_spline


def with_diameter(line: ShaftLine, index: int, outer_mm: float) -> ShaftLine:
    """With this diameter at the aft end of a segment. A cone keeps its taper."""
    segment = line.segments[index]
    end = segment.outer_diameter_end_mm
    changed = dict(segment) | {
        "outer_diameter_mm": outer_mm,
        "outer_diameter_end_mm": end and end + outer_mm - segment.outer_diameter_mm,
    }
    return line.changed(segments=[*line.segments[:index], changed, *line.segments[index + 1 :]])


def with_bearing(line: ShaftLine, name: str, **keys: float) -> ShaftLine:
    """With other figures for a bearing. Its jack moves along with it."""
    bearing = line.bearing(name)
    changed = dict(bearing) | keys
    if bearing.jack_x_mm is not None:
        changed["jack_x_mm"] += changed["x_mm"] - bearing.x_mm
    return line.changed(
        bearings=[changed if at is bearing else at for at in line.bearings],
        conditions=[_reaching(condition, changed["x_mm"]) for condition in line.conditions],
    )


def _reaching(condition: Condition, x_mm: float) -> dict[str, Any]:
    """With its hull curve extended along its tangent, if it ends short of this place."""
    hull: list[Any] = list(condition.hull)
    if hull:
        x, y = np.array(sorted((at.x_mm, at.deflection_mm) for at in hull)).T
        if (end := np.clip(x_mm, x[0], x[-1])) != x_mm:
            (rise,), (slope,) = cubic_spline(x, y, np.array([end]))
            hull.append({"x_mm": x_mm, "deflection_mm": round(rise + slope * (x_mm - end), 4)})
    return dict(condition) | {"hull": hull}
