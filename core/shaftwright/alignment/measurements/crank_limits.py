"""Limits on crank deflection: the user's, a maker's in service, or those of a shaft line."""

import json
import math
from functools import cache
from typing import Any, Literal, Self

from pydantic import Field

from shaftwright.alignment.measurements.sheets import Settings, match_name
from shaftwright.mechanics.line import ShaftLine
from shaftwright.resources import ASSETS

Range = tuple[float, float]


class CrankLimits(Settings):
    """Sizes that a deflection may not exceed, either way."""

    vertical_mm: float = Field(gt=0)
    horizontal_mm: float = Field(gt=0)
    driving_end_vertical_mm: float | None = Field(default=None, gt=0)
    loaded_free_end: bool = False
    """A crank beside a damper or a power take-off may close as far as the driving-end one."""
    source: str = "Entered by the user"

    @classmethod
    def in_service(cls, engine: str) -> Self:
        """A maker's limits for an engine in service. They are too wide for an installation."""
        known = service_limits()
        return cls(**known[match_name(engine, list(known), "engine type", "Limits in service")])

    def ranges(self, at_driving_end: bool, at_free_end: bool) -> tuple[Range, Range]:
        """One crank's vertical and horizontal range."""
        wide = self.driving_end_vertical_mm or self.vertical_mm
        high = wide if at_driving_end else self.vertical_mm
        low = -wide if at_free_end and self.loaded_free_end else -high
        return (low, high), (-self.horizontal_mm, self.horizontal_mm)


@cache
def service_limits() -> dict[str, dict[str, Any]]:
    return json.loads((ASSETS / "limits" / "crank_in_service.json").read_text(encoding="utf-8"))


def ranges_of_line(line: ShaftLine, cylinders: list[int]) -> tuple[list[tuple[Range, Range]], str]:
    """The ranges that the line's own checks use, and where they come from."""
    checks = [c for c in line.solve().check() if c.limit.quantity.startswith("crank")]

    def allowed(plane: Literal["vertical", "horizontal"], cylinder: int) -> Range:
        key = f"crank_{plane}_mm", f"Cylinder {cylinder}"
        own = [check for check in checks if (check.limit.quantity, check.subject) == key]
        return (
            max((check.low for check in own if check.low is not None), default=-math.inf),
            min((check.high for check in own if check.high is not None), default=math.inf),
        )

    sources = dict.fromkeys(check.limit.source or line.name for check in checks)
    ranges = [(allowed("vertical", each), allowed("horizontal", each)) for each in cylinders]
    return ranges, "; ".join(sources)
