"""One rigid bearing at one viscosity, under a downward load."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from shaftwright.errors import InputError, validated
from shaftwright.mechanics.film.journal import FULL_FILM_MM, JournalBearing
from shaftwright.mechanics.film.result import BearingFilm
from shaftwright.mechanics.film.state import THINNEST, Film
from shaftwright.mechanics.line.film_tables import coefficient_rows
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.mechanics.parts import Offset, Part, Size
from shaftwright.results import ResultTable, Verdict

_MOST_STEPS = 80
# Reynolds' equation is for a thin film. This also catches a clearance in micrometres.
_WIDEST_CLEARANCE = 0.05


class _Inputs(Part):
    diameter_mm: Size
    length_mm: Size
    clearance_mm: Size
    viscosity_Pa_s: Annotated[float, Field(ge=1e-6, le=1e3)]
    rpm: Size
    load_kN: Size
    slope_mrad: Offset
    groove_deg: Annotated[float, Field(ge=0, le=150)]
    fineness: Annotated[float, Field(ge=0.5, le=6)]


@dataclass(frozen=True)
class SingleFilm(BearingFilm):
    """A `BearingFilm` as a result of its own."""

    @property
    def conclusion(self) -> Verdict:
        full = (self.min_film_mm or 0) >= FULL_FILM_MM
        detail = (
            f"The peak pressure is {self.peak_pressure_MPa:.3g} MPa, and the load acts "
            f"{self.support_from_aft_mm:.0f} mm from the aft end."
        )
        if not full:
            detail += f" Below about {FULL_FILM_MM:g} mm, a ship's journal touches its lining."
        return Verdict(
            f"The least film is {self.min_film_mm:.3g} mm",
            "neutral" if full else "caution",
            detail,
            ("the shaft's bending", "the lining's compliance", "heating of the film"),
        )

    def tables(self) -> list[ResultTable]:
        figures = {
            "Eccentricity": self.eccentricity,
            "Attitude [°]": self.attitude_deg,
            "Least film [mm]": self.min_film_mm,
            "Peak pressure [MPa]": self.peak_pressure_MPa,
            "Moment [kNm]": self.moment_kNm,
        }
        coefficients = coefficient_rows({"Turning clockwise from aft": self})
        return [
            result_table("The film", [figures], {"Least film [mm]": 4}),
            result_table("Stiffness and damping", coefficients),
        ]


def oil_film(
    *,
    diameter_mm: float,
    length_mm: float,
    clearance_mm: float,
    viscosity_Pa_s: float,
    rpm: float,
    load_kN: float,
    slope_mrad: float = 0.0,
    groove_deg: float = 0.0,
    fineness: float = 2.0,
) -> SingleFilm:
    """The film of one rigid bearing under a downward load, turning clockwise from aft.

    Parameters
    ----------
    diameter_mm, length_mm, clearance_mm : float
        The clearance is diametral.
    viscosity_Pa_s, rpm, load_kN : float
    slope_mrad : float
        Of the journal against the bore, rising forward.
    groove_deg : float
        The width of two axial grooves at 3 and 9 o'clock. With 0, the oil enters where the film
        is thickest.
    fineness : float
        Cells in each direction, as a multiple of those that a line's bearings get.

    Examples
    --------
    >>> film = sw.oil_film(
    ...     diameter_mm=500, length_mm=1000, clearance_mm=0.9, viscosity_Pa_s=0.07,
    ...     rpm=100, load_kN=250,
    ... )
    >>> round(film.min_film_mm, 2)
    0.19
    """
    given: dict[str, Any] = dict(locals())
    validated(_Inputs, {key: float(value) for key, value in given.items()}, "The bearing")
    if clearance_mm > _WIDEST_CLEARANCE * diameter_mm:
        raise InputError(
            f"A clearance of {clearance_mm:g} mm is no thin film on a journal of {diameter_mm:g} "
            "mm. Give both in millimetres."
        )
    room_mm = clearance_mm - abs(slope_mrad) * length_mm / 1000
    if room_mm <= THINNEST * clearance_mm:
        raise InputError(
            f"At {slope_mrad:g} mrad the journal does not fit in its clearance. The slope must be "
            f"under {1000 * clearance_mm / length_mm:.3g} mrad."
        )
    journal = JournalBearing(diameter_mm, length_mm, clearance_mm, viscosity_Pa_s, groove_deg)
    film = Film(journal, rpm, 0.0, fineness, rigid=True)
    film.offsets_mm *= room_mm / clearance_mm
    film.offsets_mm[0] += slope_mrad / 1000 * film.grid.z_mm
    for _ in range(_MOST_STEPS):
        forces, per_mm = film.linearise()
        unbalanced = np.array([load_kN, 0.0]) - forces.sum(axis=1)
        if np.abs(unbalanced).max() < 1e-7 * load_kN and film.unsettled < 1e-6:
            return SingleFilm(**vars(film.result()))
        step = np.linalg.lstsq(per_mm.sum(axis=1), unbalanced)[0][:, None]
        film.move(film.allowed_share(step) * step)
        if film.min_film_mm < THINNEST * film.radial_mm:
            raise InputError(
                f"The film breaks down: it cannot carry {load_kN:g} kN at {rpm:g} rpm, so the "
                "journal touches the bearing. Lower the load or the slope, or raise the speed or "
                "the viscosity."
            )
    advice = "Check the load and the slope."
    if slope_mrad and not groove_deg:
        advice = (
            "A tilted journal under a light load has no one line where the film is thickest for "
            "the oil to enter. Give the width of the grooves."
        )
    raise InputError(f"The film does not converge. {advice}")
