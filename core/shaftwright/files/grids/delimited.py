"""CSV and other delimited text, read in blocks.

The first block shows the layout. Arrow parses each later block in one go, and only a block
that it refuses is read cell by cell, so one odd line does not slow a long file.
"""

import codecs
import io
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice, zip_longest
from pathlib import Path
from typing import BinaryIO

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.grids.cells import RowBlock, Run, is_blank, is_number
from shaftwright.files.grids.delimiters import WHITESPACE, find_delimiter, split_rows
from shaftwright.files.grids.footer import without_footer
from shaftwright.files.grids.layout import (
    Numbered,
    find_layout,
    most_common,
    numbered,
    only_columns,
)
from shaftwright.files.grids.options import TableRequest
from shaftwright.files.text import decode

Opener = Callable[[], BinaryIO]

_SHORTEST_ROW = 32  # samples
_FIRST_BYTES = 64_000
_BLOCK_BYTES = 2_000_000
_LAST_BYTES = 8_000
_THREADS = min(os.cpu_count() or 1, 8)
_LINE_END = re.compile(rb"\r\n?|\n")


class DelimitedText:
    """A text file's layout, and its body block by block."""

    def __init__(self, path: Path, request: TableRequest, start: bytes | None = None) -> None:
        """With `start`, the text's first rows, the file is not opened. Use `block_of` then."""
        self.name, self._request = path.name, request
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._pieces = self._finished_pieces(path) if start is None else iter([(start, True)])
        first, self._is_whole = next(self._pieces)
        self._first_piece, text = first, decode(first, self.name, request.encoding)
        if text.count("\0") > len(text) / 10:
            raise InputError(f"{self.name}: this is no text table. Save it as UTF-8 CSV or xlsx.")
        stated = re.match(r'"?sep=(.)"?[ \t,;]*(?=[\r\n])', text)
        lines = text.splitlines()[(request.first_row or 1) - 1 :]
        self._delimiter = stated[1] if stated else find_delimiter(lines)
        rows = split_rows(text[stated.end() :] if stated else text, self._delimiter, self.name)
        filled = numbered(rows)
        self.layout = find_layout(filled, self.name, request, self._delimiter)
        self._next_row = len(rows) + 1
        if not self._is_whole:  # numbers grow longer down a file, so this guesses high
            cells = len(filled) * len(self.layout.headers) * path.stat().st_size // len(first)
            limits.check_samples(self.name, cells // 2)

    def blocks(self) -> Iterator[RowBlock]:
        yield self._block(self.layout.body, self._first_piece, self._is_whole)
        for piece, is_last, parsed in self._parsed_pieces():
            runs = parsed.result() if parsed else []
            block, count = self._later_block(piece, runs, self._next_row, is_last)
            self._next_row += count
            yield block

    def block_of(self, piece: bytes, first_row: int) -> RowBlock:
        """Whole rows from anywhere below the header."""
        runs = self._parse(piece) if len(piece) > _FIRST_BYTES else []
        return self._later_block(piece, runs, first_row, is_last=False)[0]

    def _later_block(
        self, piece: bytes, runs: list[Run], first_row: int, is_last: bool
    ) -> tuple[RowBlock, int]:
        """From Arrow's `runs`, or else cell by cell. With it comes the count of lines."""
        if runs:
            return RowBlock(range(first_row, first_row + len(runs[0])), runs), len(runs[0])
        text = decode(piece, self.name, self._request.encoding)
        rows = split_rows(text, self._delimiter, self.name, first_row)
        filled = only_columns(numbered(rows, first_row), self.layout.chosen)
        return self._block(filled, piece, is_last), len(rows)

    def _opener(self, path: Path) -> Opener:
        """A way to open the text, with one byte for a line end and one sample to a row."""
        start, content, size = limits.first_bytes(path, _FIRST_BYTES), None, path.stat().st_size
        if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            content = decode(path.read_bytes(), self.name).encode()
            start, size = content[:_FIRST_BYTES], len(content)
        if self._request.is_recording and _runs_along_rows(start, size):
            limits.check_file(path, limits.WHOLE_TEXT_BYTES)
            text = decode(path.read_bytes(), self.name, self._request.encoding)
            delimiter = next((each for each in "\t;," if each in text[:200]), WHITESPACE)
            rows = filter(None, split_rows(text, delimiter, self.name))
            lines = (delimiter.join(map(str, cells)) for cells in zip_longest(*rows, fillvalue=""))
            content = "\n".join([f"sep={delimiter}", *lines, ""]).encode()
            self.notes.append("The rows are longer than the columns, so each row is a channel.")
        return lambda: path.open("rb") if content is None else io.BytesIO(content)

    def _finished_pieces(self, path: Path) -> Iterator[tuple[bytes, bool]]:
        """A logger may be in the middle of a growing file's last row."""
        for piece, is_last in _pieces(self._opener(path), self.name):
            if is_last and self._request.growing and (cut := unfinished_row(piece)):
                self.notes.append("The last row is unfinished and was left out.")
                piece = piece.removesuffix(cut)
            yield piece, is_last

    def _parsed_pieces(self) -> Iterator[tuple[bytes, bool, Future[list[Run]] | None]]:
        waiting: deque[tuple[bytes, bool, Future[list[Run]] | None]] = deque()
        with ThreadPoolExecutor(_THREADS) as pool:
            for piece, is_last in self._pieces:
                parsed = None if is_last else pool.submit(self._parse, piece)
                waiting.append((piece, is_last, parsed))
                if len(waiting) > 2 * _THREADS:
                    yield waiting.popleft()
            yield from waiting

    def _parse(self, piece: bytes) -> list[Run]:
        """The piece's columns, or none if any line has to be read cell by cell."""
        import pyarrow as pa
        from pyarrow import csv as arrow

        if self._delimiter == WHITESPACE:
            piece = b"\n".join(b" ".join(line.split()) for line in piece.splitlines())
        types = {
            str(place): pa.float64() if place in self.layout.numeric else pa.string()
            for place in range(len(self.layout.headers))
        }
        try:
            table = arrow.read_csv(
                pa.BufferReader(piece),
                arrow.ReadOptions(
                    column_names=list(types), use_threads=False, block_size=len(piece) + 1
                ),
                arrow.ParseOptions(delimiter=self._delimiter, ignore_empty_lines=False),
                arrow.ConvertOptions(
                    column_types=types,
                    decimal_point=self.layout.notation.mark or ",",  # so that 1.020 is looked at
                    null_values=[""],
                ),
            )
        except ValueError:
            return []
        numbers = [column for column in table.columns if column.type == pa.float64()]
        if not numbers or all(column.null_count for column in numbers):
            return []  # there may be empty rows
        return [_floats(c.chunk(0)) if c.type == pa.float64() else c for c in table.columns]

    def _block(self, rows: list[Numbered], piece: bytes, is_last: bool) -> RowBlock:
        if is_last and piece[-1:].isdigit() and _ends_mid_number(rows):
            raise InputError(
                f"{self.name}, row {rows[-1][0]}: the file is truncated in the middle of a "
                "number. Export it again, or delete this row."
            )
        if is_last:
            rows, footer = without_footer(rows, self.layout)
            self.notes += footer
        width = len(self.layout.headers)
        if len(rows) * width > 2 * _BLOCK_BYTES:
            raise InputError(f"{self.name}: most rows lack most of the {width} columns. Add them.")
        for number, row in rows:
            if len(row) > width and not all(map(is_blank, row[width:])):
                raise InputError(
                    f"{self.name}, row {number}: it has {len(row)} cells where the table has "
                    f"{width}. A comma inside a number or a remark splits its cell: put that "
                    "cell in quotes, or separate the columns with semicolons. If the extra cells "
                    "are no data, choose the columns to read.",
                    option="--columns" * self._request.is_recording,
                )
        return RowBlock.of(rows, width)


def _ends_mid_number(rows: list[Numbered]) -> bool:
    """Whether the last number stops short of the fixed format of the many before it."""
    ends = [re.sub(r"\d", "0", str(row[-1]).lstrip(" +-0123456789")) for _, row in rows[-50:]]
    *usual, last = [end.replace("-", "+") for end in ends] or [""]
    is_fixed = len(usual) == 49 and len(set(usual)) == 1
    return is_fixed and last != usual[0] and usual[0].startswith(last)


def unfinished_row(piece: bytes) -> bytes:
    """A last row with no line end, unless it has all its cells, and its last number all digits."""
    *above, last = (line.decode("latin-1") for line in _LINE_END.split(piece)[-50:])
    delimiter = find_delimiter(above).strip(" ") or None
    rows = [row for line in above if any(map(is_number, row := line.split(delimiter)))]
    if not rows or not last.strip():
        return b""
    cells = last.split(delimiter)
    usual = max((_digits(row[-1]) for row in rows if row[-1][-1:].isdigit()), default=(0, 0))
    is_short = len(cells) < most_common(list(map(len, rows))) or _digits(cells[-1]) < usual
    is_cut = is_short or last.count('"') % 2 or not last[-1].isascii()
    return last.encode("latin-1") if is_cut else b""


def _digits(cell: str) -> tuple[int, int]:
    """How many marks a number has, and how many digits after the last."""
    *whole, end = re.split("[.,]", cell.strip("+- "))
    return len(whole), len(end)


def _runs_along_rows(start: bytes, size: int) -> bool:
    """As in a matrix, time runs along the longer side of a block of numbers."""
    line = _LINE_END.split(start, 1)[0]
    cells = re.split(r"[\t;, ]+", line.decode("latin-1"))
    is_long = len(cells) > max(_SHORTEST_ROW, size / (len(line) + 1))
    return is_long and all(map(is_number, cells[-20:-1]))


def _floats(array: Run) -> Run:
    # Arrow's own conversion imports pandas, which takes longer than reading a million rows.
    if array.null_count:
        return array.to_numpy(zero_copy_only=False)
    return np.frombuffer(array.buffers()[1], np.float64, len(array))


def _pieces(opener: Opener, name: str) -> Iterator[tuple[bytes, bool]]:
    """Whole rows of the file, and whether they are its last. The first and last piece are short.

    The file is closed between pieces, or an error in the caller would keep it locked on Windows.
    """
    with opener() as stream:
        total = stream.seek(0, io.SEEK_END)
    start, size = 0, _FIRST_BYTES
    while total - start > (2 * _LAST_BYTES if start else 2 * _FIRST_BYTES):
        with opener() as stream:
            piece = _whole_rows(stream, start, min(size, total - start - _LAST_BYTES), name)
        if start + len(piece) >= total or not piece:
            break
        yield piece, False
        start, size = start + len(piece), _BLOCK_BYTES
    with opener() as stream:
        stream.seek(start)
        piece = stream.read()
    yield piece, True


def _whole_rows(stream: BinaryIO, start: int, size: int, name: str) -> bytes:
    """From `start` to the end of the row in which `size` bytes end."""
    stream.seek(start + size)
    following = stream.read(_LAST_BYTES)
    if not _LINE_END.search(following[:-1]):
        following += stream.read(limits.LINE_BYTES)
    ends = [match.end() for match in islice(_LINE_END.finditer(following), 50)]
    if not ends and len(following) > limits.LINE_BYTES:
        raise InputError(
            f"{name}: a line is longer than the limit of {limits.LINE_BYTES:,} bytes. "
            "Put each sample or measurement on a row of its own."
        )
    stream.seek(start)
    piece = stream.read(size + (ends[0] if ends else len(following)))
    if b'"' in piece and piece.count(b'"') % 2:  # the line end lies inside a quoted cell
        closing = (end for end in ends if following.count(b'"', ends[0], end) % 2)
        piece += following[ends[0] : next(closing, 0)] if ends else b""
    return piece
