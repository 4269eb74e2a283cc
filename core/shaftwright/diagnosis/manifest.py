"""Which files make a data set, and what is known about each."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import pandas as pd

from shaftwright.diagnosis.specimen import MAX_SAMPLES, Specimen
from shaftwright.errors import InputError
from shaftwright.files.archive import MAX_FILES, files_in, unpack
from shaftwright.files.folders import inside, located
from shaftwright.files.recordings import Channel, Recording, read_recording
from shaftwright.files.tables import Table, read_table
from shaftwright.files.text import listed, name_key
from shaftwright.progress import Progress, silent
from shaftwright.signals.orders import DefectOrders, bearing_number

HEADERS = ("file", "label", "group", "rate [Hz]", "speed [rpm]", "channels")
ORDER_HEADERS = ("BPFO", "BPFI", "BSF", "FTF")
_HIT = re.compile(r"Channel \d+, hit \d+")
# A hyphen beside a digit may be a minus sign.
_BETWEEN_WORDS = re.compile(r"_|(?<=[^\W\d])-(?=[^\W\d])")


@dataclass(frozen=True)
class ManifestEntry:
    file: str
    label: str = ""
    group: str = ""
    rate_hz: float | None = None
    speed_rpm: float | None = None
    channels: str = ""
    """The names to take, with | between them. By default all."""
    synthetic: bool = False
    orders: DefectOrders | None = None


@dataclass(frozen=True)
class Manifest:
    """The files of a set of recordings, and what is known about each. Get one from `read`.

    Parameters
    ----------
    folder, entries, warnings
        Where the files' paths start, a row for each file, and what the table's reader noticed.

    Examples
    --------
    >>> np.savetxt("a.csv", np.sin(np.arange(200)))
    >>> np.savetxt("manifest.csv", ["file,label,rate [Hz]", "a.csv,healthy,8000"], "%s")
    >>> [(each.label, each.rate_hz) for each in sw.Manifest.read("manifest.csv").specimens()]
    [('healthy', 8000.0)]
    """

    folder: Path
    entries: tuple[ManifestEntry, ...]
    warnings: tuple[str, ...] = ()

    @classmethod
    def read(cls, path: Path | str, *, labelled: bool = False, encoding: str | None = None) -> Self:
        """From a table with the column `file`. With `labelled`, each row needs a `label` too."""
        table = read_table(path, expect=("file",), encoding=encoding)
        warnings = _naming(table.name, table.notes)
        return cls(Path(path).parent, entries_of(table, labelled=labelled), warnings)

    @classmethod
    def of_folder(
        cls, folder: Path, *, labelled: bool = False, encoding: str | None = None
    ) -> Self:
        """By the folder's manifests, or else with each file labelled by its own folder."""
        files = files_in(folder)
        tables = {
            folder / name: cls.read(folder / name, labelled=labelled, encoding=encoding)
            for name in files
            if PurePosixPath(name).stem.casefold() == "manifest"
        }
        entries = [
            replace(entry, file=inside(folder, path, entry.file))
            for path, table in tables.items()
            for entry in table.entries
        ] or [ManifestEntry(name, PurePosixPath(name).parent.name) for name in files]
        if not entries:
            raise InputError("There is no recording among these files. Add some.")
        warnings = tuple(warning for table in tables.values() for warning in table.warnings)
        return cls(folder, in_one_spelling(entries), warnings)

    def completed(self, speed_rpm: float | None, orders: DefectOrders | None) -> Self:
        """With this speed and these orders for the files that have none of their own."""
        if speed_rpm is not None and not 0 < speed_rpm < np.inf:
            raise InputError(f"{speed_rpm:g} rpm is no shaft speed. Give a positive one.")
        entries = tuple(
            replace(each, speed_rpm=each.speed_rpm or speed_rpm, orders=each.orders or orders)
            for each in self.entries
        )
        return replace(self, entries=entries)

    def specimens(self, progress: Progress = silent) -> list[Specimen]:
        """All recordings, for training."""
        specimens: list[Specimen] = []
        first: dict[Path, ManifestEntry] = {}
        total = 0
        for number, entry in enumerate(self.entries):
            progress(number / len(self.entries), "Reading the recordings")
            other = first.setdefault(located(self.folder, entry.file).resolve(), entry)
            if other.channels == entry.channels and replace(other, file=entry.file) != entry:
                raise InputError(f"{entry.file}: two rows disagree about this file. Delete one.")
            if other is entry or other.channels != entry.channels:
                specimens += (own := self.read_entry(entry))
                total += sum(each.samples.size for each in own)
            if total > MAX_SAMPLES:
                raise InputError(
                    f"Up to {entry.file} the recordings hold over {MAX_SAMPLES:,} samples. "
                    "Train on fewer or shorter ones."
                )
        return specimens

    def read_entry(self, entry: ManifestEntry) -> list[Specimen]:
        """One specimen, or one for each hit of a Vallen file."""
        recording = read_recording(located(self.folder, entry.file), entry.rate_hz)
        return specimens_in(recording, entry, self.warnings)


def specimens_in(
    recording: Recording, entry: ManifestEntry, warnings: tuple[str, ...] = ()
) -> list[Specimen]:
    channels = [recording.channel(name.strip()) for name in entry.channels.split("|") if name]
    if not channels and len(recording.records) > 1:
        raise InputError(
            f"{entry.file}: it holds the records {listed(recording.records)}. Name the ones "
            "you mean in the manifest's column 'channels', with | between them."
        )
    channels = channels or list(recording.channels)
    if any(_HIT.fullmatch(channel.name) for channel in channels):
        events = [[replace(channel, name="Channel 1")] for channel in channels]
    else:
        events = [channels]
    warnings += _naming(entry.file, recording.warnings)
    return [_specimen(entry, own, warnings) for own in events]


@contextmanager
def opened_manifest(path: Path, *, labelled: bool = False) -> Iterator[Manifest]:
    """The manifest of a table, a folder or a zip."""
    if path.is_dir():
        yield Manifest.of_folder(path, labelled=labelled)
    elif path.suffix.lower() == ".zip":
        with TemporaryDirectory() as folder:
            unpack(path, path.name, Path(folder))
            yield Manifest.of_folder(Path(folder), labelled=labelled)
    else:
        yield Manifest.read(path, labelled=labelled)


def entries_of(table: Table, *, labelled: bool = False) -> tuple[ManifestEntry, ...]:
    if len(table) > MAX_FILES:
        raise InputError(f"{table.name}: it lists over {MAX_FILES:,} files. Split it.")

    def texts(name: str) -> list[str]:
        return table.texts(name, blanks=True) if table.has(name) else [""] * len(table)

    columns = (
        table.texts("file"),
        table.texts("label") if labelled else texts("label"),
        texts("group"),
        _positive(table, "rate", "Hz"),
        _positive(table, "speed", "rpm"),
        texts("channels"),
        [name_key(text) in ("yes", "true", "1") for text in texts("synthetic")],
        [
            _orders(table, row, *cells)
            for row, cells in enumerate(zip(*map(texts, ("bearing", *ORDER_HEADERS)), strict=True))
        ],
    )
    return in_one_spelling([ManifestEntry(*row) for row in zip(*columns, strict=True)])


def entries_frame(entries: Sequence[ManifestEntry]) -> pd.DataFrame:
    rows = [list(vars(entry).values())[: len(HEADERS)] for entry in entries]
    orders = [astuple(each.orders) if each.orders else [np.nan] * 4 for each in entries]
    return pd.DataFrame(rows, columns=HEADERS).join(pd.DataFrame(orders, columns=ORDER_HEADERS))


def typed_bearing(text: str) -> DefectOrders | None:
    """From its orders or its geometry, written as for `DefectOrders.parse` or `parse_geometry`."""
    parse = DefectOrders.parse_geometry if "element" in text.casefold() else DefectOrders.parse
    # Four decimals are finer than any slip, and fit in a table.
    return DefectOrders(*(round(at, 4) for at in astuple(parse(text)))) if text.strip() else None


def in_one_spelling(entries: Sequence[ManifestEntry]) -> tuple[ManifestEntry, ...]:
    """Each label and group as it was first written: `Inner race` and `inner_race` are one class."""
    first: dict[tuple[str, str], str] = {}

    def spelled(column: str, name: str) -> str:
        return first.setdefault((column, _BETWEEN_WORDS.sub(" ", name_key(name))), name)

    return tuple(
        replace(entry, label=spelled("label", entry.label), group=spelled("group", entry.group))
        for entry in entries
    )


def _naming(file: str, warnings: Sequence[str]) -> tuple[str, ...]:
    return tuple(each if each.startswith(file) else f"{file}: {each}" for each in warnings)


def _orders(table: Table, row: int, bearing: str, *orders: str) -> DefectOrders | None:
    try:
        if not any(orders):
            # Without an equals sign it is the user's own name for the bearing.
            return typed_bearing(bearing) if "=" in bearing else None
        if any(
            table.has(name) and "Hz" in (table.column(name).unit or "") for name in ORDER_HEADERS
        ):
            raise InputError(
                "Give the bearing's orders as multiples of the shaft speed, not hertz."
            )
        if not all(orders):
            raise InputError(f"It lacks {ORDER_HEADERS[orders.index('')]}. Give all four orders.")
        return DefectOrders(*(bearing_number(text, None) for text in orders))
    except InputError as error:
        raise InputError(f"{table.place(row)}: {error}") from None


def _positive(table: Table, name: str, unit: str) -> list[float | None]:
    if not table.has(name):
        return [None] * len(table)
    values = table.numbers(name, unit, blanks=True)
    if (values <= 0).any():
        place = table.place(int(np.argmax(values <= 0)), name)
        raise InputError(f"{place}: a {name} must be above zero. Correct it, or leave it empty.")
    return [None if np.isnan(value) else float(value) for value in values]


def _specimen(entry: ManifestEntry, channels: list[Channel], warnings: tuple[str, ...]) -> Specimen:
    if not np.allclose([each.rate_hz for each in channels], channels[0].rate_hz, rtol=1e-6):
        raise InputError(
            f"{entry.file}: its channels differ in rate. Name those of one rate in the manifest's "
            "column 'channels', with | between them."
        )
    length = min(len(channel.samples) for channel in channels)
    return Specimen(
        entry.file,
        np.array([channel.samples[:length] for channel in channels], np.float32),
        channels[0].rate_hz,
        entry.label,
        entry.group,
        entry.speed_rpm,
        tuple(channel.name for channel in channels),
        tuple(channel.unit for channel in channels),
        entry.synthetic,
        warnings,
        entry.orders,
    )
