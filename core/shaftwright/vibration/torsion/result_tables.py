"""A torsional calculation as tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from shaftwright.results import ResultTable
from shaftwright.vibration.torsion import m68
from shaftwright.vibration.torsion.checks import GEAR_RULE, GEAR_SOURCE, TorsionCurve
from shaftwright.vibration.torsion.solution import TorsionalSolution

BARRED, MODES, CRITICALS = "Barred speed ranges", "Torsional modes", "Torsional critical speeds"
NORMAL, MISFIRING = "Normal firing, nearest to the limit", "One cylinder misfiring"
DIAMETERS, SOURCES = "Least diameters", "Sources of the torsional limits"


def result_tables(result: TorsionalSolution) -> list[ResultTable]:
    """Those that have rows."""
    ranges = {"Normal": result.speeds_to_avoid, "One misfiring": result.misfiring_ranges}
    tables = [
        _table(
            BARRED,
            {"Firing": None, "From [rpm]": 1, "To [rpm]": 1, "Reason": None},
            [
                (firing, at.low_rpm, at.high_rpm, at.reason)
                for firing in ranges
                for at in ranges[firing]
            ],
        ),
        _table(
            MODES,
            {"Mode": 0, "Frequency [Hz]": 3, "Frequency [cpm]": 1, "Twists most": None},
            [
                (number, at.frequency_Hz, 60 * at.frequency_Hz, at.twists)
                for number, at in enumerate(result.modes, 1)
            ],
        ),
        _criticals(result),
        _peaks(NORMAL, result, misfiring=False),
        _peaks(MISFIRING, result, misfiring=True),
        _diameters(result),
        _sources(result),
    ]
    return [table for table in tables if len(table.frame)]


def system_table(result: TorsionalSolution) -> ResultTable:
    """The system as it was calculated. The line's rods are added up between its inertias."""
    system, rows = result.system, []
    springs = {spring.ends[0]: spring for spring in system.springs}
    last = len(system.inertias) - 1
    listed = [at for at, each in enumerate(system.inertias) if each.row or each.kg_m2 or at == last]
    for at, following in zip(listed, [*listed[1:], last], strict=True):
        inertia = system.inertias[at]
        run = [springs[i] for i in ([at] if inertia.row else range(at, following)) if i in springs]
        with np.errstate(divide="ignore"):
            stiffness = 1e-6 / np.sum(1 / np.array([spring.stiffness for spring in run]))
        leads_to = system.inertias[run[-1].ends[1]].name if run else ""
        rows.append(
            (
                inertia.name,
                inertia.kg_m2,
                inertia.ratio,
                leads_to + ", rigidly" * bool(run and np.isinf(stiffness)),
                stiffness if np.isfinite(stiffness) else np.nan,
                sum(spring.kg_m2 for spring in run) or np.nan,
            )
        )
    headers = ("Mass", "Inertia [kg m²]", "Speed ratio", "Leads to", "Stiffness [MNm/rad]")
    table = _table(
        "Mass-elastic system", dict.fromkeys((*headers, "Shaft's inertia [kg m²]")), rows
    )
    # A surveyor checks these against the maker's sheet, so the smallest keeps four figures.
    numbers = table.frame.select_dtypes("number")
    least = numbers[numbers > 0].min().dropna()
    places = {str(column): max(3 - int(np.floor(np.log10(at))), 0) for column, at in least.items()}
    return ResultTable(table.caption, table.frame, places)


def _table(
    caption: str, columns: dict[str, int | None], rows: Iterable[Sequence[object]]
) -> ResultTable:
    decimals = {column: places for column, places in columns.items() if places is not None}
    frame = pd.DataFrame(list(rows), columns=list(columns))
    return ResultTable(caption, frame.dropna(axis="columns", how="all"), decimals)


def _criticals(result: TorsionalSolution) -> ResultTable:
    limited = [curve.shares() for curve in result.curves if curve.has_limit]
    use = 100 * np.max(limited, axis=0) if limited else None
    columns = {"Speed [rpm]": 1, "Of rated [%]": 0, "Mode": 0, "Excited by": None, "Kind": None}
    return _table(
        CRITICALS,
        {**columns, "Of continuous limit [%]": 0},
        (
            (
                at.rpm,
                100 * at.rpm / (result.rated_rpm or np.nan),
                at.mode,
                at.label,
                "major" if at.is_major else "minor",
                np.nan if use is None else use[result.rpm.searchsorted(at.rpm)],
            )
            for at in result.notable_criticals
        ),
    )


def _peaks(caption: str, result: TorsionalSolution, misfiring: bool) -> ResultTable:
    """Each limited quantity at its worst speed. One without a limit is given at its highest."""

    def row(curve: TorsionCurve) -> tuple[object, ...]:
        shares, passing = curve.shares(misfiring), curve.shares(misfiring, transient=True)
        values = curve.values(misfiring)
        at = (shares if shares.any() else passing if passing.any() else values).argmax()
        outcome = "within" if curve.has_limit else "no limit"
        if max(shares.max(), passing.max()) > 1:
            outcome = "over transient" if passing.max() > 1 else "barred"
        cylinder = result.misfires[curve.misfiring[:, at].argmax()] if misfiring else None
        limits = curve.continuous[at], curve.transient[at]
        quantity = f"{curve.quantity} [{curve.unit}]"
        return curve.place, quantity, values[at], result.rpm[at], cylinder, *limits, outcome

    limited = {curve.place for curve in result.curves if curve.has_limit}
    shown = [at for at in result.ranked_curves if at.has_limit or at.place not in limited]
    headers = ("Place", "Quantity", "Value", "Speed [rpm]", "Misfiring", "Continuous", "Transient")
    columns = {**dict.fromkeys((*headers, "Result")), "Speed [rpm]": 1}
    columns |= dict.fromkeys(("Value", "Continuous", "Transient"), 2)
    return _table(caption, columns, map(row, shown) if result.misfires or not misfiring else ())


def _diameters(result: TorsionalSolution) -> ResultTable:
    columns = {"Shaft": None, "Feature": None, "Strength [MPa]": 0, "k": 2, "cK": 2}
    return _table(
        DIAMETERS,
        {**columns, "Diameter [mm]": 1, "Least [mm]": 1, "Result": None},
        (
            (
                at.shaft.name,
                at.shaft.feature,
                at.shaft.strength_MPa,
                *at.shaft.factors[:2],
                at.shaft.outer_mm,
                at.least_mm,
                ("enough" if at.passed else "too thin")
                + ", strength assumed" * (at.shaft.tensile_MPa is None),
            )
            for at in result.diameters
        ),
    )


def _sources(result: TorsionalSolution) -> ResultTable:
    features = {at.shaft.feature: at.shaft.factors for at in result.system.springs if at.shaft}
    sources = dict(m68.SOURCES) if features and (result.curves or result.diameters) else {}
    if sources:
        sources |= {f"cK = {at.c_k:g}: {name}": at.c_k_source for name, at in features.items()}
    if any(curve.source == GEAR_SOURCE for curve in result.curves):
        sources[GEAR_RULE] = GEAR_SOURCE
    return _table(SOURCES, dict.fromkeys(("Figure", "Source")), sources.items())
