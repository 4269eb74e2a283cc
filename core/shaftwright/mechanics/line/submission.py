"""What a submission adds to a line: its particulars, the makers' limits and the yard's scatter."""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.parts import Force, Note, Number, Part, Position

# A hull number or a revision is often typed without quotes.
_Text = Annotated[Note, BeforeValidator(lambda at: str(at) if type(at) is int else at)]
_Deviation = Annotated[Number, Field(ge=0, le=10)]


class Submission(Part):
    """The particulars on the report's first page."""

    ship: _Text = ""
    hull_number: _Text = ""
    yard: _Text = ""
    owner: _Text = ""
    prime_mover: _Text = ""
    document_number: _Text = ""
    revision: _Text = ""
    drawings: tuple[_Text, ...] = Field(default=(), max_length=100)


class MakerLimits(Part):
    """The engine or gearbox maker's limits. They hold with the shaft at rest."""

    source: Note = ""
    gear_load_difference_kN: Annotated[Force, Field(gt=0)] | None = None
    gear_difference_when_cold: bool = True
    flange_x_mm: Position | None = None
    """By default the last flange aft of the engine."""
    envelope_moment_kNm: tuple[Force, ...] = Field(default=(), max_length=50)
    """With `envelope_shear_kN`, the corners of the area that the flange's loads must lie in."""
    envelope_shear_kN: tuple[Force, ...] = Field(default=(), max_length=50)
    envelope_when_cold: bool = True
    aft_main_may_unload_cold: bool = False

    @property
    def envelope_corners(self) -> Array:
        """Rows of moment and shear, anticlockwise."""
        corners = np.unique(np.c_[self.envelope_moment_kNm, self.envelope_shear_kN], axis=0)
        moment, shear = (corners - corners.mean(axis=0)).T
        return corners[np.arctan2(shear, moment).argsort()]

    def envelope_percent(self, moment_kNm: Array, shear_kN: Array) -> Array:
        """Towards each edge, on a new last axis: 0 in the envelope's middle, 100 on that edge."""
        corners = self.envelope_corners
        middle, along = corners.mean(axis=0), np.roll(corners, -1, axis=0) - corners
        outward = np.c_[along[:, 1], -along[:, 0]]
        reach = ((corners - middle) * outward).sum(axis=1)
        return 100 * (np.stack([moment_kNm, shear_kN], axis=-1) - middle) @ outward.T / reach

    @model_validator(mode="after")
    def _has_an_area(self) -> Self:
        if len(self.envelope_moment_kNm) != len(self.envelope_shear_kN):
            raise ValueError("each corner of the envelope needs a moment and a shear. Add them.")
        if self.envelope_moment_kNm:
            corners = self.envelope_corners
            if np.linalg.matrix_rank(corners - corners[0]) < 2:
                raise ValueError("the envelope needs three or more corners that enclose an area.")
            # Corners read off a drawn straight edge may lie a little inside it.
            with np.errstate(divide="ignore", invalid="ignore"):
                convex = self.envelope_percent(*corners.T).max() <= 102
            if not convex:
                raise ValueError("a corner of the envelope points inwards. Check its signs.")
        return self


class Scatter(Part):
    """The yard's errors in setting a line: independent, normal, and each one standard deviation."""

    offset_mm: _Deviation = 0.0
    """Of each bearing's height. The engine or gearbox counts as one."""
    sideways_mm: _Deviation = 0.0
    slope_mrad: _Deviation = 0.0
    """Of each long bearing's bore."""
    engine_tilt_mrad: _Deviation = 0.0
    sag_mm: _Deviation = 0.0
    gap_mm: _Deviation = 0.0
    source: Note = ""
