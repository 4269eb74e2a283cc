"""The units of shafting work, as people spell them in headers and cells.

The list is closed on purpose. Letter case is free here, so `mpa` is megapascal, and an open
grammar of prefixes would read the header `Bearing (aft)` as attofeet.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, overload

from shaftwright.errors import InputError
from shaftwright.files.text import maybe_garbled, name_key, quoted, tidy

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

GRAVITY = 9.80665
_INCH = 0.0254
_POUND = 0.45359237
_PSI = _POUND * GRAVITY / _INCH**2

# For each kind, "symbol|other spellings": its size in SI units.
_SIZES: dict[str, dict[str, float]] = {
    "pressure": {
        "MPa|N/mm2|MPa(g)|MPaG": 1e6,
        "kPa|kN/m2|kPa(g)|kPaG": 1e3,
        "Pa|N/m2": 1,
        "hPa": 100,
        "GPa": 1e9,
        "bar|bars|barg|bar(g)": 1e5,
        "mbar|millibar": 100,
        "psi|psig|lbf/in2": _PSI,
        "ksi": 1e3 * _PSI,
        "kgf/cm²|kg/cm2|kp/cm2": GRAVITY * 1e4,
        "atm": 101_325,
    },
    "strain": {
        # Saving as Windows-1252 turns the epsilon into "e" or "?".
        "µε|µm/m|microstrain|microstrains|µstrain|µe|µ?|µeps|µin/in": 1e-6,
        "mm/m|millistrain": 1e-3,
        "ε|strain|m/m|mm/mm": 1,
    },
    "mass": {"kg|kgs|kilogram": 1, "t|tonne|tonnes": 1e3, "lb|lbs": _POUND},
    "force": {
        "kN": 1e3,
        "N": 1,
        "daN": 10,
        "MN": 1e6,
        "kgf|kp": GRAVITY,
        "tf|tonnef": 1e3 * GRAVITY,
        "lbf": _POUND * GRAVITY,
        "kip|kips": 1e3 * _POUND * GRAVITY,
    },
    "length": {
        "mm": 1e-3,
        "m": 1,
        "cm": 1e-2,
        "1/100 mm|0.01 mm|0,01 mm|mm/100": 1e-5,
        "µm|1/1000 mm|0.001 mm|mm/1000": 1e-6,
        "in": _INCH,
        "mil|mils|thou": _INCH / 1e3,
        "ft|feet": 12 * _INCH,
    },
    "time": {
        "s": 1,
        "ms": 1e-3,
        "µs": 1e-6,
        "ns": 1e-9,
        "min": 60,
        "h": 3_600,
        "d|day|days": 86_400,
    },
    "frequency": {
        "Hz|1/s|S/s|sps|samples/s|rev/s|rps": 1,
        "kHz|kS/s": 1e3,
        "MHz|MS/s": 1e6,
        "rpm|1/min|r/min|rev/min|min-1|min−1|U/min|cpm": 1 / 60,
        "rad/s": 1 / math.tau,
    },
    "acceleration": {
        "g|gn|g's": GRAVITY,
        "m/s²|m/s/s": 1,
        "mm/s²": 1e-3,
        "cm/s²": 1e-2,
        "in/s²": _INCH,
        "mg": GRAVITY / 1e3,
    },
    "velocity": {"mm/s": 1e-3, "m/s": 1, "cm/s": 1e-2, "µm/s": 1e-6, "in/s|ips": _INCH},
    "voltage": {"V": 1, "mV": 1e-3, "µV": 1e-6},
    "angle": {"rad": 1, "mrad": 1e-3, "µrad": 1e-6, "°|deg|degree|degrees": math.pi / 180},
    "moment": {"kN·m": 1e3, "N·m": 1, "kgf·m": GRAVITY, "tf·m": 1e3 * GRAVITY},
    "stiffness": {"kN/mm|MN/m": 1e6, "N/mm|kN/m": 1e3, "N/m": 1, "kgf/mm": 1e3 * GRAVITY},
    "inertia": {
        "kg·m²|kg.m2|kg-m2|N·m·s²|N·m·s²/rad": 1,
        "t·m²": 1e3,
        "kg·cm²": 1e-4,
        "kgf·m·s²": GRAVITY,
        "kgf·cm·s²": GRAVITY / 100,
        "lbf·in·s²|lb·in·s²": _POUND * GRAVITY * _INCH,
    },
    "torsional stiffness": {
        "MN·m/rad|MN.m/rad|MN-m/rad": 1e6,
        "kN·m/rad|kN.m/rad|kN-m/rad": 1e3,
        "N·m/rad|N.m/rad|N-m/rad": 1,
        "GN·m/rad": 1e9,
        "kgf·cm/rad": GRAVITY / 100,
        "lbf·in/rad|lb·in/rad": _POUND * GRAVITY * _INCH,
    },
    "torsional flexibility": {
        "rad/Nm|rad/N.m|rad/(Nm)": 1,
        "rad/kNm|mrad/Nm": 1e-3,
        "µrad/Nm|rad/MNm": 1e-6,
        "nrad/Nm|rad/GNm": 1e-9,
    },
    "torsional damping": {"N·m·s/rad|N.m.s/rad|N·m·s": 1, "kN·m·s/rad|kN·m·s": 1e3},
    "area": {"mm²": 1e-6, "cm²": 1e-4, "m²": 1, "in²": _INCH**2},
    "density": {"kg/m³": 1, "t/m³|g/cm3": 1e3},
    "power": {"kW": 1e3, "W": 1, "MW": 1e6},
    "temperature": {"°C|degC|celsius": 1, "K|kelvin": 1, "°F|degF|fahrenheit": 5 / 9},
    "ratio": {"%|percent": 0.01},
}
_ZEROS = {"°C": 273.15, "°F": 459.67 * 5 / 9}
_HEADER = re.compile(r"(.*)\[([^\[\]]*)\]|(.*)\(([^()]*)\)")


@dataclass(frozen=True)
class Unit:
    symbol: str
    kind: str
    size: float  # in SI units


# Each symbol and its words, which may be in the plural.
_SPELT_OUT = {
    "s": "sec second", "ms": "msec millisecond", "us": "usec microsecond", "ns": "nanosecond",
    "min": "minute", "h": "hr hour", "/": "per", "in": "inch inches",
    "m": "metre meter", "mm": "millimetre millimeter", "um": "micrometre micrometer micron",
    "v": "volt", "mv": "millivolt", "uv": "microvolt", "n": "newton", "kn": "kilonewton",
    "pa": "pascal", "kpa": "kilopascal", "mpa": "megapascal", "hz": "hertz",
}  # fmt: skip
_WORDS = {word: symbol for symbol, words in _SPELT_OUT.items() for word in words.split()}


def _key(spelling: str) -> str:
    """What all ways of writing a unit share. Its words may be spelt out, as in `inches/sec2`."""
    parts = re.split(r"([a-z]+)", name_key(spelling).replace("μ", "u"))
    key = "".join(_WORDS.get(part) or _WORDS.get(part.removesuffix("s"), part) for part in parts)
    return re.sub(r"[\s·⋅*^]", "", key)


_UNITS = {
    _key(spelling): Unit(spellings.partition("|")[0], kind, size)
    for kind, sizes in _SIZES.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split("|")
}


@lru_cache(maxsize=1024)
def find_unit(spelling: str | None) -> Unit | None:
    return _UNITS.get(_key(spelling)) if spelling else None


def symbol_of(spelling: str) -> str:
    """The usual symbol of a known unit. Any other is kept as it was typed."""
    unit = find_unit(spelling)
    return unit.symbol if unit else tidy(spelling)


def kind_of(spelling: str | None) -> str | None:
    """What a unit measures: "pressure", "strain", "mass", "force", "length" and so on."""
    unit = find_unit(spelling)
    return unit.kind if unit else None


def symbols(*kinds: str) -> list[str]:
    """The known units of these kinds, or of all."""
    return [names.partition("|")[0] for kind in kinds or _SIZES for names in _SIZES[kind]]


def split_header(header: str) -> tuple[str, str | None]:
    """`v1 (kpa)` gives `("v1", "kPa")`. Round brackets around anything but a unit are name."""
    header = tidy(header)
    match = _HEADER.fullmatch(header)
    if match and match[2] is not None and match[1].strip():
        unit = symbol_of(match[2])
        return match[1].strip(), None if unit in ("", "-") else unit
    if match and find_unit(match[4]) and match[3].strip():
        return match[3].strip(), symbol_of(match[4])
    return header, None


def join_header(name: str, unit: str | None) -> str:
    return f"{name} [{unit}]" if unit else name


@overload
def convert(values: float, from_unit: str, to_unit: str) -> float: ...
@overload
def convert(values: ArrayLike, from_unit: str, to_unit: str) -> NDArray[np.float64]: ...
def convert(values: ArrayLike, from_unit: str, to_unit: str) -> float | NDArray[np.float64]:
    """`values` in another unit. A mass converts to its weight under standard gravity."""
    import numpy as np

    factor, shift = _conversion(from_unit, to_unit)
    if isinstance(values, int | float):
        return values * factor + shift
    array = np.asarray(values, dtype=np.float64)
    return array if (factor, shift) == (1, 0) else array * factor + shift


def _conversion(from_unit: str, to_unit: str) -> tuple[float, float]:
    if _key(from_unit) == _key(to_unit):
        return 1.0, 0.0
    source, target = find_unit(from_unit), find_unit(to_unit)
    if target is None:
        raise InputError(
            f"{quoted(from_unit)} does not convert to {quoted(to_unit)}. Use one unit."
        )
    cure = f"Use one of {', '.join(symbols(target.kind))}."
    if source is None:
        raise maybe_garbled(f"The unit {quoted(from_unit)} is not known. {cure}", from_unit)
    weights = {("mass", "force"): GRAVITY, ("force", "mass"): 1 / GRAVITY}
    if source.kind != target.kind and (source.kind, target.kind) not in weights:
        raise InputError(f"{source.symbol} measures {source.kind}, not {target.kind}. {cure}")
    factor = source.size * weights.get((source.kind, target.kind), 1) / target.size
    return factor, (_ZEROS.get(source.symbol, 0) - _ZEROS.get(target.symbol, 0)) / target.size
