"""Writing a file so that it appears whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from shaftwright.errors import InputError
from shaftwright.files.overwrite import claim_output


def write_atomically(path: str | Path, content: bytes, *, update: bool = False) -> None:
    with atomic_stream(path, update=update) as stream:
        stream.write(content)


@contextmanager
def atomic_stream(path: str | Path, *, update: bool = False) -> Iterator[IO[bytes]]:
    """A stream that becomes `path`, folder and all. A failure leaves the earlier file untouched.

    A command may replace a file that it has read only with `update`, as for its own saved state.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{secrets.token_hex(8)}.part"
    try:
        if Path(path).exists() and not Path(path).is_file():
            # Renaming would replace a pipe or a device such as /dev/stdout. A folder fails here.
            with Path(path).open("wb") as stream:
                yield stream
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if not update:
            claim_output(path)
        with suppress(FileNotFoundError):
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
        flush_folder(target.parent)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Check that the disk has room, that "
            "the folder is writable and that no other program has the file open."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def flush_folder(folder: Path) -> None:
    """Make the rename survive a power cut. Windows and some network shares cannot, and say so."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
