"""Cells of a logger's table that hold no reading, and the table without their rows."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from shaftwright.files.grids.cells import Cell, RowBlock, Run, cells_of, is_number, text_of
from shaftwright.files.tables import Column, Table
from shaftwright.files.text import name_key
from shaftwright.files.units import split_header


def blanked(table: Table, columns: list[Column], largest: float) -> Table:
    """With these columns' error words and overloads, such as ERR and 9.9e37, made empty."""
    blocks = []
    for block in table.blocks:
        runs = list(block.runs)
        for column in columns:
            runs[column.place] = _blanked(runs[column.place], column, largest)
        blocks.append(RowBlock(block.rows, runs))
    return replace(table, blocks=tuple(blocks))


def only_rows(table: Table, kept: NDArray[np.bool_]) -> Table:
    """The rows keep their numbers in the file."""
    starts = np.cumsum([len(block.rows) for block in table.blocks])[:-1]
    blocks = []
    for block, mask in zip(table.blocks, np.split(kept, starts), strict=True):
        at = np.flatnonzero(mask)
        runs = [[r[i] for i in at] if isinstance(r, list) else r.take(at) for r in block.runs]
        blocks.append(RowBlock(np.asarray(block.rows)[at].tolist(), runs))
    return replace(table, blocks=tuple(blocks))


def _blanked(run: Run, column: Column, largest: float) -> Run:
    if isinstance(run, np.ndarray):
        return np.where(np.abs(run) > largest, np.nan, run)
    return [cell if _is_kept(cell, column, largest) else "" for cell in cells_of(run)]


def _is_kept(cell: Cell, column: Column, largest: float) -> bool:
    try:
        return abs(float(str(cell).replace(",", "."))) <= largest
    except ValueError:
        # A header in another unit stays, to be refused: the rows after it would be misread.
        name, unit = split_header(text_of(cell))
        return is_number(cell) or (name_key(name) == name_key(column.name) and unit != column.unit)
