"""A plant's blades and cylinders, as text fields."""

from collections.abc import Mapping
from typing import Any

from shaftwright.errors import InputError
from shaftwright.files.numbers import parse_number
from shaftwright.signals.sea_trial.excitation import Excitation

_FIELDS = {
    "Propeller blades": "blades",
    "Cylinders": "cylinders",
    "Strokes": "strokes",
    "Gear ratio": "gear_ratio",
}


def excitation_texts(excitation: Excitation) -> dict[str, str]:
    """By label."""
    numbers = {label: getattr(excitation, name) for label, name in _FIELDS.items()}
    return {label: "" if number is None else f"{number:.10g}" for label, number in numbers.items()}


def typed_excitation(texts: Mapping[str, str]) -> Excitation:
    given: dict[str, Any] = {name: typed_number(at, texts[at]) for at, name in _FIELDS.items()}
    return Excitation(**{name: number for name, number in given.items() if number is not None})


def typed_number(label: str, text: str, unit: str | None = None) -> float | None:
    """None for an empty field. A whole number is an int, as counts are stored."""
    try:
        number = parse_number(text, unit) if text.strip() else None
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    return int(number) if number and number.is_integer() else number
