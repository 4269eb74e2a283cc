"""Vallen transient databases: a continuous recording is one signal a channel, a hit is an event."""

import sqlite3
from contextlib import closing
from itertools import groupby, pairwise
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.formats.traces import FileContents, Trace

_RECORDS = """
    SELECT d.Chan, d.TRAI, d.Time, d.Pretrigger, d.SampleRate, d.Samples, d.DataFormat, p.TR_mV,
           d.Data
    FROM tr_data d JOIN tr_params p ON p.ID = d.ParamID ORDER BY d.Chan, d.Time
"""


class _VallenRecord(NamedTuple):
    channel: int
    number: int
    ticks: int
    pretrigger: int
    rate_hz: int
    length: int
    compression: int
    millivolts: float
    blob: bytes


def read_vallen(path: Path) -> FileContents:
    # Unless the recorder left a journal, open it so that SQLite writes nothing beside it.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{sqlite_uri(path.resolve())}?{mode}", uri=True)) as database:
        (page_size,) = database.execute("PRAGMA page_size").fetchone()
        if path.stat().st_size % page_size:  # SQLite would fill the last page with zeros
            raise ValueError("its last page is incomplete")
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        if not {"tr_data", "tr_params", "tr_globalinfo"} <= {name for (name,) in tables}:
            raise InputError(f"{path.name}: it holds no waveforms. Use the .tradb file.")
        (total,) = database.execute("SELECT TOTAL(Samples) FROM tr_data").fetchone()
        limits.check_samples(path.name, int(total))
        settings = dict(database.execute("SELECT Key, Value FROM tr_globalinfo"))
        records = [_VallenRecord(*row) for row in database.execute(_RECORDS)]
    traces = []
    for channel, group in groupby(records, lambda record: record.channel):
        own = list(group)
        if len(own) == 1 or _is_continuous(own, float(settings["TimeBase"]), path.name):
            samples = np.concatenate([_volts(record) for record in own])
            traces.append(Trace(f"Channel {channel}", samples, "V", own[0].rate_hz))
        else:
            traces += [
                Trace(f"Channel {channel}, hit {hit.number}", _volts(hit), "V", hit.rate_hz)
                for hit in own
            ]
    return FileContents(traces)


def sqlite_uri(path: PurePath) -> str:
    """SQLite refuses a server's name after `file://`, so it goes in the path: `file:////server`."""
    uri = path.as_uri()
    return uri.replace("file://", "file:////", 1) if path.drive.startswith("\\\\") else uri


def _is_continuous(records: list[_VallenRecord], ticks_per_second: float, name: str) -> bool:
    """Whether each record starts where the one before it ends. Hits have pauses between them."""
    pauses = [
        (later.ticks - earlier.ticks) / ticks_per_second
        - (later.pretrigger + earlier.length - earlier.pretrigger) / earlier.rate_hz
        for earlier, later in pairwise(records)
    ]
    slack = max(0.5 / records[0].rate_hz, 1.5 / ticks_per_second)
    breaks = [place for place, pause in enumerate(pauses) if abs(pause) > slack]
    if 2 * len(breaks) > len(pauses) or len({record.rate_hz for record in records}) > 1:
        return False
    if breaks and not any(record.pretrigger for record in records):
        after = records[breaks[0] + 1]
        raise InputError(
            f"{name}, channel {after.channel}: there is a gap of {pauses[breaks[0]]:.3g} s before "
            f"{after.ticks / ticks_per_second:.6g} s. Export each unbroken stretch by itself."
        )
    return not breaks


def _volts(record: _VallenRecord) -> Any:
    from vallenae.io import decode_data_blob

    samples = decode_data_blob(record.blob, record.compression, record.millivolts)
    if len(samples) != record.length:
        raise ValueError(f"record {record.number} has {len(samples)} of {record.length} samples")
    return samples
