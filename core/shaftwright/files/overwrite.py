"""The guard that keeps a command from writing over a file that it reads.

Python's audit events report every file that is opened, by any reader and in any thread. So the
guard also covers files that no argument names, such as a manifest's recordings.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from shaftwright.errors import InputError

# For each guard in force, the files that were read or written under it.
_used: list[set[str]] = []


@contextmanager
def inputs_protected() -> Iterator[None]:
    """Within this block, `claim_output` refuses a file that was read, or already written."""
    _listen()
    _used.append(set())
    try:
        yield
    finally:
        _used.pop()


def claim_output(path: str | Path) -> None:
    """Call this just before `path` is replaced."""
    for used in _used:
        refuse_same_file(path, tuple(used))
        used.add(os.fspath(path))


def refuse_same_file(output: str | Path, others: Iterable[str | Path]) -> None:
    """Files are compared and not their names, so links and other spellings are found too."""
    if not Path(output).is_file():
        return
    for other in others:
        with suppress(OSError):
            if Path(output).samefile(other):
                raise InputError(
                    f"{output}: this command also uses that file, and writing the output would "
                    "overwrite it. Choose another name for the output."
                )


@cache
def _listen() -> None:
    """An audit hook cannot be removed, so there is only ever one."""
    sys.addaudithook(_note_opened_file)


def _note_opened_file(event: str, arguments: tuple[Any, ...]) -> None:
    if not _used or event not in ("open", "sqlite3.connect") or isinstance(arguments[0], int):
        return
    path = os.fsdecode(arguments[0])
    if path.startswith("file:/"):  # SQLite's way to open a database for reading only
        from urllib.request import url2pathname

        path = url2pathname(path.removeprefix("file:").partition("?")[0])
    for used in _used:
        used.add(path)
