"""The smallest change of pressures that brings every load into its limits.

"Smallest" is the least sum of squares over the springs. The raft stays level, and each spring
stays within its range and within the pressures on which the model was trained. With a raft
model, no bearing that lacks a limit is unloaded or overloaded.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.text import listed
from shaftwright.files.units import convert
from shaftwright.loads.freedom import Freedom
from shaftwright.loads.limits import Limits, check_pressures, in_unit
from shaftwright.loads.load_bounds import LoadBounds
from shaftwright.loads.pressure_search import Outlook, Search
from shaftwright.mechanics.beam import Array

if TYPE_CHECKING:
    from shaftwright.loads.model import LoadModel
    from shaftwright.mechanics.raft import Raft

Verdict = Literal["inside", "advised", "marginal", "impossible", "not found"]

# A 90 % band leaves 5 % beyond each limit that it touches, and advice often touches two. Widened
# by this much, it leaves well under 1 %.
MARGIN = 1.6
_HEADLINES: dict[Verdict, str] = {
    "inside": "No change is needed",
    "advised": "These pressures bring every load into its limits",
    "marginal": "These pressures bring the loads only just into their limits",
    "impossible": "No pressures bring every load into its limits",
    "not found": "The search found no pressures that bring every load into its limits",
}


@dataclass(frozen=True, eq=False)
class Advice:
    """Where the limits are out of reach, `advised` comes as close to them as it can."""

    verdict: Verdict
    reason: str
    present: Outlook
    advised: Outlook
    limits: Limits
    freedom: Freedom
    warnings: tuple[str, ...]

    @property
    def headline(self) -> str:
        return _HEADLINES[self.verdict]

    @property
    def reaches_limits(self) -> bool:
        return self.verdict not in ("impossible", "not found")

    @property
    def state(self) -> Literal["good", "caution", "bad"]:
        if not self.reaches_limits:
            return "bad"
        return "caution" if self.verdict == "marginal" or self.warnings else "good"

    @property
    def change_mpa(self) -> Array:
        return self.advised.pressures_mpa - self.present.pressures_mpa

    def spring_table(self, unit: str = "MPa") -> pd.DataFrame:
        values = {
            "Now": self.present.pressures_mpa,
            "Change": self.change_mpa,
            "Set to" if self.reaches_limits else "Closest": self.advised.pressures_mpa,
            "Lowest": self.freedom.low_mpa,
            "Highest": self.freedom.high_mpa,
        }
        columns = {f"{k} [{unit}]": convert(at, "MPa", unit).round(6) for k, at in values.items()}
        return pd.DataFrame({"Spring": self.freedom.springs, **columns})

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
        frame.insert(1, "State after", states(after, limits))
        return frame


def pressure_decimals(spring_table: pd.DataFrame) -> dict[str, int]:
    """The same for each column, as a regulator is set: four figures of the usual pressure."""
    usual = max(spring_table.iloc[:, -1].median(), 1.0)
    return dict.fromkeys(spring_table.columns[1:], max(0, 3 - int(np.log10(usual))))


def states(outlook: Outlook, limits: Limits) -> list[str]:
    """In words, where each load lies."""
    cases = [
        outlook.loads < limits.low,
        outlook.loads > limits.high,
        ~limits.hold(outlook.low, outlook.high),
        np.isnan(limits.sides).all(axis=1),
    ]
    return np.select(cases, ["Too low", "Too high", "Near a limit", "No limits"], "Inside").tolist()


def advise(
    model: LoadModel,
    pressures_mpa: Array,
    limits: Limits,
    *,
    strains_ue: Array | None = None,
    measured: Array | None = None,
    raft: Raft | None = None,
    ranges: Limits | None = None,
) -> Advice:
    """From the present pressures. Present strains and `measured` loads (NaN: none) correct it."""
    if not limits.are_set:
        raise InputError("No load has a limit, so there is nothing to advise. Enter the limits.")
    start = np.asarray(pressures_mpa, dtype=float)
    check_pressures(model.rig.springs, start, model.highest_mpa.max())
    freedom = Freedom.of(model, limits, raft, ranges)
    search = Search(model, start, limits, freedom, _shift(model, start, strains_ue, measured))
    present = search.outlook(start)

    def advice(verdict: Verdict, reason: str, advised: Outlook) -> Advice:
        warnings = tuple(_warnings(search, advised))
        if raft is None and verdict not in ("impossible", "not found"):
            reason += " Without a raft model, bearings that have no limit are not checked."
        return Advice(verdict, reason, present, advised, limits, freedom, warnings)

    is_safe = freedom.allows(start) and not freedom.dangers(start)
    if is_safe and limits.hold(present.low, present.high).all():
        return advice("inside", "Every load is within its limits, and the raft is level.", present)
    for margin in (MARGIN, 0.0):
        best = search.outlook(search.nearest(margin))
        if limits.hold(best.loads).all():
            break
    if not limits.hold(best.loads).all() or freedom.dangers(best.pressures_mpa):
        bounds = LoadBounds(search)
        if bounds.rule_out(limits):
            return advice("impossible", _why_not(search, best, bounds), best)
        other = search.outlook(search.nearest(0.0, bounds.most_promising_mpa))
        if not limits.hold(other.loads).all() or freedom.dangers(other.pressures_mpa):
            return advice("not found", _why_not(search, best, None), best)
        best = other
    if search.fits(best.pressures_mpa, MARGIN):
        most = np.abs(best.pressures_mpa - start).max()
        return advice(
            "advised", f"The largest change is {most:.3f} MPa. The raft ends level.", best
        )
    reason = (
        "The limits leave less room than the model's error needs. Measure the loads afterwards."
    )
    return advice("marginal", reason, best)


def _shift(model: LoadModel, start: Array, strains: Array | None, measured: Array | None) -> Array:
    """How far the loads now lie from what the pressures alone suggest."""
    alone = known = model.predict(start[None]).loads[0]
    if strains is not None:
        known = model.predict(start[None], strains[None]).loads[0]
    if measured is not None:
        known = np.where(np.isnan(measured), known, measured)
    return known - alone


def _warnings(search: Search, advised: Outlook) -> Iterator[str]:
    model, now = search.model, search.model.predict(search.start)
    if model.caveat:
        yield model.caveat
    if dangers := search.freedom.dangers(advised.pressures_mpa):
        yield f"Do not set these pressures: by the raft model they {dangers}."
    if dangers := search.freedom.dangers(search.start):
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


def _why_not(search: Search, closest: Outlook, bounds: LoadBounds | None) -> str:
    """`bounds` is given only if it rules the limits out. Without it, no cause is claimed."""
    limits, freedom = search.limits, search.freedom
    out = np.flatnonzero(~limits.hold(closest.loads)).tolist()
    beyond = closest.loads - closest.loads.clip(limits.low, limits.high)
    misses = [
        f"'{limits.names[at]}' stays {_figure(beyond[at])} {limits.units[at]} too "
        + ("high" if beyond[at] > 0 else "low")
        for at in out
    ]
    said = f"At best {', '.join(misses)}." if bounds else f"At the closest, {', '.join(misses)}."
    if dangers := freedom.dangers(closest.pressures_mpa):
        said = f"Within the springs' ranges, the closest pressures {dangers}."
        return f"{said} Widen the ranges."

    def reaches(other: Search) -> bool:
        return other.fits(other.nearest(0.0), 0.0)

    def only(at: int) -> Search:
        kept = np.arange(len(limits.names)) == at
        low, high = np.where(kept, limits.low, -np.inf), np.where(kept, limits.high, np.inf)
        return replace(search, limits=replace(limits, low=low, high=high))

    if bounds is None:
        return f"{said} Such pressures may still exist. Widen a limit or a range, and try again."
    if freedom.safeguard:
        reckless = replace(search, freedom=freedom.unguarded()).nearest(0.0)
        if search.fits(reckless, 0.0):
            dangers = freedom.dangers(reckless) or "leave a bearing that has no limit barely safe"
            return (
                f"{said} By the raft model, pressures that reach the limits would {dangers}. "
                "Realign the bearings."
            )
    if reaches(replace(search, freedom=freedom.tilting())):
        return f"{said} Only a raft that is out of level would reach the limits."
    if all(reaches(only(at)) for at in range(len(limits.names))):
        return (
            f"{said} Each limit can be met alone, but the loads move together and the limits "
            "conflict. Widen one, or realign the bearings."
        )
    if not any(bounds.rule_out(only(at).limits) for at in range(len(limits.names))):
        return f"{said} Widen a limit or a range, or realign the bearings."
    spent = freedom.at_an_end(closest.pressures_mpa)
    ends = f", with {listed(spent, 6)} at the end of their range" if spent else ""
    return f"{said} The springs cannot bend the raft far enough{ends}. Realign the bearings."
