"""Whole lines of a growing log, and the file that follows it when it is rotated.

A file is known by its content and not by its name: it has the bytes that were read last, in the
same place. No file is kept open, since Windows could not rename it then.
"""

import codecs
import hashlib
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shaftwright.files.grids.delimited import unfinished_row
from shaftwright.files.limits import LINE_BYTES
from shaftwright.files.text import decode
from shaftwright.forecasting.trend.recording_times import in_counting_order

_TAIL_BYTES = 256
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class Bookmark:
    """The first `offset` bytes of a file are read. They hold `lines` lines, and end with `tail`."""

    name: str = ""
    offset: int = 0
    lines: int = 0
    tail: str = ""
    last_line: str = ""
    """A digest of the last that is not empty."""

    def after(self, lines: list[bytes]) -> "Bookmark":
        tail = (bytes.fromhex(self.tail) + b"".join(lines[-_TAIL_BYTES:]))[-_TAIL_BYTES:].hex()
        offset = self.offset + sum(map(len, lines))
        last = next(filter(None, map(_digest, reversed(lines))), self.last_line)
        return Bookmark(self.name, offset, self.lines + len(lines), tail, last)

    def found_in(self, path: Path) -> "Bookmark | None":
        """After the last line that was read, if another file repeats it."""
        place = Bookmark(path.name)
        while self.last_line and (lines := Lines.read(path, place.offset, LINE_BYTES).whole):
            for count, line in enumerate(lines, 1):
                if _digest(line) == self.last_line:
                    return place.after(lines[:count])
            place = place.after(lines)
        return None

    def fits(self, path: Path) -> bool:
        with suppress(OSError), path.open("rb") as stream:
            stream.seek(self.offset - len(self.tail) // 2)
            return stream.read(len(self.tail) // 2).hex() == self.tail
        return False


@dataclass(frozen=True)
class Lines:
    whole: list[bytes]
    """Each with its line end."""
    rest: bytes
    """What follows the last line end."""
    mark: bytes
    """The file's byte-order mark, if it is UTF-16."""
    is_end: bool
    written_at: float

    @classmethod
    def read(cls, path: Path, offset: int, size: int) -> "Lines":
        with path.open("rb") as stream:
            start = stream.read(4_096)
            stream.seek(offset)
            raw, written_at = stream.read(size), path.stat().st_mtime
        mark = start[:2] if start[:2] in _UTF_16 else b""
        feed, back = (end.encode(_UTF_16.get(mark, "ascii")) for end in "\n\r")
        end = back if feed not in start and back in start[: -len(back)] else feed
        *whole, rest = raw.split(end)
        return cls([line + end for line in whole], rest, mark, len(raw) < size, written_at)

    @property
    def rest_is_a_row(self) -> bool:
        """For a file that will not grow again: its last row needs no line end if it is whole."""
        text = self.plain([*self.whole[-50:], self.rest[: len(self.rest) & ~bool(self.mark)]])
        return self.is_end and not unfinished_row(text)

    def plain(self, lines: list[bytes]) -> bytes:
        """With one byte for a line end, as the table reader needs."""
        raw = b"".join(lines)
        return decode(self.mark + raw.removeprefix(self.mark), "").encode() if self.mark else raw


class LogFiles:
    """One log, whose name may have `*` or `?` if its logger numbers or dates its files."""

    def __init__(self, path: Path) -> None:
        self._path, self._is_pattern = path, bool(re.search(r"[*?]", path.name))
        self._found = path

    def newest(self) -> Path | None:
        """Of the logger's own files, which are named alike. Copies have further words."""
        named = self._named()
        alike = Counter(map(_words, named))
        ranks = {at: (alike[_words(at)], -len(_words(at))) for at in named}
        return max(reversed(named), key=ranks.__getitem__, default=None)

    def has(self, bookmark: Bookmark) -> bool:
        return any(map(bookmark.fits, self._named()))

    def expect(self, path: Path) -> None:
        """Look here first. Until a row is read, a new file fits every other of the log."""
        self._found = path

    def holding(self, bookmark: Bookmark) -> Path | None:
        """The file that was being read, under its present name: perhaps in a folder below."""
        folder = self._path.parent
        for path in (self._found, folder / bookmark.name):
            if bookmark.fits(path):
                return path
        if not bookmark.tail:
            return None
        found = [at for depth in ("*", "*/*") for at in folder.glob(depth) if at.is_file()]
        # On POSIX, closing a database's file would drop the locks that this process holds on it.
        if fitting := [at for at in found if ".sqlite" not in at.name and bookmark.fits(at)]:
            self._found = max(fitting, key=lambda at: at.stat().st_size)
            return self._found
        return None

    def after(self, path: Path | None, bookmark: Bookmark) -> list[Path]:
        """The later files, oldest first. `path` is that of `holding`."""
        named = self._named()
        if self._is_pattern:
            own = self._path.with_name(bookmark.name)
            named = [at for at in named if _words(at) == _words(own)]
            ordered = in_counting_order(list({*named, own}))
            return [at for at in ordered[ordered.index(own) :] if at in named and at != path]
        if path is None or path == self._path:
            return named if path is None else []
        # It was rotated, perhaps more than once. Those files differ only in their numbers.
        alike = [at for at in path.parent.iterdir() if _unnumbered(at) == _unnumbered(path)]
        later = [at for at in alike if at != self._path and _written(at) > _written(path)]
        return [*sorted(later, key=_written), *named]

    def _named(self) -> list[Path]:
        if not self._is_pattern:
            return [self._path] if self._path.is_file() else []
        return in_counting_order(list(self._path.parent.glob(self._path.name)))


def _digest(line: bytes) -> str:
    content = line.strip(b" \t\r\n\0")
    return hashlib.sha256(content).hexdigest()[:16] if content else ""


def _unnumbered(path: Path) -> str:
    return re.sub(r"\d+", "#", path.name)


def _words(path: Path) -> str:
    return re.sub(r"[\d\W_]", "", path.name)


def _written(path: Path) -> int:
    return path.stat().st_mtime_ns
