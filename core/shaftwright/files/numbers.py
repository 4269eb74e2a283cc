"""The one number parser: decimal points and commas, thousands marks, signs and units."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from shaftwright.errors import InputError
from shaftwright.files.text import quoted, tidy
from shaftwright.files.units import convert, find_unit

MISSING = frozenset({"", "-", "–", "—", "--", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"})

_NUMBER = re.compile(
    r"(?P<sign>[-+]?) ?(?P<digits>[.,]?[0-9](?:[0-9.,']| (?=[0-9]{3}))*)"
    r"(?P<exponent>[eE][-+]?[0-9]{1,4})?(?P<late_sign>-?) ?(?P<unit>[^0-9].{0,20})?"
)
_FORMS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}([{other} '])\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_LOOKALIKES = str.maketrans("−–‒’", "---'")


class Numeral(NamedTuple):
    """A number as written. `marks` holds each decimal mark with which it can be read."""

    sign: str
    digits: str
    exponent: str
    marks: str
    unit: str | None

    def value(self, mark: str) -> float:
        whole, _, fraction = self.digits.partition(mark)
        return float(f"{self.sign}{re.sub('[^0-9]', '', whole)}.{fraction}{self.exponent}")

    @property
    def is_ambiguous(self) -> bool:
        """True for the likes of 1.234 and 1,234."""
        return len(self.marks) == 2 and ("." in self.digits or "," in self.digits)


@dataclass(frozen=True)
class Notation:
    """What the numbers around a cell show about how it is written."""

    mark: str | None = None  # the decimal mark
    grouped: bool = False  # thousands are known to be set off with the other mark

    @classmethod
    def shown_by(cls, numerals: Iterable[Numeral | None]) -> Notation:
        plain = [n for n in numerals if n and len(n.marks) == 1]
        if not plain:
            return cls()
        mark = Counter(n.marks for n in plain).most_common(1)[0][0]
        other = "," if mark == "." else "."
        return cls(mark, any(n.marks == mark and other in n.digits for n in plain))


@lru_cache(maxsize=8_192)  # finding a table's layout reads its first cells several times
def read_numeral(text: str) -> Numeral | None:
    """The parts of a written number, or None if `text` is none."""
    if len(text) > 80:
        return None
    if not text.isascii():
        # Compatibility folding turns full-width digits into plain ones, but also 10² into 102.
        if re.search(r"\d[²³¹⁰-⁹¼-¾]", text):
            return None
        text = unicodedata.normalize("NFKC", tidy(text)).translate(_LOOKALIKES)
    match = _NUMBER.fullmatch(text.strip(" \t\r\n\0\x1a").removeprefix("'"))
    if not match or (match["sign"] and match["late_sign"]):
        return None
    digits, unit = match["digits"], match["unit"]
    marks = "".join(mark for mark, form in _FORMS.items() if form.fullmatch(digits))
    if match["exponent"] and len(marks) == 2:
        marks = "," if "," in digits else "." if "." in digits else marks
    if not marks or (unit and not find_unit(unit)):
        return None
    sign = match["sign"] or match["late_sign"]
    return Numeral(sign, digits, match["exponent"] or "", marks, unit)


def value_of(numeral: Numeral, notation: Notation, unit: str | None) -> float:
    """The numeral's value in `unit`. One that could mean two numbers is refused."""
    mark = numeral.marks[0]
    if numeral.is_ambiguous:
        if notation.mark is None or not (notation.grouped or notation.mark in numeral.digits):
            small, large = sorted(abs(numeral.value(each)) for each in ".,")
            raise InputError(
                f"'{numeral.digits}' may mean {small:.4f} or {large:.0f}: its "
                f"{'point' if '.' in numeral.digits else 'comma'} may set off decimals or "
                "thousands. Write it as one of these, and use one decimal mark throughout."
            )
        mark = notation.mark
    value = numeral.value(mark)
    if numeral.unit and not unit:
        raise InputError(f"No unit is expected here. Write the number without {numeral.unit}.")
    if numeral.unit and unit:
        value = convert(value, numeral.unit, unit)
    if not math.isfinite(value):
        raise InputError("The number is too large. Correct it.")
    return value


def with_decimal_point(text: str, notation: Notation) -> str:
    """A number as `parse_number` reads it rightly. Other text, such as 007 or 1.10, stays."""
    numeral = read_numeral(text)
    if numeral and ("," in numeral.digits or (numeral.is_ambiguous and notation.mark != ".")):
        return f"{value_of(numeral, notation, numeral.unit):.15g} {numeral.unit or ''}".strip()
    return text


def parse_number(text: str | float, unit: str | None = None) -> float:
    """One typed number in `unit`: `0,35`, `-1.5e3`, `1 200` or, converted, `12 mm`."""
    numeral = read_numeral(str(text))
    if numeral is None:
        raise InputError(not_a_number(str(text)))
    return value_of(numeral, Notation("."), unit)


def not_a_number(text: str) -> str:
    if not tidy(text):
        return "The value is empty. Enter a number."
    return f"{quoted(text)} is not a number. Write one such as -12.5."
