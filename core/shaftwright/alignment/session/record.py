"""A session's record. Entries are only ever added: a correction is an entry too."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AwareDatetime, Field

from shaftwright.alignment.advice.bolts import BoltLayout
from shaftwright.alignment.advice.design import (
    MAX_MEASUREMENTS,
    FrozenModel,
    MeasurementHistory,
    ReadingSpec,
)
from shaftwright.alignment.session.chocks import chock_heights
from shaftwright.errors import InputError, validated
from shaftwright.files.text import quoted
from shaftwright.mechanics.line.as_built import Deviations

MAX_ENTRIES = 2 * MAX_MEASUREMENTS
_LONGEST_MOVE_MM = 20.0


def now() -> datetime:
    return datetime.now(UTC).astimezone().replace(microsecond=0)


class Circumstances(FrozenModel):
    time: AwareDatetime = Field(default_factory=now)
    draught_m: Annotated[float, Field(ge=0, le=40)] | None = None
    temperature_C: Annotated[float, Field(ge=-50, le=100)] | None = None
    note: str = Field(default="", max_length=2000)


class RecordEntry(FrozenModel):
    kind: Literal["measurement", "move", "gaps"]
    values: dict[str, Annotated[float, Field(gt=-1e12, lt=1e12)]]
    """By name: the readings in their units, or each bolt's rise or each chock's gap in mm."""
    circumstances: Circumstances = Field(default_factory=Circumstances)
    corrects: int | None = None
    """The number of the entry that this replaces. Without values, it withdraws that entry."""
    confirmed: tuple[str, ...] = ()
    """The readings that were checked after a query."""
    sheets: dict[str, str] = Field(default_factory=dict)
    """The sheet from which a reading was taken."""
    advised: dict[str, float] = Field(default_factory=dict)
    advised_by: str = ""
    shrinkage_percent: float = 0.0


class Practice(FrozenModel):
    """The hidden plant: a shaft line's file, how it was built, and where the engine starts."""

    line_toml: str
    deviations: Deviations
    start_mm: tuple[float, float, float]
    seed: int


class Session(FrozenModel):
    name: str
    design_source: str
    readings: tuple[ReadingSpec, ...]
    layout: BoltLayout
    method: Literal["auto", "fine-tune"] = "auto"
    practice: Practice | None = None
    synthetic: bool = False
    entries: tuple[RecordEntry, ...] = ()
    continues: str = ""
    """The session whose entries this took over, with other targets or bolts."""
    words_confirmed: int = 0
    """How many entries there were when the crew confirmed the readings in words."""
    format_version: Literal[1] = 1

    def current(self) -> list[tuple[int, RecordEntry]]:
        """The entries that count, with their numbers. A correction takes its original's place."""
        return [(number, entry) for number, entry in self._newest() if entry.values]

    def withdrawals(self) -> dict[int, int]:
        """For each entry that is withdrawn, the number of the entry that withdraws it."""
        return {e.corrects: number for number, e in self._newest() if e.corrects and not e.values}

    def _newest(self) -> list[tuple[int, RecordEntry]]:
        """The newest version of each step, in the order of the steps."""
        places: dict[int, tuple[int, RecordEntry]] = {}
        place_of: dict[int, int] = {}
        for number, entry in enumerate(self.entries, 1):
            place_of[number] = place_of[entry.corrects] if entry.corrects else number
            places[place_of[number]] = number, entry
        return list(places.values())

    def measurements(self) -> list[tuple[int, RecordEntry]]:
        return [each for each in self.current() if each[1].kind == "measurement"]

    @property
    def moves(self) -> int:
        return sum(entry.kind == "move" for _, entry in self.current())

    @property
    def awaits_readings(self) -> bool:
        steps = [entry.kind for _, entry in self.current() if entry.kind != "gaps"]
        return steps[-1:] != ["measurement"]

    def _steps(self) -> Iterator[tuple[int, RecordEntry, np.ndarray]]:
        """Each current entry, with its number and the engine's heights after it."""
        heights = np.zeros(3)
        for number, entry in self.current():
            heights = heights + self._rise(entry)
            yield number, entry, heights

    def heights_mm(self) -> np.ndarray:
        """Where the engine is now, counted from the start."""
        return sum((self._rise(entry) for _, entry in self.current()), np.zeros(3))

    def history(self) -> MeasurementHistory:
        names = [reading.name for reading in self.readings]
        rows = [(entry, at) for _, entry, at in self._steps() if entry.kind == "measurement"]
        shape = len(rows), len(names)
        return MeasurementHistory(
            np.reshape([heights for _, heights in rows], (-1, 3)),
            np.reshape([[e.values.get(name, np.nan) for name in names] for e, _ in rows], shape),
            np.reshape([[name in e.confirmed for name in names] for e, _ in rows], shape) > 0,
        )

    def overtravel(self) -> tuple[int, str] | None:
        """The first unconfirmed move beyond a bolt's travel: its entry, and what to ask."""
        for number, entry, after in self._steps():
            checked = entry.values.keys() <= set(entry.confirmed)
            if not checked and (cause := self.layout.overtravel(after - self._rise(entry), after)):
                return number, f"The move in entry {number} {cause}"
        return None

    def gaps(self) -> RecordEntry | None:
        """The foundation gaps, unless the engine has moved since they were measured."""
        steps = [entry for _, entry in self.current() if entry.kind != "measurement"]
        return steps[-1] if steps and steps[-1].kind == "gaps" else None

    def measured(self, values: Mapping[str, float], **fields: Any) -> Self:
        """With one more measurement. A reading that is left out counts as not taken."""
        return self._added({"kind": "measurement", "values": values, **fields})

    def moved(self, bolts_mm: Mapping[str, float], **fields: Any) -> Self:
        """With the move that was really made. Up is positive."""
        return self._added({"kind": "move", "values": bolts_mm, **fields})

    def gauged(self, gaps_mm: Mapping[str, float], shrinkage: float, **fields: Any) -> Self:
        """With the foundation gaps, and the resin's shrinkage in percent."""
        fields |= {"values": gaps_mm, "shrinkage_percent": shrinkage}
        return self._added({"kind": "gaps", **fields})

    def corrected(
        self,
        number: int,
        values: Mapping[str, float],
        note: str,
        confirmed: tuple[str, ...] = (),
        **circumstances: object,
    ) -> Self:
        """With entry `number` replaced. The old one stays visible."""
        old = self._current_entry(number)
        if not values:
            raise InputError("Nothing is filled in. Enter the right values, or withdraw the entry.")
        same = [name for name, value in values.items() if old.values.get(name) == value]
        changes = {
            "values": values,
            "confirmed": (*(name for name in old.confirmed if name in same), *confirmed),
            "sheets": {name: sheet for name, sheet in old.sheets.items() if name in same},
        }
        return self._superseded(number, old.model_copy(update=changes), note, **circumstances)

    def withdrawn(self, number: int, note: str) -> Self:
        """Without entry `number`. It stays visible, and `restored` puts it back."""
        empty: dict[str, Any] = {"values": {}, "confirmed": (), "sheets": {}}
        return self._superseded(number, self._current_entry(number).model_copy(update=empty), note)

    def restored(self, number: int, note: str) -> Self:
        """With the withdrawn entry `number` back in its place among the steps."""
        if number not in self.withdrawals():
            raise InputError(f"Entry {number} is not withdrawn, so it cannot be put back.")
        return self._superseded(self.withdrawals()[number], self.entries[number - 1], note)

    def _current_entry(self, number: int) -> RecordEntry:
        if number not in dict(self.current()):
            raise InputError(f"Entry {number} is not a current entry. Correct its newest version.")
        return self.entries[number - 1]

    def _superseded(self, number: int, entry: RecordEntry, note: str, **around: object) -> Self:
        if not note.strip():
            raise InputError("A change to the record needs a reason. Enter one.")
        circumstances = dict(entry.circumstances) | {"time": now(), "note": note} | around
        return self._added(dict(entry) | {"corrects": number, "circumstances": circumstances})

    def revised(self, name: str, readings: tuple[ReadingSpec, ...], layout: BoltLayout) -> Self:
        """A copy with other targets or bolts. This one stays, as the record of its advice."""
        changes = {"name": name, "readings": readings, "layout": layout, "continues": self.name}
        revised = self.model_copy(update=changes)
        for _, entry in revised.current():
            if entry.kind == "move":
                if entry.values.keys() != set(layout.names):
                    raise InputError("Moves are on record, so keep the same bolts and names.")
                revised._rise(entry)
        return revised

    def _added(self, fields: Mapping[str, Any]) -> Self:
        entry = validated(RecordEntry, fields, self.name)
        if len(self.entries) >= MAX_ENTRIES:
            raise InputError(f"A session holds {MAX_ENTRIES} entries. Start a new one.")
        if not entry.values and not entry.corrects:
            raise InputError("Nothing is filled in. Enter at least one value.")
        if entry.kind == "gaps":
            chock_heights(entry.values, entry.shrinkage_percent)
        else:
            self._check_names(entry)
        if np.abs(self._rise(entry)).max() > _LONGEST_MOVE_MM:
            raise InputError(f"That is over {_LONGEST_MOVE_MM:g} mm. Enter moves in millimetres.")
        return self.model_copy(update={"entries": (*self.entries, entry)})

    def _check_names(self, entry: RecordEntry) -> None:
        is_move = entry.kind == "move"
        known = self.layout.names if is_move else [reading.name for reading in self.readings]
        for name in sorted(entry.values.keys() - set(known)):
            raise InputError(f"{self.name} has no {quoted(name)}. Check its spelling.")
        for name in known if is_move and entry.values else ():
            if name not in entry.values:
                raise InputError(f"{quoted(name)} has no move. Enter 0 if it was left alone.")

    def _rise(self, entry: RecordEntry) -> np.ndarray:
        if entry.kind != "move" or not entry.values:
            return np.zeros(3)
        return self.layout.heights_mm(np.array([entry.values[n] for n in self.layout.names]))
