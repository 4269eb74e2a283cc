"""Loads, bands and alarms over a log of any length, in bounded memory.

The log is read twice. The first pass finds faulty gauges, so that the second can leave them out
from the first row on: a drift spoils the loads well before it is large enough to name.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.dates import DateOrder
from shaftwright.files.export import write_table_chunks
from shaftwright.files.tables import Table, table_chunks
from shaftwright.files.text import listed
from shaftwright.files.times import TimeColumn
from shaftwright.files.units import join_header
from shaftwright.loads.alarms import ExceedanceFinder
from shaftwright.loads.campaign import Trials
from shaftwright.loads.gauge_check import SensorFault
from shaftwright.loads.limits import Limits
from shaftwright.loads.log import LogReader, LogScan, Pieces, last_of
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.monitor_result import LoadSeries, MonitorResult, NewestRow
from shaftwright.loads.predictions import Prediction
from shaftwright.mechanics.beam import Array
from shaftwright.progress import Progress, silent

BINS = 600


def monitor(
    model: LoadModel,
    log: str | Path | Pieces,
    limits: Limits | None = None,
    *,
    out: str | Path | None = None,
    date_order: DateOrder | None = None,
    progress: Progress = silent,
) -> MonitorResult:
    """Find the bearing loads, the alarms and the faulty sensors over a log of any length.

    Parameters
    ----------
    model
        The raft's `LoadModel`.
    log
        The path of a table of time, pressures and any strains, or a function that gives its parts.
    limits
        The `LoadLimits`. Without them there are no alarms.
    out
        A CSV file to write, with the loads of each usable row.
    date_order
        "dmy", "mdy" or "ymd", for dates that do not show their order.
    progress
        Called with the share that is done and a few words.

    Returns
    -------
    MonitorResult
        With `conclusion`, `tables()`, `to_dict()` and the alarms in `spell_table()`.

    Examples
    --------
    >>> design = sw.Commissioning.of(sw.Raft.example("small"))
    >>> design.simulated_table(40).to_csv("trials.csv", index=False)
    >>> model = sw.LoadModel.train(sw.Campaign.read("trials.csv"))
    >>> design.simulated_table(9, seed=1).rename_axis("Time [h]").to_csv("log.csv")
    >>> sw.monitor_loads(model, "log.csv").conclusion.headline
    'No limits are set, so there are no alarms'
    """
    pieces = log if callable(log) else lambda: table_chunks(log, growing=True)
    scan = LogScan(_reported(pieces(), progress), model, TimeColumn.find(pieces(), date_order))
    run = _SecondPass(model, scan, limits or Limits.none(model.rig.loads, model.rig.load_units))

    def frames() -> Iterator[pd.DataFrame]:
        rows, reader = 0, LogReader(model, scan.time)
        for table in pieces():
            # A logger may still be writing. Its new rows were not checked, so they wait.
            if rows < scan.rows_read:
                piece = reader.read(table.head(scan.rows_read - rows))
                rows += len(piece.kept)
                if (live := scan.is_live(piece.times.seconds)).any():
                    yield run.take(piece.times.seconds[live], piece.trials[live])
                if rows > scan.disorder.last_row:
                    run.release()
            progress(0.25 + 0.75 * rows / scan.rows_read, f"Predicted {rows:,} rows")
        if rows < scan.rows_read:
            raise InputError(f"{scan.name}: it shrank while it was read. Use a copy of it.")

    if out is None:
        for _ in frames():
            pass
    else:
        write_table_chunks(frames(), out)
    return run.result()


def _reported(pieces: Iterable[Table], progress: Progress) -> Iterator[Table]:
    rows = 0
    for table in pieces:
        rows += len(table)
        progress(0.25 * rows / (rows + 500_000), f"Checked the gauges in {rows:,} rows")
        yield table


class _SecondPass:
    """Predicts a log's rows piece by piece, and keeps their bins, alarms and counts."""

    def __init__(self, model: LoadModel, scan: LogScan, limits: Limits) -> None:
        self.model, self.scan, self.limits, rig = model, scan, limits, model.rig
        self._left_out = np.isin(rig.gauges, [fault.sensor for fault in scan.sensor_faults])
        self._sides = [
            (ExceedanceFinder(name, "low", low), ExceedanceFinder(name, "high", high))
            for name, low, high in zip(rig.loads, limits.low, limits.high, strict=True)
        ]
        times = scan.sampled_seconds
        self._bin_starts = np.unique(times[:: -(-len(times) // BINS)])
        self._bin_rows = np.zeros(len(self._bin_starts))
        shape = (len(self._bin_starts), 1 + 3 * len(rig.loads))
        # Each bin's sum, least and most of: the time, the loads, their lows and their highs.
        self._bins = np.zeros(shape), np.full(shape, np.inf), np.full(shape, -np.inf)
        self._outside, self._spiked = np.zeros(len(rig.springs)), np.zeros(len(rig.gauges))
        self._latest: NewestRow | None = None
        self._rows = 0
        self._held: list[Array] = []

    def take(self, seconds: Array, trials: Trials) -> pd.DataFrame:
        strains = trials.strains_ue
        strains[:, self._left_out] = np.nan
        at = self.model.predict(trials.pressures_mpa, strains)

        disorder, values = self.scan.disorder, np.c_[seconds, at.loads, at.low, at.high]
        # Rows that a late one must precede are held back until the last of those has come.
        waits = disorder.sign * seconds > disorder.earliest
        self._held += [values[waits]] if waits.any() else []
        self._judge(values[~waits])
        self._rows += len(seconds)
        self._keep_latest(seconds, trials, at)
        self._spiked += (~np.isnan(strains) & ~at.gauges_used).sum(axis=0)
        self._outside += at.outside.sum(axis=0)
        return self._frame(seconds, at)

    def release(self) -> None:
        if self._held:
            self._judge(np.vstack(self._held))
            self._held = []

    def result(self) -> MonitorResult:
        scan, sides = self.scan, [side for pair in self._sides for side in pair]
        exceedances = [each for side in sides for each in side.exceedances]
        outside = zip(self.model.rig.springs, self._outside.astype(int).tolist(), strict=True)
        assert self._latest is not None
        return MonitorResult(
            log=scan.name,
            rows=self._rows,
            is_elapsed=scan.time.is_elapsed,
            series=list(self._series()),
            latest=self._latest,
            alarms=sum(side.alarms for side in sides),
            spells=sorted(exceedances, key=lambda each: each.start_seconds),
            faults=[*self._frozen(), *scan.sensor_faults],
            rows_outside={name: rows for name, rows in outside if rows},
            notes=list(self._notes()),
            rows_left_out=scan.rows_read - scan.rows,
            newest_left_out=scan.newest_left_out,
            time_scale=scan.time_scale,
            rows_frozen=scan.rows - self._rows,
            ends_frozen=scan.ends_frozen,
            synthetic=self.model.card.synthetic,
        )

    def _judge(self, values: Array) -> None:
        if len(values):
            values = values[np.argsort(self.scan.disorder.sign * values[:, 0], kind="stable")]
            loads, lows, highs = np.split(values[:, 1:].T, 3)
            for load, (low, high) in enumerate(self._sides):
                low.take(values[:, 0], loads[load], lows[load])
                high.take(values[:, 0], loads[load], highs[load])
            self._bin(values)

    def _frozen(self) -> Iterator[SensorFault]:
        for start, end in self.scan.frozen:
            detail = f"Every pressure repeats exactly until {self.scan.time_scale.text(end)}."
            yield SensorFault("Controller", "frozen", start, detail)

    def _bin(self, values: Array) -> None:
        """The rows are in order of time, forwards or backwards."""
        bins = np.searchsorted(self._bin_starts[1:], values[:, 0], side="right")
        starts = np.flatnonzero(np.diff(bins, prepend=-1))
        which = bins[starts]
        self._bin_rows[which] += np.diff(starts, append=len(bins))
        for kept, combine in zip(self._bins, (np.add, np.minimum, np.maximum), strict=True):
            kept[which] = combine(kept[which], combine.reduceat(values, starts))

    def _series(self) -> Iterator[LoadSeries]:
        limits, (sums, least, most) = self.limits, (at.T for at in self._bins)
        mean = sums / self._bin_rows
        (lowest, low, _), (highest, _, high) = (np.split(at[1:], 3) for at in (least, most))
        for load, (name, unit) in enumerate(zip(limits.names, limits.units, strict=True)):
            curves = mean[0].round(3), *(at[load] for at in (mean[1:], lowest, highest, low, high))
            yield LoadSeries(name, unit, *limits.pair(load), *(at.tolist() for at in curves))

    def _keep_latest(self, seconds: Array, trials: Trials, at: Prediction) -> None:
        row = last_of(seconds)
        if self._latest is None or seconds[row] >= self._latest.seconds:
            rig = self.model.rig
            strains = zip(rig.gauges, trials.strains_ue[row].tolist(), strict=True)
            self._latest = NewestRow(
                float(seconds[row]),
                dict(zip(rig.springs, trials.pressures_mpa[row].tolist(), strict=True)),
                {name: strain for name, strain in strains if not np.isnan(strain)},
                *(side[row].tolist() for side in (at.loads, at.low, at.high)),
            )

    def _notes(self) -> Iterator[str]:
        rig = self.model.rig
        yield from self.scan.notes()
        if self.model.caveat:
            yield self.model.caveat
        if rig.gauges and not self.scan.has_strain:
            yield "The log has no strain, so the loads are from the pressures alone."
        elif rig.gauges and not self.model.models_gauges:
            yield f"A {self.model.method} model cannot find a drifting gauge. An auto model can."
        elif self._spiked.any():
            names = listed(np.array(rig.gauges)[self._spiked > 0].tolist())
            yield f"Stray readings that were left out: {self._spiked.sum():,.0f}, of {names}."

    def _frame(self, seconds: Array, at: Prediction) -> pd.DataFrame:
        rig = self.model.rig
        columns = self.scan.time_scale.column(seconds)
        for load, (name, unit) in enumerate(zip(rig.loads, rig.load_units, strict=True)):
            for words, values in (("", at.loads), (" low", at.low), (" high", at.high)):
                columns[join_header(name + words, unit)] = values[:, load].round(3)
        columns["Alarm"] = (~self.limits.hold(at.loads)).any(axis=1).astype(int)
        columns["Outside the trained range"] = at.outside.any(axis=1).astype(int)
        return pd.DataFrame(columns)
