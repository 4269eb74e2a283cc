"""The one error that users are meant to see."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound="BaseModel")

_FAULTS_SHOWN = 5


class InputError(ValueError):
    """Bad input. The message names the file, the place, the cause and the cure.

    Parameters
    ----------
    message
        Plain text that serves on a page, on the command line and in Python alike.
    option
        The command-line option that cures it, such as "--rate". Only commands show it.

    Examples
    --------
    >>> try:
    ...     sw.read_table("absent.csv")
    ... except sw.InputError as error:
    ...     print(str(error).startswith("absent.csv"))
    True
    """

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option

    @property
    def with_option(self) -> str:
        """The message for the command line. An error raised from another keeps its option."""
        error: BaseException | None = self
        while isinstance(error, InputError):
            if error.option:
                return f"{self} The option is {error.option}."
            error = error.__cause__
        return str(self)


def validated(model: type[Model], data: object, source: str) -> Model:
    """Build `model` from `data`, or raise an `InputError` that names `source` and each place."""
    from pydantic import ValidationError

    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults = error.errors()
        # A misspelt key also leaves a key missing, and the misspelling is the cause.
        faults.sort(key=lambda fault: fault["type"] != "extra_forbidden")
        described = [_describe(fault, model) for fault in faults[:_FAULTS_SHOWN]]
        raise InputError(f"{source}: {' '.join(described)}") from None


def _describe(fault: ErrorDetails, model: type[BaseModel]) -> str:
    place = " ".join(str(key + 1) if isinstance(key, int) else key for key in fault["loc"])
    if fault["type"] == "extra_forbidden":
        cause = f"unknown key. {_spelling_hint(str(fault['loc'][-1]), model)}"
    elif fault["type"] == "missing":
        cause = "missing. Add it."
    else:
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
    return f"{place}: {cause}" if place else cause


def _spelling_hint(key: str, model: type[BaseModel]) -> str:
    from difflib import get_close_matches

    schema = model.model_json_schema()
    parts = [schema, *schema.get("$defs", {}).values()]
    known = {name for part in parts for name in part.get("properties", {})} - {key}
    close = get_close_matches(key, known, n=1)
    return f"Did you mean '{close[0]}'?" if close else "Remove it or correct its spelling."
