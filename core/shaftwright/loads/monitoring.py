"""Loads, bands and alarms over a log of any length, in bounded memory.

The log is read twice: first for its length and its order, and then through a `LoadWatch`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from shaftwright.files.dates import DateOrder
from shaftwright.files.export import write_table_chunks
from shaftwright.files.tables import Table, table_chunks
from shaftwright.files.times import TimeColumn
from shaftwright.loads.limits import Limits
from shaftwright.loads.log import LogScan, Pieces
from shaftwright.loads.log_summary import LogSummary
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.monitor_result import MonitorResult
from shaftwright.loads.watch import LoadWatch
from shaftwright.progress import Progress, silent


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
        A CSV file to write, with the loads of each usable row, oldest first.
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
    watch = LoadWatch(model, limits or Limits.none(model.rig.loads, model.rig.load_units))
    summary = LogSummary(scan, watch)

    def frames() -> Iterator[pd.DataFrame]:
        rows = 0
        for seconds, trials in scan.in_time_order(pieces()):
            yield from summary.take(seconds, trials, watch.take(seconds, trials))
            rows += len(seconds)
            progress(0.25 + 0.75 * rows / scan.rows, f"Predicted {rows:,} rows")
        yield from summary.release()

    if out is None:
        for _ in frames():
            pass
    else:
        write_table_chunks(frames(), out)
    return summary.result()


def _reported(pieces: Iterable[Table], progress: Progress) -> Iterator[Table]:
    rows = 0
    for table in pieces:
        rows += len(table)
        progress(0.25 * rows / (rows + 500_000), f"Read {rows:,} rows")
        yield table
