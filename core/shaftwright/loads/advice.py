"""The smallest change of pressures that brings every load into its limits.

"Smallest" is the least sum of squares over the springs. The raft stays level, and each spring
stays within its range and within the pressures on which the model was trained. With a raft
model, no bearing that lacks a limit is unloaded or overloaded.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.text import listed
from shaftwright.files.units import convert
from shaftwright.loads.limits import Limits, check_pressures, in_unit
from shaftwright.loads.load_bounds import LoadBounds
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.pressure_constraints import SETTING_MPA, PressureConstraints
from shaftwright.loads.pressure_search import ExpectedLoads, PressureSearch
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.raft import Raft
from shaftwright.results import ResultTable, State, Verdict

Outcome = Literal["inside", "advised", "marginal", "impossible", "not found"]

# A 90 % band leaves 5 % beyond each limit that it touches, and advice often touches two. Widened
# by this much, it leaves well under 1 %.
MARGIN = 1.6
_HEADLINES: dict[Outcome, str] = {
    "inside": "No change is needed",
    "advised": "These pressures bring every load into its limits",
    "marginal": "These pressures bring the loads only just into their limits",
    "impossible": "No pressures bring every load into its limits",
    "not found": "The search found no pressures that bring every load into its limits",
}


@dataclass(frozen=True, eq=False)
class PressureAdvice:
    """Where the limits are out of reach, `advised` comes as close to them as it can."""

    verdict: Outcome
    reason: str
    present: ExpectedLoads
    advised: ExpectedLoads
    limits: Limits
    constraints: PressureConstraints
    model: LoadModel
    warnings: tuple[str, ...]

    @property
    def reaches_limits(self) -> bool:
        return self.verdict not in ("impossible", "not found")

    @property
    def conclusion(self) -> Verdict:
        state: State = "caution" if self.verdict == "marginal" or self.warnings else "good"
        not_checked: tuple[str, ...] = ("the bearings' slopes", "ship motion and a turning shaft")
        if not self.constraints.default_limits:
            not_checked += ("bearings that have no limit, which needs a raft model",)
        headline = _HEADLINES[self.verdict]
        return Verdict(headline, state if self.reaches_limits else "bad", self.reason, not_checked)

    def tables(self) -> list[ResultTable]:
        loads = self.load_table()
        places = dict.fromkeys(loads.columns[2:5], self.limits.decimals)
        tables = [ResultTable("Loads before and after", loads, places)]
        if self.verdict != "inside":
            springs = self.spring_table(self.model.rig.pressure_unit)
            # The same in each column, as a regulator is set: four figures of the usual pressure.
            decimals = max(0, 3 - int(np.log10(max(springs.iloc[:, -1].median(), 1.0))))
            caption = "Pressures to set" if self.reaches_limits else "The closest pressures"
            tables += [ResultTable(caption, springs, dict.fromkeys(springs.columns[1:], decimals))]
        return tables

    def to_dict(self) -> dict[str, Any]:
        before, after, rig = self.present, self.advised, self.model.rig
        springs = {"name": rig.springs, "present_MPa": before.pressures_mpa}
        springs |= {"change_MPa": self.change_mpa.round(6), "advised_MPa": after.pressures_mpa}
        loads = {"name": rig.loads, "unit": rig.load_units, "present": before.loads}
        loads |= {"advised": after.loads, "low": after.low, "high": after.high}
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            "warnings": self.warnings,
            "not_checked": self.conclusion.not_checked,
            "synthetic": self.model.card.synthetic,
            "springs": pd.DataFrame(springs).to_dict("records"),
            "loads": pd.DataFrame(loads).to_dict("records"),
        }

    @property
    def change_mpa(self) -> Array:
        return self.advised.pressures_mpa - self.present.pressures_mpa

    def spring_table(self, unit: str = "MPa") -> pd.DataFrame:
        values = {
            "Now": self.present.pressures_mpa,
            "Change": self.change_mpa,
            "Set to" if self.reaches_limits else "Closest": self.advised.pressures_mpa,
            "Lowest": self.constraints.low_mpa,
            "Highest": self.constraints.high_mpa,
        }
        columns = {f"{k} [{unit}]": convert(at, "MPa", unit).round(6) for k, at in values.items()}
        return pd.DataFrame({"Spring": self.constraints.springs, **columns})

    def load_table(self) -> pd.DataFrame:
        limits, after, unit = self.limits, self.advised, self.limits.units[0]
        values = {
            "Now": self.present.loads,
            "After": after.loads,
            "Band ±": (after.high - after.low) / 2,
            "Low limit": limits.low,
            "High limit": limits.high,
        }
        columns = {f"{k} [{unit}]": in_unit(at, limits.units, unit) for k, at in values.items()}
        frame = pd.DataFrame({"Load": limits.names, **columns}).replace([np.inf, -np.inf], np.nan)
        frame.insert(1, "State after", limits.states(after.loads, after.low, after.high))
        return frame


def advise(
    model: LoadModel,
    pressures_mpa: Array,
    limits: Limits,
    *,
    strains_ue: Array | None = None,
    measured: Array | None = None,
    raft: Raft | None = None,
    ranges: Limits | None = None,
) -> PressureAdvice:
    """Find the smallest change of pressures that brings every bearing load into its limits.

    Parameters
    ----------
    model
        The raft's `LoadModel`.
    pressures_mpa
        The present pressures, in the order of `model.rig.springs`.
    limits, ranges
        The `LoadLimits` of the loads, and any that narrow the springs' pressures.
    strains_ue, measured
        Present strains and measured loads, which correct the advice. NaN means none.
    raft
        The `Raft`, which keeps the advice level and the bearings without a limit safe.

    Returns
    -------
    PressureAdvice
        With `verdict`, `conclusion`, `tables()`, `to_dict()`, `change_mpa` and `spring_table()`.

    Examples
    --------
    >>> design = sw.Commissioning.of(sw.Raft.example("small"))
    >>> design.simulated_table(40).to_csv("trials.csv", index=False)
    >>> model = sw.LoadModel.train(sw.Campaign.read("trials.csv"))
    >>> low, high = np.array([850.0, 0.0]), np.array([920.0, np.inf])
    >>> limits = sw.LoadLimits(model.rig.loads, model.rig.load_units, low, high)
    >>> advice = sw.advise_pressures(model, model.reference_mpa, limits, raft=design.raft)
    >>> limits.states(advice.present.loads)[0], advice.reaches_limits
    ('Too high', True)
    """
    if not limits.are_set:
        raise InputError("No load has a limit, so there is nothing to advise. Enter the limits.")
    start = np.asarray(pressures_mpa, dtype=float)
    check_pressures(model.rig.springs, start, model.highest_mpa.max())
    constraints = PressureConstraints.of(model, limits, raft, ranges)
    # The shift is how far the loads now lie from what the pressures alone suggest.
    known = model.predict(start, strains_ue).loads[0]
    if measured is not None:
        known = np.where(np.isnan(measured), known, measured)
    shift = known - model.predict(start).loads[0]
    search = PressureSearch(model, start, limits, constraints, shift)
    present = search.expected(start)

    def advice(verdict: Outcome, reason: str, after: ExpectedLoads) -> PressureAdvice:
        warnings = tuple(_warnings(search, after))
        return PressureAdvice(verdict, reason, present, after, limits, constraints, model, warnings)

    def succeeds(found: ExpectedLoads) -> bool:
        return bool(limits.hold(found.loads).all()) and not constraints.dangers(found.pressures_mpa)

    is_safe = constraints.allows(start) and not constraints.dangers(start)
    if is_safe and limits.hold(present.low, present.high).all():
        return advice("inside", "Every load is within its limits, and the raft is level.", present)
    for margin in (MARGIN, 0.0):
        best = search.expected(search.nearest(margin))
        if limits.hold(best.loads).all():
            break
    if not succeeds(best):
        bounds = LoadBounds(search)
        if bounds.rule_out(limits):
            return advice("impossible", _why_not(search, best, bounds), best)
        other = search.expected(search.nearest(0.0, bounds.most_promising_mpa))
        if not succeeds(other):
            return advice("not found", _why_not(search, best, None), best)
        best = other
    if search.fits(best.pressures_mpa, MARGIN):
        most = np.abs(best.pressures_mpa - start).max()
        reason = f"The largest change is {most:.3f} MPa. The raft ends level."
        return advice("advised", reason, best)
    tight = "The limits leave less room than the model's error needs. Measure the loads afterwards."
    return advice("marginal", tight, best)


def _warnings(search: PressureSearch, advised: ExpectedLoads) -> Iterator[str]:
    model, now = search.model, search.model.predict(search.start)
    if model.caveat:
        yield model.caveat
    if dangers := search.constraints.dangers(advised.pressures_mpa):
        yield f"Do not set these pressures: by the raft model they {dangers}."
    if dangers := search.constraints.dangers(search.start):
        yield f"By the raft model, the present pressures {dangers}."
    if now.outside.any():
        springs = listed(np.array(model.rig.springs)[now.outside[0]].tolist(), 6)
        yield f"Outside the trained range now: {springs}. The present loads are extrapolated."
    for at in np.flatnonzero(np.abs(search.shift) > 2 * (now.high - now.low)[0]):
        yield (
            f"'{model.rig.loads[at]}' is {_figure(search.shift[at])} {model.rig.load_units[at]} "
            f"{'above' if search.shift[at] > 0 else 'below'} what the pressures suggest. "
            "The advice takes that as lasting, so check the readings."
        )


def _figure(value: float) -> str:
    return np.format_float_positional(abs(value), 3, fractional=False, trim="-")


def _why_not(search: PressureSearch, closest: ExpectedLoads, bounds: LoadBounds | None) -> str:
    """`bounds` is given only if it rules the limits out. Without it, no cause is claimed."""
    limits, constraints = search.limits, search.constraints
    out = np.flatnonzero(~limits.hold(closest.loads)).tolist()
    beyond = closest.loads - closest.loads.clip(limits.low, limits.high)
    misses = [
        f"'{limits.names[at]}' stays {_figure(beyond[at])} {limits.units[at]} too "
        + ("high" if beyond[at] > 0 else "low")
        for at in out
    ]
    if dangers := constraints.dangers(closest.pressures_mpa):
        return f"Within the springs' ranges, the closest pressures {dangers}. Widen the ranges."
    said = f"At the closest pressures found, {', '.join(misses)}."

    def relaxed(**changes: Any) -> PressureSearch:
        return replace(search, constraints=replace(constraints, **changes))

    def reaches(other: PressureSearch) -> bool:
        return other.fits(other.nearest(0.0), 0.0)

    def only(at: int) -> PressureSearch:
        kept = np.arange(len(limits.names)) == at
        low, high = np.where(kept, limits.low, -np.inf), np.where(kept, limits.high, np.inf)
        return replace(search, limits=replace(limits, low=low, high=high))

    if bounds is None:
        return f"{said} Such pressures may still exist. Widen a limit or a range, and try again."
    if constraints.default_limits:
        unchecked = relaxed(default_limits=None).nearest(0.0)
        if search.fits(unchecked, 0.0):
            harm = constraints.dangers(unchecked) or "leave a bearing that has no limit barely safe"
            return (
                f"{said} By the raft model, pressures that reach the limits would {harm}. "
                "Realign the bearings."
            )
    if reaches(relaxed(tilt=constraints.tilt[:0])):
        return f"{said} Only a raft that is out of level would reach the limits."
    if all(reaches(only(at)) for at in range(len(limits.names))):
        return (
            f"{said} Each limit can be met alone, but the loads move together and the limits "
            "conflict. Widen one, or realign the bearings."
        )
    if not any(bounds.rule_out(only(at).limits) for at in range(len(limits.names))):
        return f"{said} Widen a limit or a range, or realign the bearings."
    ends_mpa = np.array([constraints.low_mpa, constraints.high_mpa])
    is_spent = (np.abs(closest.pressures_mpa - ends_mpa) < 2 * SETTING_MPA).any(axis=0)
    spent = np.array(constraints.springs)[is_spent].tolist()
    ends = f", with {listed(spent, 6)} at the end of their range" if spent else ""
    return f"{said} The springs cannot bend the raft far enough{ends}. Realign the bearings."
