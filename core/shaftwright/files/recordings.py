"""The one recording reader, and a writer."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.atomic import write_atomically
from shaftwright.files.channels import Channel, Recording
from shaftwright.files.export import csv_bytes
from shaftwright.files.formats import arrays, instruments, labview, tabular, vallen
from shaftwright.files.formats.assembly import MissingRateError, assemble
from shaftwright.files.formats.traces import FileContents
from shaftwright.files.grids.options import ReadOptions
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
    write_atomically(path, recording_bytes(recording, Path(path).suffix))


def recording_bytes(recording: Recording, suffix: str) -> bytes:
    """The file's content. TDMS keeps everything, and WAV keeps neither names nor units."""
    channels, stream, suffix = recording.channels, io.BytesIO(), suffix.lower()
    if suffix == ".tdms":
        from nptdms import ChannelObject, TdmsWriter

        with TdmsWriter(stream) as writer:
            for c in channels:
                stated = {"wf_increment": 1 / c.rate_hz, "unit_string": c.unit}
                writer.write_segment([ChannelObject("Recording", c.name, c.samples, stated)])
        return stream.getvalue()
    rate_hz = channels[0].rate_hz
    if len({(channel.rate_hz, len(channel.samples)) for channel in channels}) > 1:
        raise InputError(f"{recording.name}: its channels differ in rate or length. Write TDMS.")
    if suffix == ".wav" and rate_hz == round(rate_hz):
        import soundfile

        frames = np.column_stack([channel.samples for channel in channels])
        soundfile.write(stream, frames, round(rate_hz), subtype="FLOAT", format="WAV")
        return stream.getvalue()
    if suffix == ".csv":
        import pandas as pd

        columns = {join_header(channel.name, channel.unit): channel.samples for channel in channels}
        times = np.arange(len(channels[0].samples)) / rate_hz
        return csv_bytes(pd.DataFrame({"Time [s]": times, **columns}))
    raise InputError(f"{recording.name}: write it as .csv, .tdms or, at a whole rate, .wav.")
