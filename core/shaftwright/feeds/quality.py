"""Whether a source's readings can be trusted: its units, its heartbeat and each tag's quality."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from shaftwright.errors import InputError
from shaftwright.feeds.alarm_list import BAD_QUALITY, AlarmList
from shaftwright.files.text import quoted
from shaftwright.files.units import convert, kind_of
from shaftwright.loads.campaign import UNIT_SLIP
from shaftwright.loads.events import Event, RowEvents
from shaftwright.loads.frozen import frozen_events
from shaftwright.loads.limits import are_pressures
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.running import Flags, Running
from shaftwright.mechanics.beam import Array

# A register that is read as the wrong type, or with its words swapped, often gives such a float.
_GARBLED = 1e-20
_ERROR_CODES = (-32_768, -9_999, 9_999, 32_767)
_HOTTEST_K = 1_800
_CURE = "Check its unit and scale, and any type and word order."


def refuse_slips(model: LoadModel, pressures_mpa: Array) -> None:
    """For the first rows of a new set-up. Later, such a reading is a faulty sensor's."""
    read, possible = ~np.isnan(pressures_mpa), are_pressures(pressures_mpa, model.highest_mpa.max())
    possible &= ~((pressures_mpa != 0) & (np.abs(pressures_mpa) < _GARBLED))
    for at in np.flatnonzero(read.any(axis=0) & ~possible.any(axis=0)):
        raise InputError(f"{quoted(model.rig.springs[at])}: {no_pressure(pressures_mpa[:, at])}")
    if len(whole := pressures_mpa[possible.all(axis=1)]):
        # An empty raft reads about zero too, but not in proportion to the levelled pressures.
        shares = np.median(whole, axis=0) / model.reference_mpa
        if 0 < shares.max() < min(2 * shares.min(), 1 / UNIT_SLIP):
            raise InputError(
                f"Every spring reads about {np.median(shares):.2g} times its levelled pressure. "
                "Check the pressures' unit and scale."
            )


def impossible(values: Array, unit: str) -> Flags:
    """Of a tag that is no input of the model: what only a broken sensor gives."""
    wrong = np.isin(values, _ERROR_CODES)
    if kind_of(unit) == "temperature":
        kelvin = convert(values, unit, "K")
        wrong |= (kelvin < 0) & (unit != "K") | (kelvin > _HOTTEST_K)  # K may be a difference
    return wrong


def no_pressure(mpa: Array) -> str:
    return f"It reads {mpa[~np.isnan(mpa)][-1]:.4g} MPa, which no air spring here holds. {_CURE}"


@dataclass
class QualityCheck:
    names: list[str] = field(default_factory=list)
    running: Running = field(default_factory=Running)
    heartbeats: dict[str, Running] = field(default_factory=dict)

    def missing(
        self,
        alarms: AlarmList,
        names: Sequence[str],
        times: tuple[Array, Array],
        is_missing: Flags,
        waits_s: tuple[Array, Array],
        causes: Mapping[str, str],
    ) -> RowEvents:
        """`times` are the rows' clock and seconds. `waits_s` are to raise and to clear, by tag."""
        if self.names != list(names):
            self.names, self.running = list(names), Running()
            standing = np.array([bool(alarms.find(name, BAD_QUALITY)) for name in names], float)
            self.running.last.update({"bad": standing, "bad before": standing})
        running, (ms, seconds) = self.running, (at[:, None] for at in times)
        missing_ms = running.lasted("missing", ms, is_missing)
        good_ms = running.lasted("good", ms, ~is_missing)
        is_bad = running.latched(
            "bad", missing_ms >= 1000 * waits_s[0], good_ms >= 1000 * waits_s[1]
        )
        events: RowEvents = []
        for row, at in np.argwhere(is_bad != running.previous("bad before", is_bad)):
            event = Event("cleared", names[at], BAD_QUALITY, seconds[row, 0])
            if is_bad[row, at]:
                since = seconds[row, 0] - missing_ms[row, at] / 1000
                cause = causes.get(names[at], "There is no reading of it.")
                event = Event("fault", names[at], BAD_QUALITY, since, cause)
            events.append((row, event))
        return events

    def heartbeat(
        self, name: str, times: tuple[Array, Array], values: Array, wait_s: float
    ) -> tuple[Flags, RowEvents]:
        """The rows in which the controller's program stands still."""
        running, (ms, seconds) = self.heartbeats.setdefault(name, Running()), times
        values = np.nan_to_num(running.held("value", values, ~np.isnan(values)))
        changed = values != running.previous("before", values)
        is_frozen = ms - running.held("changed", ms, changed) >= 1000 * wait_s
        since = running.held("since", seconds, changed)
        detail = "The controller's heartbeat stopped."
        return is_frozen, frozen_events(running, name, is_frozen, since, seconds, detail)
