"""Readings made comparable: standstills set aside, and speed, load and sea temperature taken out.

The duty's effect is fitted together with a term for wear, so that it does not explain wear away.
Its slopes are bounded by what is physically plausible, for the same reason.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shaftwright.forecasting.trend.alarm import BASELINE_READINGS, CONFIRMING_READINGS, Floats
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.quantities import KELVIN_PER_LEVEL, Indicator

Mask = NDArray[np.bool_]

_STOPPED_SPEED = 0.1  # of the top speed: above turning gear, and below dead slow
STOPPED_SHARE = 0.2  # of the running vibration
_STOPPED_AMPLITUDE = math.log(1 / STOPPED_SHARE)
_STOPPED_TEMPERATURE = 10 / KELVIN_PER_LEVEL
_STEADY = 0.02  # of full speed or load, or of KELVIN_PER_LEVEL
_STEEPEST = 3.0  # the cube of speed or load; or 60 K from a standstill to full duty
_THERMAL_LAGS_H = (0.25, 0.5, 1.0, 2.0, 4.0)
_WEAR_SHARES = np.geomspace(0.02, 1, 12)  # the last part of the history, in which wear is tried
_HEAVY_DUTY = 0.9  # the quantile of the duty's effect to which readings are corrected
_MOST_FITTED = 1_500


@dataclass(frozen=True, eq=False)
class Comparable:
    rows: Mask
    """The rows in which the indicator was read while the machine ran."""
    levels: Floats
    """Of those rows, at heavy duty."""
    corrected_for: tuple[Indicator, ...] = ()


def comparable(history: TrendHistory, indicator: Indicator) -> Comparable:
    levels = indicator.to_levels(indicator.values)
    rows = np.isfinite(levels)
    speeds = [np.abs(each.values) for each in history.duties if each.duty == "speed"]
    if speeds:
        rows &= ~np.all([at <= _STOPPED_SPEED * np.nanquantile(at, 0.99) for at in speeds], axis=0)
    elif indicator.is_shape or indicator.is_temperature:
        rows &= ~_all_quiet(history)
    duties = tuple(each for each in history.duties if _acts_on(each, indicator, rows))
    if duties:
        levels = levels - _duty_effect(history.hours, levels, rows, duties, indicator)
    if not (indicator.is_shape or indicator.is_spread):
        rows[rows] = ~_far_below(levels[rows], indicator.is_temperature)
    return Comparable(rows, levels[rows], duties)


def _all_quiet(history: TrendHistory) -> Mask:
    """The rows in which every amplitude shows a standstill."""
    quiet = []
    for each in history.indicators:
        if each.can_trend and not (each.is_shape or each.is_temperature):
            levels = each.to_levels(each.values)
            quiet.append(levels == -np.inf)
            quiet[-1][np.isfinite(levels)] = _far_below(levels[np.isfinite(levels)], False)
    return np.all(quiet, axis=0) if quiet else np.zeros(len(history), bool)


def _far_below(levels: Floats, is_temperature: bool) -> Mask:
    """The readings that only a standstill explains, against the first half's running level."""
    if not len(levels):
        return np.zeros(0, bool)
    drop = _STOPPED_TEMPERATURE if is_temperature else _STOPPED_AMPLITUDE
    running = np.quantile(levels[: max(3, len(levels) // 2)], 0.75, method="higher")
    low, start = levels < running - drop, int(np.argmax(levels > running - drop / 2))
    # Low readings at the start may be the healthy ones, if wear came early. They stay unless
    # they are as low as a later standstill, or an amplitude has since grown 25-fold.
    later = levels[start:][low[start:]]
    floor = -np.inf if is_temperature else running - 2 * drop
    if len(later):
        floor = max(floor, np.median(later) + drop / 2)
    if start and np.median(levels[:start]) > floor:
        low[:start] = False
    return low


def _acts_on(duty: Indicator, indicator: Indicator, rows: Mask) -> bool:
    is_known = rows & np.isfinite(duty.values)
    if duty is indicator or is_known.sum() < BASELINE_READINGS + CONFIRMING_READINGS:
        return False
    applies = indicator.is_temperature or duty.duty != "ambient"
    return applies and bool(np.ptp(_scaled(duty)[is_known]) > _STEADY)


def _scaled(duty: Indicator) -> Floats:
    """As a share of full speed or load, or as a level. A gap keeps the value before it."""
    values = pd.Series(duty.values).ffill().bfill().to_numpy()
    if duty.duty == "ambient":
        return values / (duty.per_level or KELVIN_PER_LEVEL)
    return np.abs(values) / (np.abs(values).max() or 1)


def _duty_effect(
    hours: Floats, levels: Floats, rows: Mask, duties: Sequence[Indicator], indicator: Indicator
) -> Floats:
    """Each row's level less what it would be at heavy duty."""
    terms, slopes = _duty_terms(duties, rows, indicator.is_temperature)
    fitted = np.flatnonzero(rows)[:: -math.ceil(rows.sum() / _MOST_FITTED)]
    ages = (hours[fitted[0]] - hours[fitted]) / np.ptp(hours[fitted])

    def fit(terms: Floats, wear_share: float) -> tuple[float, Floats]:
        wear = np.maximum(wear_share - ages, 0)[:, None] ** [1, 2]
        cost, found = _bounded_fit(terms[fitted], slopes, wear, levels[fitted])
        # By the Bayesian information criterion, wear must earn its three parameters.
        return cost + 3 * math.log(len(fitted)) * (wear_share > 0), terms @ found

    if indicator.is_temperature:
        step = np.median(np.diff(hours))
        lagged = (_lagged(terms, hours, lag) for lag in _THERMAL_LAGS_H if lag > step / 2)
        terms = min((terms, *lagged), key=lambda each: fit(each, 0.3)[0])
    effect = min((fit(terms, share) for share in (0, *_WEAR_SHARES)), key=lambda at: at[0])[1]
    return effect - np.quantile(effect[rows], _HEAVY_DUTY)


def _duty_terms(
    duties: Sequence[Indicator], rows: Mask, is_temperature: bool
) -> tuple[Floats, list[tuple[float, float]]]:
    """Straight pieces of each duty, and the bounds of their slopes."""
    terms, slopes = [], []
    for duty in duties:
        values = _scaled(duty)
        if duty.duty == "ambient":
            terms.append(values)
            slopes.append((0.0, 1.0))  # A bearing follows the sea by at most a kelvin for each.
            continue
        values = values if is_temperature else np.log(np.maximum(values, _STEADY))
        pieces = 3 if rows.sum() >= 20 * len(duties) else 1
        knots = np.linspace(values[rows].min(), values[rows].max(), pieces + 1)[1:-1]
        terms += [np.clip(values, *ends) for ends in pairwise([-np.inf, *knots, np.inf])]
        slopes += [(0.0 if is_temperature else -_STEEPEST, _STEEPEST)] * pieces
    return np.column_stack(terms), slopes


def _lagged(terms: Floats, hours: Floats, lag_h: float) -> Floats:
    """A first-order lag: a bearing takes a while to reach the temperature of a new speed."""
    times = pd.to_datetime(hours - hours[0], unit="h")
    half_life = pd.Timedelta(hours=lag_h * math.log(2))
    return pd.DataFrame(terms).ewm(halflife=half_life, times=times).mean().to_numpy()


def _bounded_fit(
    terms: Floats, slopes: Sequence[tuple[float, float]], wear: Floats, levels: Floats
) -> tuple[float, Floats]:
    """Twice the negative log likelihood, and the terms' slopes. Knocks get Huber's weights."""
    from scipy.optimize import lsq_linear

    design = np.column_stack([terms - terms.mean(axis=0), wear, np.ones(len(levels))])
    bounds = np.transpose([*slopes, (0, np.inf), (0, np.inf), (-np.inf, np.inf)])
    roots = np.ones(len(levels))
    for _ in range(3):
        found = lsq_linear(design * roots[:, None], levels * roots, bounds, "bvls").x
        errors = np.abs(levels - design @ found) + 1e-6
        roots = np.sqrt(np.minimum(1, 2 * np.median(errors) / errors))
    return 2 * len(levels) * math.log(errors.mean()), found[: len(slopes)]
