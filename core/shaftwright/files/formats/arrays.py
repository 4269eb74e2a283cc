"""MATLAB and NumPy files: named arrays that state neither rate nor unit."""

import math
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.formats.traces import FileContents, Trace
from shaftwright.files.text import listed
from shaftwright.files.units import symbol_of

_SETTING_LENGTH = 16  # a vector this short holds settings, if the file also has a long one
_COMPRESSED = 15
_AXIS = re.compile(r"(?:^|\.)(?:x|t|time)[.(]", re.IGNORECASE)  # a struct of x axes


def read_matlab(path: Path) -> FileContents:
    from pymatreader import read_mat

    _check_matlab_size(path)
    with warnings.catch_warnings(action="ignore"):
        variables = read_mat(path)
    if _is_hdf5(limits.first_bytes(path)):
        # pymatreader walks a set, so the first channel would change from run to run.
        variables = _by_name(variables)
    return _contents({k: v for k, v in variables.items() if not k.startswith(("__", "#"))}, path)


def read_numpy(path: Path) -> FileContents:
    if not zipfile.is_zipfile(path):
        with path.open("rb") as stream:
            return _contents({"": _read_array(stream, path.name)}, path)
    variables = {}
    with zipfile.ZipFile(path) as archive:
        limits.check_archive(archive, path.name, limits.FILE_BYTES)
        for entry in archive.namelist():
            with archive.open(entry) as stream:
                variables[entry.removesuffix(".npy")] = _read_array(stream, path.name)
    return _contents(variables, path)


def _read_array(stream: IO[bytes], name: str) -> object:
    npy = np.lib.format
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            f"{name}: it holds pickled objects, which can run code. Save plain arrays."
        )
    limits.check_samples(name, math.prod(shape) * math.ceil(dtype.itemsize / 8))
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


def _is_hdf5(header: bytes) -> bool:
    return b"7.3" in header[:12]


def _by_name(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _by_name(value[name]) for name in sorted(value)}
    return [_by_name(member) for member in value] if isinstance(value, list) else value


def _check_matlab_size(path: Path) -> None:
    """Both MATLAB formats compress, and declare what they unpack to."""
    with path.open("rb") as stream:
        header = stream.read(128)
        if not header.startswith(b"MATLAB"):
            return
        if _is_hdf5(header):
            limits.check_samples(path.name, _hdf5_size(path))
            return
        tag, unpacked = struct.Struct("<II" if header[126:] == b"IM" else ">II"), 0
        while len(start := stream.read(8)) == 8:
            kind, size = tag.unpack(start)
            end = stream.tell() + size
            if end > path.stat().st_size:
                raise limits.truncated(path.name, "Its last variable is incomplete.")
            if kind == _COMPRESSED:
                unpacked += tag.unpack(zlib.decompressobj().decompress(stream.read(4_096), 8))[1]
            stream.seek(end)
    limits.check_samples(path.name, unpacked // 8)


def _hdf5_size(path: Path) -> int:
    import h5py

    def measure(name: str, link: object) -> None:
        node = file[name] if isinstance(link, h5py.HardLink) else None
        is_dataset = isinstance(node, h5py.Dataset)
        if node is None or (is_dataset and (node.external or node.is_virtual)):
            raise ValueError("it links to data elsewhere")
        sizes[node] = (node.size or 0) if is_dataset else 0

    sizes: dict[object, int] = {}  # by node, as several links may lead to one
    with h5py.File(path, "r") as file:
        file.visititems_links(measure)
    return sum(sizes.values())


def _contents(variables: dict[str, object], path: Path) -> FileContents:
    found = list(_arrays("", variables, path.name, 0))
    longest = max((max(each.samples.shape) for each in found), default=0)
    traces, skipped = [], []
    for each in found:
        name, array = each.name, each.samples
        is_setting = max(array.shape) <= _SETTING_LENGTH < longest / 4
        if array.ndim > 2 or array.dtype.kind == "c" or is_setting:
            skipped.append(name or path.stem)
        elif array.ndim == 1:
            traces.append(replace(each, name=name or "Channel 1"))
        else:  # time runs along the longer side
            rows = array.T if array.shape[0] >= array.shape[1] else array
            traces += [
                Trace(f"{name or 'Channel'} {number}", row, each.unit, may_be_time=number == 1)
                for number, row in enumerate(rows[: limits.CHANNELS + 1], 1)
            ]
    note = f"Left out, as too short, complex or of over two dimensions: {listed(skipped)}."
    return FileContents(traces, [note] if skipped else [])


def _arrays(name: str, value: object, file: str, depth: int) -> Iterator[Trace]:
    """Every numeric array of more than one value, named by its path through the structs."""
    if depth > limits.NESTING:
        raise InputError(f"{file}: structs nest deeper than {limits.NESTING} levels. Flatten them.")
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if isinstance(value, dict):
        found = [
            trace
            for key, member in value.items()
            for trace in _arrays(f"{name}.{key}" if name else key, member, file, depth + 1)
        ]
        yield from _labelled(found, value) if depth else found
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype.hasobject):
        members = value if isinstance(value, list) else value.ravel()
        for number, member in enumerate(members, 1):
            yield from _arrays(f"{name}({number})", member, file, depth + 1)
    elif isinstance(value, np.ndarray) and value.size > 1 and value.dtype.kind in "fiubc":
        yield Trace(name, value.squeeze(), may_be_time=bool(_AXIS.search(name)))


def _labelled(traces: list[Trace], struct: dict[str, Any]) -> list[Trace]:
    """A struct's fields `name` and `unit` label its signals, if they have one text for each."""
    signals = [
        at for at, trace in enumerate(traces) if not trace.name.lower().endswith((".t", ".time"))
    ]
    for key, value in struct.items():
        field, texts = key.lower().removesuffix("s"), value if isinstance(value, list) else [value]
        if field in ("name", "unit") and len(texts) == len(signals):
            for at, text in zip(signals, texts, strict=True):
                if isinstance(text, str) and text.strip():
                    label: dict[str, Any] = {field: symbol_of(text) if field == "unit" else text}
                    traces[at] = replace(traces[at], **label)
    return traces
