"""The one recording reader, and a writer."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.atomic import atomic_stream
from shaftwright.files.channels import Channel, Recording
from shaftwright.files.export import csv_bytes
from shaftwright.files.formats import arrays, instruments, labview, tabular, vallen
from shaftwright.files.formats.assembly import MissingRateError, assemble
from shaftwright.files.formats.traces import FileContents
from shaftwright.files.grids.options import ReadOptions
from shaftwright.files.samples import BLOCK_SAMPLES, blocks_of
from shaftwright.files.units import join_header

__all__ = ["Channel", "MissingRateError", "Recording", "read_recording", "write_recording"]

_FORMATS: dict[str, tuple[str, Callable[[Path], FileContents]]] = {
    ".wav": ("WAV", instruments.read_wav),
    ".mat": ("a MATLAB file", arrays.read_matlab),
    ".npy": ("a NumPy file", arrays.read_numpy),
    ".npz": ("a NumPy file", arrays.read_numpy),
    ".tdms": ("TDMS", instruments.read_tdms),
    ".uff": ("UFF", instruments.read_uff),
    ".unv": ("UFF", instruments.read_uff),
    ".uff58": ("UFF", instruments.read_uff),
    ".tradb": ("a Vallen database", vallen.read_vallen),
}


def is_text_or_workbook(path: Path | None) -> bool:
    """Whether `ReadOptions` apply to the file."""
    return path is not None and path.suffix.lower() not in _FORMATS


def check_rate(rate_hz: float | None) -> None:
    if rate_hz is not None and not 1e-9 < rate_hz < 1e12:
        raise InputError(f"{rate_hz:g} Hz is no sampling rate. Give a positive one.")


def read_recording(path: str | Path, rate_hz: float | None = None, **options: Any) -> Recording:
    """Read a recording from text, a workbook, WAV, MATLAB, NumPy, TDMS, LabVIEW, UFF or Vallen.

    Parameters
    ----------
    path
        The file.
    rate_hz
        The sampling rate of its fastest channel. By default, what the file states or shows.
    options
        For text and workbooks: `sheet`, `encoding`, `first_row`, `columns` and `decimal_mark`,
        as for `read_table`.

    Returns
    -------
    Recording
        With `warnings`, `channels` and `channel(name)`. A channel has `samples`, `rate_hz`, `unit`.

    Examples
    --------
    >>> np.savetxt("run.csv", np.sin(np.arange(200)), header="Drive end [g]")
    >>> sw.read_recording("run.csv", rate_hz=2_000).channel()
    Channel(name='Drive end', rate_hz=2000.0, unit='g')
    """
    path, given = Path(path), ReadOptions(**options)
    limits.check_file(path)
    check_rate(rate_hz)
    if known := _FORMATS.get(path.suffix.lower()):
        with limits.refusing_damage(path.name, known[0]):
            contents = known[1](path)
    elif labview.SIGNATURE in limits.first_bytes(path):
        with limits.refusing_damage(path.name, "a LabVIEW file"):
            contents = labview.read_labview(path, given)
    else:
        contents = tabular.read_tabular(path, given)
    return assemble(contents, path.name, rate_hz)


def write_recording(recording: Recording, path: str | Path) -> None:
    """Write CSV, WAV or TDMS, by the ending of `path`."""
    with atomic_stream(path) as stream:
        _write(recording, Path(path).suffix.lower(), stream)


def recording_bytes(recording: Recording, suffix: str) -> bytes:
    _write(recording, suffix.lower(), stream := io.BytesIO())
    return stream.getvalue()


def _write(recording: Recording, suffix: str, stream: IO[bytes]) -> None:
    """TDMS keeps everything, and WAV keeps neither names nor units."""
    channels, rate_hz = recording.channels, recording.channels[0].rate_hz
    if suffix == ".tdms":
        from nptdms import ChannelObject, TdmsWriter

        with TdmsWriter(stream) as writer:
            for c in channels:
                stated = {"wf_increment": 1 / c.rate_hz, "unit_string": c.unit}
                for block in blocks_of(c.samples):
                    writer.write_segment([ChannelObject("Recording", c.name, block, stated)])
        return
    if len({(channel.rate_hz, len(channel.samples)) for channel in channels}) > 1:
        raise InputError(f"{recording.name}: its channels differ in rate or length. Write TDMS.")
    if suffix == ".wav" and rate_hz == round(rate_hz):
        from scipy.io import wavfile  # soundfile would hide a full disk behind an assertion

        rows = [np.asarray(channel.samples, np.float32) for channel in channels]
        wavfile.write(stream, round(rate_hz), np.column_stack(rows) if rows[1:] else rows[0])
    elif suffix == ".csv":
        import pandas as pd

        headers = ["Time [s]", *(join_header(channel.name, channel.unit) for channel in channels)]
        blocks = zip(*(blocks_of(channel.samples) for channel in channels), strict=True)
        for number, columns in enumerate(blocks):
            times = (number * BLOCK_SAMPLES + np.arange(len(columns[0]))) / rate_hz
            frame = pd.DataFrame(dict(zip(headers, (times, *columns), strict=True)))
            stream.write(csv_bytes(frame, header=number == 0))
    else:
        raise InputError(f"{recording.name}: write it as .csv, .tdms or, at a whole rate, .wav.")
