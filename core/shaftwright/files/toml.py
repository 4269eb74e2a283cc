"""Reading TOML, with a cure for each usual slip."""

import re
import tomllib
from typing import Any

from shaftwright.errors import InputError
from shaftwright.files.text import quoted

_CURES = (
    (r"[“”„‘’]", 'Use plain quotes ("), not typographic ones.'),
    (r"=\s*[-+]?[\d.]+,\d", "Write numbers with a decimal point and no thousands separator."),
    (r"=\s*[−–]", "Use a plain hyphen as the minus sign."),
    (r"=\s*[-+]?[\d.]+\s*[^\W\deE_]", "Write the number alone: its unit is part of the key."),
    (r"=\s*[-+]?\.\d", "Write a zero before the decimal point."),
    (r"=\s*(?!true|false)[^\W\d]", "Put text in quotes."),
    (r"[\u00a0\u202f]", "Replace its no-break spaces with plain ones."),
)


def parse_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{name}: brackets are nested too deeply. Remove them.") from None
    except ValueError as error:
        raise InputError(f"{name}: not valid TOML. {error}. {_cure(text, str(error))}") from None


def _cure(text: str, complaint: str) -> str:
    place = re.search(r"at line (\d+)", complaint)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    cures = (cure for pattern, cure in _CURES if re.search(pattern, line[:200]))
    return f"The line reads {quoted(line)}. {next(cures, 'Write it as key = value, once.')}"
