"""What is kept of a watched log: its bins, its worst exceedances, its faults and its counts."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shaftwright.files.text import listed
from shaftwright.files.units import join_header
from shaftwright.loads.alarms import Exceedance
from shaftwright.loads.campaign import Trials
from shaftwright.loads.frozen import CONTROLLER, FROZEN
from shaftwright.loads.log import LogScan
from shaftwright.loads.monitor_result import LoadSeries, MonitorResult, NewestRow, SensorFault
from shaftwright.loads.watch import LoadWatch, WatchedRows
from shaftwright.mechanics.beam import Array

BINS = 600
MAX_LISTED = 200

_Columns = dict[str, Array]


class LogSummary:
    def __init__(self, scan: LogScan, watch: LoadWatch) -> None:
        self.scan, self.watch, rig, times = scan, watch, watch.model.rig, scan.sampled_seconds
        self._bin_starts = np.unique(times[:: -(-len(times) // BINS)])
        self._bin_rows = np.zeros(len(self._bin_starts))
        shape = (len(self._bin_starts), 1 + 3 * len(rig.loads))
        # Each bin's sum, least and most of: the time, the loads, their lows and their highs.
        self._bins = np.zeros(shape), np.full(shape, np.inf), np.full(shape, -np.inf)
        self._outside, self._spiked = np.zeros(len(rig.springs)), np.zeros(len(rig.gauges))
        self._latest: NewestRow | None = None
        self._worst: dict[tuple[str, str], list[Exceedance]] = {}
        self._faults: dict[tuple[str, str], SensorFault] = {}
        self._frozen_until: dict[float, float] = {}
        self._alarms, self._ends_frozen = 0, False
        self._repeats: list[_Columns] = []

    def take(self, seconds: Array, trials: Trials, watched: WatchedRows) -> Iterator[pd.DataFrame]:
        """The loads of the rows so far. Repeats wait, since a frozen controller's give none."""
        self._list(watched)
        at, strains, found = watched.prediction, watched.checked.strains_ue, watched.checked.repeats
        rows = {"seconds": seconds, "pressures": trials.pressures_mpa, "strains": strains}
        rows |= {"loads": at.loads, "low": at.low, "high": at.high, "outside": at.outside}
        rows["spiked"] = ~np.isnan(strains) & ~at.gauges_used
        frozen, runs = found.is_frozen, (~found.repeats).cumsum()
        periods = found.since_seconds[frozen].tolist(), seconds[frozen].tolist()
        self._frozen_until |= zip(*periods, strict=True)
        self._ends_frozen = bool(frozen[-1])
        is_live = ~(found.repeats & np.isin(runs, runs[frozen]))
        waits = found.repeats & (runs == runs[-1])
        if not is_live[0]:
            self._repeats = []
        if runs[-1]:
            yield from self.release()
            yield self._add({name: values[is_live & ~waits] for name, values in rows.items()})
        if (is_live & waits).any():
            self._repeats.append({name: values[waits] for name, values in rows.items()})

    def release(self) -> Iterator[pd.DataFrame]:
        held, self._repeats = self._repeats, []
        return map(self._add, held)

    def result(self) -> MonitorResult:
        scan, model, rows = self.scan, self.watch.model, int(self._bin_rows.sum())
        exceedances = [each for side in self._worst.values() for each in side]
        outside = zip(model.rig.springs, self._outside.astype(int).tolist(), strict=True)
        assert self._latest is not None
        return MonitorResult(
            log=scan.name,
            rows=rows,
            is_elapsed=scan.time.is_elapsed,
            series=list(self._series()),
            latest=self._latest,
            alarms=self._alarms,
            spells=sorted(
                exceedances + self.watch.exceedances, key=lambda at: (at.start_seconds, at.load)
            ),
            faults=[*self._frozen(), *self._faults.values()],
            rows_outside={name: count for name, count in outside if count},
            notes=list(self._notes()),
            rows_left_out=scan.rows_read - scan.rows,
            newest_left_out=scan.newest_left_out,
            time_scale=scan.time_scale,
            rows_frozen=scan.rows - rows,
            ends_frozen=self._ends_frozen,
            synthetic=model.card.synthetic,
        )

    def _list(self, watched: WatchedRows) -> None:
        """Every alarm is counted. The worst of each limit are kept, and each fault's first time."""
        for _, event in watched.events:
            self._alarms += event.event == "alarm"
            if event.event == "fault" and event.kind != FROZEN:
                fault = SensorFault(event.name, event.kind, float(event.seconds), event.detail)
                self._faults.setdefault((event.name, event.kind), fault)
        for each in watched.ended:
            self._worst.setdefault((each.load, each.side), []).append(each)
        for side in self._worst.values():
            side[:] = sorted(side, key=lambda each: (each.is_brief, -each.excess))[:MAX_LISTED]

    def _frozen(self) -> Iterator[SensorFault]:
        for start, end in self._frozen_until.items():
            detail = f"Every pressure repeats exactly until {self.scan.time_scale.text(end)}."
            yield SensorFault(CONTROLLER, FROZEN, start, detail)

    def _add(self, rows: _Columns) -> pd.DataFrame:
        rig, bands = self.watch.model.rig, (rows["loads"], rows["low"], rows["high"])
        self._bin(np.column_stack([rows["seconds"], *bands]))
        self._spiked += rows["spiked"].sum(axis=0)
        self._outside += rows["outside"].sum(axis=0)
        strains = zip(rig.gauges, rows["strains"][-1].tolist(), strict=True)
        self._latest = NewestRow(
            float(rows["seconds"][-1]),
            dict(zip(rig.springs, rows["pressures"][-1].tolist(), strict=True)),
            {name: strain for name, strain in strains if not np.isnan(strain)},
            *(side[-1].tolist() for side in bands),
        )
        columns = self.scan.time_scale.column(rows["seconds"])
        for load, (name, unit) in enumerate(zip(rig.loads, rig.load_units, strict=True)):
            for words, values in zip(("", " low", " high"), bands, strict=True):
                columns[join_header(name + words, unit)] = values[:, load].round(3)
        columns["Alarm"] = (~self.watch.limits.hold(rows["loads"])).any(axis=1).astype(int)
        columns["Outside the trained range"] = rows["outside"].any(axis=1).astype(int)
        return pd.DataFrame(columns)

    def _bin(self, values: Array) -> None:
        bins = np.searchsorted(self._bin_starts[1:], values[:, 0], side="right")
        starts = np.flatnonzero(np.diff(bins, prepend=-1))
        which = bins[starts]
        self._bin_rows[which] += np.diff(starts, append=len(bins))
        for kept, combine in zip(self._bins, (np.add, np.minimum, np.maximum), strict=True):
            kept[which] = combine(kept[which], combine.reduceat(values, starts))

    def _series(self) -> Iterator[LoadSeries]:
        limits, filled = self.watch.limits, self._bin_rows > 0
        sums, least, most = (at[filled].T for at in self._bins)
        mean = sums / self._bin_rows[filled]
        (lowest, low, _), (highest, _, high) = (np.split(at[1:], 3) for at in (least, most))
        for load, (name, unit) in enumerate(zip(limits.names, limits.units, strict=True)):
            curves = mean[0].round(3), *(at[load] for at in (mean[1:], lowest, highest, low, high))
            yield LoadSeries(name, unit, *limits.pair(load), *(at.tolist() for at in curves))

    def _notes(self) -> Iterator[str]:
        model = self.watch.model
        yield from self.scan.notes()
        if model.caveat:
            yield model.caveat
        if model.rig.gauges and not self.scan.has_strain:
            yield "The log has no strain, so the loads are from the pressures alone."
        elif model.rig.gauges and not model.models_gauges:
            yield f"A {model.method} model cannot find a drifting gauge. An auto model can."
        else:
            # A faulty gauge strays before it is named, and that is no news.
            faulty = {sensor for sensor, _ in self._faults}
            strays = zip(model.rig.gauges, self._spiked, strict=True)
            if counts := {name: rows for name, rows in strays if rows and name not in faulty}:
                total, names = sum(counts.values()), listed(list(counts))
                yield f"Stray readings that were left out: {total:,.0f}, of {names}."
