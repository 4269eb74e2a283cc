"""A commissioning campaign: the rig's sensors, and the trials simulated and measured on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.tables import Table, read_table
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.files.units import convert, join_header
from shaftwright.learning.arrays import NOT_STORED
from shaftwright.loads import columns

MOST_ROWS = 100_000
_LARGEST_READING = 1e12
"""Loggers write such numbers as 9.9e37 for an overload."""
UNIT_SLIP = 5
"""Tables whose readings differ by this factor cannot describe one rig."""


@dataclass(frozen=True, eq=False)
class Trials:
    """A row for each state of the raft. NaN stands for a gauge or a load that was not read."""

    pressures_mpa: np.ndarray
    strains_ue: np.ndarray
    loads: np.ndarray

    def __len__(self) -> int:
        return len(self.pressures_mpa)

    def __getitem__(self, rows: np.ndarray | slice) -> Trials:
        return Trials(self.pressures_mpa[rows], self.strains_ue[rows], self.loads[rows])

    @classmethod
    def joined(cls, parts: Sequence[Trials]) -> Trials:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class Rig:
    """The names of the air springs, gauges and bearing loads. Each load keeps its own unit."""

    springs: tuple[str, ...]
    gauges: tuple[str, ...]
    loads: tuple[str, ...]
    load_units: tuple[str, ...]
    pressure_unit: str = "MPa"
    """For display only: arrays are always in MPa."""

    @property
    def load_headers(self) -> list[str]:
        return list(map(join_header, self.loads, self.load_units))

    @property
    def kg_per_unit(self) -> np.ndarray:
        return np.array([convert(1.0, unit, "kg") for unit in self.load_units])

    def trials(self, table: Table, *, loads: bool = False) -> Trials:
        """This rig's columns of a table. Gauges may be absent or blank."""
        pressures = np.column_stack([table.numbers(name, "MPa") for name in self.springs])
        strains = np.full((len(table), len(self.gauges)), np.nan)
        for place, name in enumerate(self.gauges):
            if table.has(name):
                strains[:, place] = table.numbers(name, "µε", blanks=True)
        measured = np.full((len(table), len(self.loads)), np.nan)
        if loads:
            measured = np.column_stack(list(map(table.numbers, self.loads, self.load_units)))
        rows, places = np.nonzero(np.abs(np.c_[pressures, strains, measured]) > _LARGEST_READING)
        if len(rows):
            cell = table.place(int(rows[0]), (*self.springs, *self.gauges, *self.loads)[places[0]])
            raise InputError(
                f"{cell}: the number is too large to be a reading. Enter its value, or delete "
                "the row."
            )
        return Trials(pressures, strains, measured)


@dataclass(frozen=True, eq=False)
class ZoneLayout:
    """Each spring's zone and, if known, its x and y in plan."""

    zones: Annotated[tuple[str, ...], NOT_STORED]
    positions_mm: np.ndarray | None = None

    @property
    def members(self) -> dict[str, np.ndarray]:
        """The indices of each zone's springs."""
        zones = np.array(self.zones)
        return {zone: np.flatnonzero(zones == zone) for zone in dict.fromkeys(self.zones)}

    @classmethod
    def from_table(cls, table: Table, springs: Sequence[str]) -> ZoneLayout:
        rows: dict[str, int] = {}
        known = set(map(name_key, springs))
        for row, name in enumerate(table.texts("spring")):
            if name_key(name) not in known:
                raise InputError(
                    f"{table.place(row, 'spring')}: no table has a pressure for {quoted(name)}. "
                    f"Correct the name, or add its column. The springs are {listed(list(springs))}."
                )
            if rows.setdefault(name_key(name), row) != row:
                raise InputError(
                    f"{table.place(row, 'spring')}: {quoted(name)} comes twice. Delete one row."
                )
        if missing := [name for name in springs if name_key(name) not in rows]:
            raise InputError(f"{table.name}: no row gives the zone of {listed(missing)}. Add it.")
        order = [rows[name_key(name)] for name in springs]
        spelling: dict[str, str] = {}
        zones = [spelling.setdefault(name_key(zone), zone) for zone in table.texts("zone")]
        positions = None
        if table.has("x") or table.has("y"):
            across = table.numbers("y", "mm") if table.has("y") else np.zeros(len(table))
            positions = np.column_stack([table.numbers("x", "mm"), across])[order]
        return cls(tuple(zones[row] for row in order), positions)


@dataclass(frozen=True, eq=False)
class Campaign:
    """The tables that a `LoadModel` learns from. Get one from `read`.

    Attributes
    ----------
    rig, layout
        The sensors' names and units, and the springs' zones.
    simulated, calibration, training
        The rows of each table, or None.
    heights_mm
        The raft's height at each spring, in the simulated rows.
    synthetic, notes
        Whether any table is made up, and what was left out.

    Examples
    --------
    >>> _ = sw.Twin.build(sw.Raft.example("small")).campaign().write(".")
    >>> len(sw.Campaign.read(training="training.csv", zones="zones.csv").rig.springs)
    8
    """

    rig: Rig
    simulated: Trials | None = None
    calibration: Trials | None = None
    training: Trials | None = None
    layout: ZoneLayout | None = None
    heights_mm: np.ndarray | None = None
    synthetic: bool = False
    notes: tuple[str, ...] = ()

    @property
    def measured(self) -> Trials | None:
        """The calibration rows, then the training rows."""
        parts = [part for part in (self.calibration, self.training) if part]
        return Trials.joined(parts) if parts else None

    @property
    def pressures_mpa(self) -> np.ndarray:
        parts = (self.simulated, self.calibration, self.training)
        return np.concatenate([part.pressures_mpa for part in parts if part])

    @property
    def reference_mpa(self) -> np.ndarray:
        """The levelled pressures: a trial moves some springs and leaves the rest there."""
        return np.median(self.pressures_mpa, axis=0)

    @classmethod
    def read(
        cls,
        simulated: Path | str | None = None,
        calibration: Path | str | None = None,
        training: Path | str | None = None,
        zones: Path | str | None = None,
    ) -> Campaign:
        """Read at least one of the first three tables. A column's unit gives its role.

        Parameters
        ----------
        simulated
            Pressures and loads from a simulation.
        calibration
            Measured, with one zone moved at a time.
        training
            Measured with several zones moved, and with any strains.
        zones
            The columns `spring` and `zone`, and perhaps `x` and `y`.
        """
        tables = [read_table(path) if path else None for path in (simulated, calibration, training)]
        tables.append(read_table(zones, expect=("spring", "zone")) if zones else None)
        return cls.from_tables(*tables)

    @classmethod
    def from_tables(
        cls,
        simulated: Table | None = None,
        calibration: Table | None = None,
        training: Table | None = None,
        zones: Table | None = None,
        *,
        synthetic: bool = False,
    ) -> Campaign:
        # The user's own measurements come first, since the first table gives names and units.
        tables = [table for table in (training, calibration, simulated) if table is not None]
        if not tables:
            raise InputError(
                "There is nothing to learn from. Give a simulated, a calibration or a training "
                "table, each with the springs' pressures and the bearing loads."
            )
        measured = [table for table in tables if table is not simulated]
        springs, gauges, loads, notes = columns.sensors_of(tables, measured)
        names = [tuple(column.name for column in kind) for kind in (springs, gauges, loads)]
        units = tuple(str(column.unit) for column in loads)
        rig = Rig(names[0], names[1], names[2], units, str(springs[0].unit))
        trials = {id(table): _trials(rig, table) for table in tables}
        _refuse_unit_slips(rig, tables, [trials[id(table)] for table in tables])
        return cls(
            rig,
            trials.get(id(simulated)),
            trials.get(id(calibration)),
            trials.get(id(training)),
            layout=None if zones is None else ZoneLayout.from_table(zones, rig.springs),
            heights_mm=None if simulated is None else _heights(simulated, rig),
            synthetic=synthetic,
            notes=tuple(notes),
        )


def _trials(rig: Rig, table: Table) -> Trials:
    if len(table) > MOST_ROWS:
        raise InputError(
            f"{table.name}: training takes at most {MOST_ROWS:,} rows, and this has "
            f"{len(table):,}. Keep one row for each settled state of the raft."
        )
    for name in rig.gauges:
        if table.has(name) and table.column(name).holds_numbers:
            table.numbers(name)  # Refuses an empty cell, which prediction lets pass.
    return rig.trials(table, loads=True)


def _refuse_unit_slips(rig: Rig, tables: Sequence[Table], trials: Sequence[Trials]) -> None:
    for words, levels in (
        ("pressures", [np.abs(part.pressures_mpa).mean() for part in trials]),
        ("loads", [np.abs(part.loads * rig.kg_per_unit).mean() for part in trials]),
    ):
        low, high = int(np.argmin(levels)), int(np.argmax(levels))
        if levels[high] > UNIT_SLIP * levels[low]:
            raise InputError(
                f"{tables[high].name}: its {words} are more than {UNIT_SLIP} times those of "
                f"{tables[low].name}. Check the units in the headers of both."
            )


def _heights(simulated: Table, rig: Rig) -> np.ndarray | None:
    names = [f"{spring} height" for spring in rig.springs]
    if not any(map(simulated.has, names)):
        return None
    return np.column_stack([simulated.numbers(name, "mm") for name in names])


def check_seed(seed: int) -> None:
    if seed < 0:
        raise InputError(f"The seed is {seed}. Choose a whole number from 0 upwards.")
