"""The readings of a reverse calculation, and what a shaft line predicts for each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from shaftwright.alignment.measurements import sheets
from shaftwright.alignment.measurements.crank import cylinder_number
from shaftwright.alignment.measurements.sheets import Floats, match_name
from shaftwright.errors import InputError
from shaftwright.files.numbers import not_a_number, read_numeral, value_of
from shaftwright.files.tables import Table
from shaftwright.files.units import convert
from shaftwright.mechanics.line.model import LineModel
from shaftwright.mechanics.line.response import Response

MAX_READINGS = 2_000
COLUMNS = ("Quantity", "At", "Value", "Unit", "Uncertainty")


@dataclass(frozen=True)
class ReadingKind:
    """A kind of reading. Its usual uncertainty has a fixed part and a share of the value."""

    unit: str
    at: Literal["bearing", "cylinder", "x"]
    floor: float
    share: float
    short: str


KINDS = {
    "Bearing load": ReadingKind("kN", "bearing", 0.0, 0.03, "load"),
    "Crank deflection": ReadingKind("mm", "cylinder", 0.01, 0.05, "crank"),
    "Bending moment": ReadingKind("kN·m", "x", 0.0, 0.03, "moment"),
    "Horizontal moment": ReadingKind("kN·m", "x", 0.0, 0.03, "horizontal bending moment"),
    "Bending strain": ReadingKind("µε", "x", 1.0, 0.03, "strain"),
    "Shaft deflection": ReadingKind("mm", "x", 0.05, 0.0, "shaft height"),
    "Bearing offset": ReadingKind("mm", "bearing", 0.05, 0.0, "offset"),
}


@dataclass(frozen=True)
class Reading:
    """One reading for a reverse calculation.

    Parameters
    ----------
    quantity : str
        "Bearing load" (kN), "Bending moment" (kN·m, sagging positive), "Horizontal moment" (kN·m,
        tension to starboard positive), "Bending strain" (µε, tension on top positive), or in mm
        "Crank deflection", "Shaft deflection", "Bearing offset".
    at : str or float
        A bearing's name, a cylinder's number, or x in mm.
    value, uncertainty : float
        In the quantity's unit. The uncertainty is a standard deviation, by default the usual one.

    Examples
    --------
    >>> sw.Reading("Bending strain", 7500, -12.5).label
    'Bending strain at x = 7500 mm'
    """

    quantity: str
    at: str | float
    value: float
    uncertainty: float | None = None

    @property
    def unit(self) -> str:
        return KINDS[self.quantity].unit

    @property
    def place(self) -> str:
        return self.at if isinstance(self.at, str) else f"{self.at:.10g}"

    @property
    def label(self) -> str:
        at = KINDS[self.quantity].at
        place = {"bearing": "{}", "cylinder": "cylinder {}", "x": "x = {} mm"}[at]
        return f"{self.quantity} at {place.format(self.place)}"


def reading_rows(readings: Iterable[Reading]) -> list[tuple[Any, ...]]:
    """The rows of a sheet, under `COLUMNS`."""
    return [(at.quantity, at.place, at.value, at.unit, at.uncertainty or "") for at in readings]


def read_readings(table: Table) -> list[Reading]:
    sheets.check_size(table, MAX_READINGS)
    quantities, places = (table.texts(sheets.require_column(table, name)) for name in COLUMNS[:2])
    values, unit_of_all = table.numbers("Value"), table.column("Value").unit
    units = (
        [unit_of_all] * len(table) if unit_of_all and not table.has("Unit") else table.texts("Unit")
    )
    spread = sheets.find_column(table, "Uncertainty")
    spreads = table.numbers(spread, blanks=True) if spread else np.full(len(table), np.nan)
    readings = []
    for row, (name, at, unit) in enumerate(zip(quantities, places, units, strict=True)):
        spelt = next((q for q in KINDS if sheets.spelt_as(name, (q, KINDS[q].short))), name)
        quantity = match_name(spelt, list(KINDS), "quantity", table.place(row, "Quantity"))
        kind = KINDS[quantity]
        place: str | float = at
        if kind.at == "cylinder":
            place = cylinder_number(at, table.place(row, "At"))
        try:
            if kind.at == "x":
                if (numeral := read_numeral(at)) is None:
                    raise InputError(not_a_number(at))
                place = value_of(numeral, table.notation, "mm")
            value, error = convert([values[row], spreads[row]], unit, kind.unit).tolist()
        except InputError as cause:
            raise InputError(f"{table.place(row)}: {cause}") from None
        readings.append(Reading(quantity, place, value, None if np.isnan(error) else error))
    return readings


class PlacedReadings:
    """A set of readings, placed on a line's model."""

    def __init__(self, model: LineModel, readings: Sequence[Reading], source: str) -> None:
        if not readings:
            raise InputError(f"{source}: there are no readings. Enter some.")
        for reading in readings:
            match_name(reading.quantity, list(KINDS), "quantity", source)
            if not np.isfinite(reading.value) or not (
                reading.uncertainty is None or reading.uncertainty > 0
            ):
                raise InputError(
                    f"{source}: {reading.label} needs a finite value and a positive uncertainty."
                )
        self.values = np.array([reading.value for reading in readings])
        self._quantity = np.array([reading.quantity for reading in readings])
        self.sideways = "Horizontal moment" in self._quantity
        self._at = np.array([_place(model, reading, source) for reading in readings])
        self._on_shaft = np.array([KINDS[reading.quantity].at == "x" for reading in readings])
        x, sections = self._at[self._on_shaft], model.sections
        self._moment_per_strain = np.ones(len(readings))
        self._moment_per_strain[self._on_shaft] = (
            -1e-9 * sections.youngs_modulus_GPa(x) * sections.section_modulus_mm3(x)
        )
        self._stiffness = np.diag(model.influence_kN_per_mm())

        floor = np.array([KINDS[reading.quantity].floor for reading in readings])
        floor[self._quantity == "Bearing load"] = 0.005 * abs(model.respond().loads_kN).mean()
        moments = np.isin(self._quantity, ["Bending moment", "Horizontal moment"])
        floor[moments] = KINDS["Bending strain"].floor * abs(self._moment_per_strain[moments])
        usual = np.hypot(floor, [KINDS[r.quantity].share * r.value for r in readings])
        self.errors = np.array([r.uncertainty or u for r, u in zip(readings, usual, strict=True)])

    def predict(self, response: Response, *, negative_when_lifted: bool = False) -> Floats:
        """With `negative_when_lifted`, a lifted bearing read as loaded gets a negative load.

        Its true load is zero at any gap, which would give a search no gradient to follow.
        """
        predicted = np.zeros((*response.loads_kN.shape[:-1], len(self.values)))
        for quantity, field in (
            ("Bearing load", "loads_kN"),
            ("Bearing offset", "offsets_mm"),
            ("Crank deflection", "crank_vertical_mm"),
        ):
            if (rows := self._quantity == quantity).any():
                predicted[..., rows] = getattr(response, field)[..., self._at[rows].astype(int)]
        if negative_when_lifted:
            rows = (self._quantity == "Bearing load") & (self.values > 2 * self.errors)
            bearings = self._at[rows].astype(int)
            predicted[..., rows] -= (self._stiffness * response.lift_mm)[..., bearings]
        if (rows := self._on_shaft).any():
            curves = response.curves(self._at[rows])
            values = {
                "Bending moment": curves.moment_kNm,
                "Horizontal moment": curves.horizontal_moment_kNm,
                "Bending strain": curves.moment_kNm / self._moment_per_strain[rows],
                "Shaft deflection": curves.deflection_mm,
            }
            chosen = [self._quantity[rows] == quantity for quantity in values]
            predicted[..., rows] = np.select(chosen, list(values.values()))
        return predicted


def _place(model: LineModel, reading: Reading, source: str) -> float:
    """The bearing's or cylinder's index, or x."""
    line, at = model.line, KINDS[reading.quantity].at
    if at == "bearing":
        names = line.bearing_names
        return names.index(match_name(str(reading.at), names, "bearing", source))
    number, count = float(reading.at), len(line.engine.cylinder_x_mm) if line.engine else 0
    if at == "cylinder" and number not in range(1, count + 1):
        raise InputError(
            f"{source}: '{line.name}' has {count or 'no'} cylinders, so it has no cylinder "
            f"{number:g}. Correct the reading, or the line's [engine]."
        )
    if at == "x" and not line.start_mm <= number <= line.end_mm:
        raise InputError(
            f"{source}: x = {number:g} mm is beyond the shaft, which ends at {line.end_mm:g} mm. "
            "Count it from the aft end."
        )
    return number - 1 if at == "cylinder" else number
