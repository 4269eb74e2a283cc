"""Uploads and models, kept whole under their content hash and with the user's own file name."""

import hashlib
import io
import os
import re
import shutil
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO

from shaftwright.errors import InputError
from shaftwright.files.atomic import flush_folder

Source = Path | tuple[str, bytes | IO[bytes]]
"""A file to store: its path, or its name and content."""

_NAME_BYTES = 120
_ABANDONED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Staged:
    """A file that is wholly on the disk, and not yet part of any project."""

    path: Path
    key: str


def safe_file_name(name: str) -> str:
    """A name that is one plain file on Windows, macOS and Linux."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(". ") or "file"
    if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name):
        name = f"_{name}"
    # The end is kept, since the suffix tells the format.
    return name.encode(errors="replace")[-_NAME_BYTES:].decode(errors="ignore")


def is_intact(path: Path, *, again: bool = False) -> bool:
    """Whether a stored file still has the hash that names its folder.

    A process reads it once, unless it has been written to since or `again` is set.
    """
    try:
        status = path.stat()
        digest = _digest.__wrapped__ if again else _digest
        return digest(path, status.st_size, status.st_mtime_ns) == path.parent.name
    except OSError:
        return False


@lru_cache(maxsize=1024)
def _digest(path: Path, size: int, written_ns: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class FileStore:
    def __init__(self, root: Path) -> None:
        self._files, self._incoming = root / "files", root / "incoming"

    def is_empty(self) -> bool:
        return not any(self._files.glob("[0-9a-f]" * 64))

    def path(self, key: str) -> Path:
        return self._files / key

    @contextmanager
    def staged(self, source: Source) -> Iterator[Staged]:
        """Copy a file in. This is the slow part, so it happens outside the database's lock."""
        name, content = (source.name, source.open("rb")) if isinstance(source, Path) else source
        copy, digest = self._incoming / uuid.uuid4().hex, hashlib.sha256()
        reader = io.BytesIO(content) if isinstance(content, bytes) else content
        try:
            try:
                self._incoming.mkdir(exist_ok=True)
                with copy.open("wb") as writer:
                    while block := reader.read(1024**2):
                        digest.update(block)
                        writer.write(block)
                    writer.flush()
                    os.fsync(writer.fileno())
            except OSError as error:
                raise InputError(
                    f"{name} was not saved: {error.strerror}. "
                    "Check that the workspace's disk has room and can be written."
                ) from error
            finally:
                if isinstance(source, Path):
                    reader.close()
            yield Staged(copy, f"{digest.hexdigest()}/{safe_file_name(name)}")
        finally:
            with suppress(OSError):
                copy.unlink()

    def keep(self, staged: Staged) -> None:
        """Call within the transaction that refers to the file, so that no sweep comes between.

        A good copy takes the place of a damaged one.
        """
        target = self.path(staged.key)
        if is_intact(target, again=True):
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        staged.path.replace(target)
        flush_folder(target.parent)
        flush_folder(self._files)

    def sweep(self, used: Collection[str]) -> None:
        """Remove the files that nothing refers to. Call within a write transaction."""
        folders = {PurePosixPath(key).parent.name for key in used}
        for folder in self._files.glob("*"):
            if folder.name not in folders:
                shutil.rmtree(folder, ignore_errors=True)
        for copy in self._incoming.glob("*"):
            with suppress(OSError):
                if time.time() - copy.stat().st_mtime > _ABANDONED_SECONDS:
                    copy.unlink()
