"""Stored sets of recordings. The file is a zip of them as they came; the data is their table."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from shaftwright.diagnosis.export import specimens_zip
from shaftwright.diagnosis.manifest import Manifest, ManifestEntry, in_one_spelling
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.errors import InputError
from shaftwright.files.archive import Upload, lay_out, pack, unpack
from shaftwright.files.recordings import MissingRateError
from shaftwright.files.text import quoted
from shaftwright.signals.orders import DefectOrders
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import NEW, Item, Project


@dataclass(frozen=True)
class StoredSet:
    entries: tuple[ManifestEntry, ...]
    warnings: tuple[str, ...] = ()
    """From reading the uploaded manifests."""


TRAINING_SETS = Kind("training set", StoredSet)
SETS_TO_DIAGNOSE = Kind("set to diagnose", StoredSet)


@TRAINING_SETS.aspect("labelled recordings")
def LABELLED(item: Item, speeds: bool) -> object:
    """Only some methods use the `speeds`, and the bearings' orders with them."""
    entries = [e if speeds else replace(e, speed_rpm=None) for e in entries_of_set(item)]
    rows = [{name: at for name, at in vars(e).items() if name != "orders"} for e in entries]
    return item.file_digest, rows, *_orders_used(item, speeds)


@SETS_TO_DIAGNOSE.aspect("recordings")
def UNLABELLED(item: Item, speeds: bool) -> object:
    read = [(e.file, e.rate_hz, e.channels, speeds and e.speed_rpm) for e in entries_of_set(item)]
    return item.file_digest, read, *_orders_used(item, speeds)


def _orders_used(item: Item, speeds: bool) -> list[object]:
    return [(row, e.orders) for row, e in enumerate(entries_of_set(item)) if speeds and e.orders]


def store_uploads(
    project: Project,
    kind: Kind[StoredSet],
    name: str,
    uploads: Iterable[Upload],
    added_to: Item | None = None,
    rate_hz: float | None = None,
    encoding: str | None = None,
    speed_rpm: float | None = None,
    orders: DefectOrders | None = None,
) -> Item:
    """Keep recordings and zips as a new set, or add them to one.

    The rate, speed and orders go to the files that have none. `encoding` is that of names and
    manifests.
    """
    with TemporaryDirectory() as temporary:
        folder, packed = Path(temporary, "files"), Path(temporary, "recordings.zip")
        folder.mkdir()
        lay_out(uploads, folder, encoding)
        manifest = Manifest.of_folder(folder, encoding=encoding).completed(speed_rpm, orders)
        entries = [
            replace(entry, rate_hz=rate_hz) if rate_hz and _lacks_rate(manifest, entry) else entry
            for entry in manifest.entries
        ]
        old = kind.load(added_to) if added_to else StoredSet(())
        if added_to:
            unpack(added_to.file, added_to.name, folder)
        new = StoredSet(in_one_spelling([*old.entries, *entries]), old.warnings + manifest.warnings)
        pack(folder, {entry.file for entry in new.entries}, packed)
        synthetic = any(entry.synthetic for entry in new.entries)
        revision = added_to.revision if added_to else NEW
        name = added_to.name if added_to else project.unused_name(kind.key, name)
        return kind.save(project, name, new, file=packed, synthetic=synthetic, revision=revision)


def store_specimens(
    project: Project, kind: Kind[StoredSet], name: str, specimens: Sequence[Specimen]
) -> Item:
    return store_uploads(project, kind, name, [("made.zip", io.BytesIO(specimens_zip(specimens)))])


def save_entries(
    project: Project, kind: Kind[StoredSet], item: Item, entries: Sequence[ManifestEntry]
) -> Item:
    """Store a corrected table. It may leave files out, but adds none."""
    old = kind.load(item)
    stored = {entry.file: entry for entry in old.entries}
    for entry in entries:
        if entry.file not in stored:
            raise InputError(f"{quoted(entry.file)} is not in this set. Upload it first.")
    marked = [replace(entry, synthetic=stored[entry.file].synthetic) for entry in entries]
    new = replace(old, entries=in_one_spelling(marked))
    return item if new == old else kind.update(project, item, new)


def entries_of_set(item: Item) -> tuple[ManifestEntry, ...]:
    """Of a set of either kind."""
    return TRAINING_SETS.load(item).entries


@contextmanager
def opened_set(item: Item, file: str | None = None) -> Iterator[Manifest]:
    """The set, or one file of it, laid out in a temporary folder."""
    entries = tuple(entry for entry in entries_of_set(item) if file in (None, entry.file))
    if not entries:
        raise InputError(f"{quoted(file)} is no longer in {quoted(item.name)}. Upload it again.")
    with TemporaryDirectory() as folder:
        unpack(item.file, item.name, Path(folder), {entry.file for entry in entries})
        yield Manifest(Path(folder), entries, TRAINING_SETS.load(item).warnings)


def load_specimens(item: Item, file: str | None = None) -> list[Specimen]:
    with opened_set(item, file) as manifest:
        return manifest.specimens()


def _lacks_rate(manifest: Manifest, entry: ManifestEntry) -> bool:
    try:
        manifest.read_entry(entry)
    except InputError as error:
        return isinstance(error, MissingRateError)
    return False
