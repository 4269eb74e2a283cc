"""Find the entries that contradict the rest. They are queried, and do not affect the move."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from shaftwright.alignment.advice.design import Design, MeasurementHistory
from shaftwright.alignment.advice.hypotheses import Hypothesis, fit_hypotheses
from shaftwright.alignment.advice.posterior import Cell, Posterior
from shaftwright.alignment.advice.prior import widest_spread
from shaftwright.files.units import GRAVITY

MEMORY = 24
"""How many of the latest measurements the advice rests on."""

_LOAD_FACTORS = (-1.0, GRAVITY, 1 / GRAVITY, GRAVITY / 1e3, 1e3 / GRAVITY, 1e-3, 1e3)
_OTHER_FACTORS = (-1.0, 1e-3, 1e-2, 0.1, 10.0, 100.0, 1e3)

# −2 ln of the chance of each explanation, before the readings are seen.
_WIDER, _LARGE_OFFSET, _MISTAKE = -2 * np.log([0.05, 0.01, 0.002])
_FIRST_SLIP = -2 * np.log(0.05)
"""A wrong sign or unit is likelier before the first move, and the start can hide it."""
_ALREADY_SEEN = 2.5
"""An earlier entry has been screened before, so of two that disagree the newer is queried."""
_AS_LIKELY = 1.5
_SUSPECTS = 3
_MOST_ROUNDS = 8


@dataclass(frozen=True)
class _Candidate:
    hypothesis: Hypothesis
    cost: float
    suspects: dict[Cell, float | None] = field(default_factory=dict)


def screen(design: Design, history: MeasurementHistory) -> Posterior:
    """Adopt the hypothesis that best explains a poor fit, and repeat until none is better."""
    history = history[-MEMORY:]
    heights_mm, values, confirmed = history.heights_mm, history.values, history.confirmed
    pulling = design.one_sided & (values < 0) & ~design.lifted(values) & ~confirmed
    set_aside: dict[Cell, float | None] = {(int(r), int(c)): -1.0 for r, c in np.argwhere(pulling)}
    usable = np.where(pulling, np.nan, values)
    hypothesis = Hypothesis(usable, np.zeros(values.shape[1]), np.zeros(len(values), bool))
    fit = fit_hypotheses(design, heights_mm, [hypothesis])
    for _ in range(_MOST_ROUNDS):
        studentised = fit.studentised_residuals()
        count = np.sum(~np.isnan(hypothesis.values))
        # The largest of many normal residuals is larger than the largest of a few.
        usual = 2.5 + 0.35 * np.log(max(count / 4, 1))
        most_misfit = count + 3 * np.sqrt(2 * count) * history.moved
        if studentised.max() < usual and fit.misfit[0] <= most_misfit:
            break
        rivals = [_Candidate(hypothesis, 0), *_candidates(design, hypothesis, studentised, history)]
        fits = fit_hypotheses(design, heights_mm, [rival.hypothesis for rival in rivals])
        deviance = fits.deviance + [rival.cost for rival in rivals]
        if deviance.argmin() == 0:
            break
        best = rivals[deviance.argmin()]
        blamed = dict(best.suspects)
        rows = {row for row, _ in blamed}
        for index in np.flatnonzero(deviance < deviance.min() + _AS_LIKELY):
            blamed = {c: f for c, f in rivals[index].suspects.items() if c[0] in rows} | blamed
        set_aside |= blamed
        hypothesis = _without(best.hypothesis, list(blamed))
        fit = fit_hypotheses(design, heights_mm, [hypothesis])
    return Posterior.of(hypothesis, fit, set_aside)


def _candidates(
    design: Design, hypothesis: Hypothesis, studentised: np.ndarray, history: MeasurementHistory
) -> Iterator[_Candidate]:
    confirmed = history.confirmed
    if hypothesis.scatter_scale < 5:
        yield _Candidate(replace(hypothesis, scatter_scale=2.2 * hypothesis.scatter_scale), _WIDER)
    if hypothesis.prior_scale == 1:
        yield _Candidate(replace(hypothesis, prior_scale=2.5), _WIDER)
    read = ~np.isnan(hypothesis.values)
    last = len(read) - 1
    ranked = np.argsort(-(studentised * (1 + 0.01 * np.arange(last + 1)[:, None])), axis=None)
    suspects = [divmod(int(index), read.shape[1]) for index in ranked[:_SUSPECTS]]
    suspects = [cell for cell in suspects if read[cell]]
    for row in {r + step for r, _ in suspects for step in (0, 1) if 0 < r + step <= last}:
        wrong_moves = hypothesis.wrong_moves | (np.arange(last + 1) == row)
        yield _Candidate(replace(hypothesis, wrong_moves=wrong_moves), _MISTAKE)
    for column in {column for _, column in suspects}:
        # One value alone cannot show a large offset. It is queried first.
        if read[:, column].sum() > 1 or confirmed[:, column].any():
            checked = hypothesis.values[confirmed[:, column] & read[:, column], column]
            large_offsets, widest = hypothesis.large_offsets.copy(), widest_spread(design)[column]
            large_offsets[column] = np.abs(checked - design.typical[column]).max(initial=widest)
            yield _Candidate(replace(hypothesis, large_offsets=large_offsets), _LARGE_OFFSET)
    unconfirmed = read & ~confirmed
    groups = {g for cell in suspects for g in _groups(design, cell, unconfirmed) if g}
    for cells in sorted(groups):
        cost = _MISTAKE + _ALREADY_SEEN * (max(cells)[0] < last)
        if len(cells) == 1:
            yield _outlier(design, hypothesis, cells[0], cost)
        yield from _wrong_factors(design, hypothesis, cells, cost if history.moved else _FIRST_SLIP)


def _groups(design: Design, cell: Cell, unconfirmed: np.ndarray) -> Iterator[tuple[Cell, ...]]:
    """What one mistake can affect: a value, a reading, or all readings in one unit."""
    rows, columns = np.indices(unconfirmed.shape)
    units = np.array([reading.unit for reading in design.readings])
    for in_rows in (rows == cell[0], rows >= 0):
        for in_columns in (columns == cell[1], units == units[cell[1]]):
            affected = np.argwhere(in_rows & in_columns & unconfirmed)
            yield tuple((int(row), int(column)) for row, column in affected)


def _outlier(design: Design, hypothesis: Hypothesis, cell: Cell, cost: float) -> _Candidate:
    """A value that has nothing to do with the plant, as a draw from a wide Cauchy curve."""
    width = widest_spread(design)[cell[1]]
    away = (hypothesis.values[cell] - design.typical[cell[1]]) / width
    cost += 2 * np.log(np.pi * width * (1 + away**2))
    return _Candidate(_without(hypothesis, [cell]), cost, {cell: None})


def _wrong_factors(
    design: Design, hypothesis: Hypothesis, cells: tuple[Cell, ...], cost: float
) -> Iterator[_Candidate]:
    """Values with a flipped sign, or in another unit."""
    cells = tuple(cell for cell in cells if hypothesis.values[cell] != 0)
    if not cells:
        return
    rows, columns = np.transpose(cells)
    for factor in _LOAD_FACTORS if design.loads[columns[0]] else _OTHER_FACTORS:
        values = hypothesis.values.copy()
        values[rows, columns] *= factor
        away = np.abs(values - design.typical) / widest_spread(design)
        absurd = (away > 4) | design.lifted(values) | (design.one_sided & (values < 0))
        if not absurd[rows, columns].any():
            # The density of the typed value, capped so that no large factor favours a tiny value.
            stretch = -2 * len(cells) * np.log(min(abs(factor), 10))
            suspects: dict[Cell, float | None] = dict.fromkeys(cells, factor)
            yield _Candidate(replace(hypothesis, values=values), cost + stretch, suspects)


def _without(hypothesis: Hypothesis, cells: list[Cell]) -> Hypothesis:
    values = hypothesis.values.copy()
    for cell in cells:
        values[cell] = np.nan
    return replace(hypothesis, values=values)
