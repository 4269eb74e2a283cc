"""The torsional vibration of a plant, and its verdict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from shaftwright.results import ResultTable, State, Verdict
from shaftwright.vibration.torsion import m68
from shaftwright.vibration.torsion.result_tables import result_tables
from shaftwright.vibration.torsion.solution import TorsionalSolution


@dataclass(frozen=True, eq=False)
class TorsionalVibration(TorsionalSolution):
    """A torsional solution, judged against its limits."""

    @cached_property
    def conclusion(self) -> Verdict:
        faults, cautions = list(self._faults()), [*self._cautions(), *self.doubts]
        first = self.modes[0].frequency_Hz
        said = [f"Barred from {at.text}: {at.reason}." for at in self.speeds_to_avoid]
        state: State = "caution" if said or cautions else "good"
        if faults:
            headline, state = "Torsion fails its limits", "bad"
        elif said:
            headline = f"Barred range {' and '.join(at.text for at in self.speeds_to_avoid)}"
            said = [f"{at.reason[0].upper()}{at.reason[1:]}." for at in self.speeds_to_avoid]
        elif self.curves and not self.gaps:
            headline = "No barred range in normal firing"
            said = [self._highest_use()]
        else:
            headline = f"First torsional mode at {first:.4g} Hz"
            state = "caution" if cautions else "neutral"
        if not headline.startswith("First"):
            said.append(f"The first torsional mode is at {first:.4g} Hz.")
        return Verdict(headline, state, " ".join([*faults, *said, *cautions]), self.not_checked)

    def tables(self) -> list[ResultTable]:
        return result_tables(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "verdict": asdict(self.conclusion),
            "modes": [
                {"frequency_Hz": at.frequency_Hz, "twists": at.twists, "shape": at.shape.tolist()}
                for at in self.modes
            ],
            "masses": [inertia.name for inertia in self.system.inertias],
            "critical_speeds": [asdict(at) for at in self.notable_criticals],
            "barred_ranges": [asdict(at) for at in self.speeds_to_avoid],
            "misfiring_ranges": [asdict(at) for at in self.misfiring_ranges],
            "least_diameters": [
                {**asdict(at.shaft), "least_mm": at.least_mm, "passed": at.passed}
                for at in self.diameters
            ],
            "rpm": self.rpm.tolist() if self.curves else [],
            "curves": [
                {
                    "place": at.place,
                    "quantity": at.quantity,
                    "unit": at.unit,
                    "normal": at.normal.tolist(),
                    "misfiring": dict(zip(self.misfires, at.misfiring.tolist(), strict=True)),
                    "continuous_limit": at.continuous.tolist(),
                    "transient_limit": at.transient.tolist(),
                    "source": at.source,
                }
                for at in self.curves
            ],
            "assumptions": [self.system.origin, *self.assumptions],
        }

    def _highest_use(self) -> str:
        curve = self.ranked_curves[0]
        shares = curve.shares()
        return (
            f"The {curve.quantity.lower()} in '{curve.place}' comes nearest to its limit, with "
            f"{100 * shares.max():.0f} % of it at {self.rpm[shares.argmax()]:.4g} rpm."
        )

    def _faults(self) -> Iterator[str]:
        for misfiring in (False, True):
            shares = {curve: curve.shares(misfiring, transient=True) for curve in self.curves}
            curve = max(shares, key=lambda each: shares[each].max(), default=None)
            if curve and shares[curve].max() > 1:
                at = shares[curve].argmax()
                yield (
                    f"{'With a cylinder misfiring, the' if misfiring else 'The'} "
                    f"{curve.quantity.lower()} in '{curve.place}' reaches "
                    f"{curve.values(misfiring)[at]:.3g} {curve.unit} at {self.rpm[at]:.4g} rpm, "
                    f"over even the transient limit of {curve.transient[at]:.3g} {curve.unit}."
                )
                break
        free_from = m68.NO_BARRING_FROM * (self.rated_rpm or 0.0)
        if any(at.high_rpm >= free_from for at in self.speeds_to_avoid):
            yield f"No range may be barred from {free_from:.4g} rpm up, in normal firing."
        yield from self._too_thin(known_steel=True)

    def _too_thin(self, known_steel: bool) -> Iterator[str]:
        thin = [at for at in self.diameters if not at.passed]
        thin = [at for at in thin if (at.shaft.tensile_MPa is not None) == known_steel]
        if worst := max(thin, key=lambda at: at.least_mm / at.shaft.outer_mm, default=None):
            steel = "" if known_steel else ", unless its steel is stronger than the least allowed"
            others = f" So are {len(thin) - 1} more." if len(thin) > 2 else " So is one more."
            yield (
                f"'{worst.shaft.name}' is too thin, with {worst.shaft.outer_mm:g} mm against "
                f"{np.ceil(worst.least_mm):g} mm{steel}.{others * (len(thin) > 1)}"
            )

    def _cautions(self) -> Iterator[str]:
        yield from self._too_thin(known_steel=False)
        shown = {at.text for at in self.speeds_to_avoid}
        if any(at.text not in shown for at in self.misfiring_ranges):
            ranges = " and ".join(at.text for at in self.misfiring_ranges)
            yield f"With a cylinder misfiring, avoid {ranges}."
        if self.gaps:
            yield f"The stresses cannot pass without {' and '.join(self.gaps)}."
        majors = [at for at in self.criticals if at.is_major and at.mode <= 2]
        if majors and self.rated_rpm and (self.gaps or not self.curves):
            speeds = ", ".join(f"{at.rpm:.4g} rpm ({at.label.lower()})" for at in majors[-4:])
            yield f"Major torsional critical speeds lie in the running range: {speeds}."
