"""A controller over Modbus TCP: its keys in the feed file."""

import re
import struct
from itertools import combinations
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from shaftwright.errors import InputError
from shaftwright.feeds.modbus_registers import FIRST_DIGIT, Point
from shaftwright.feeds.tags import MAX_TAGS, Controller, ControllerSource, FeedSection, Tag
from shaftwright.files.text import quoted

# Each type's `struct` code, and its other spellings.
_TYPES = {
    "int16": ("h", "int s16 i16"),
    "uint16": ("H", "uint word u16"),
    "int32": ("i", "dint s32 i32"),
    "uint32": ("I", "udint dword u32"),
    "int64": ("q", "lint s64 i64"),
    "uint64": ("Q", "ulint lword u64"),
    "float32": ("f", "real float f32"),
    "float64": ("d", "lreal double f64"),
    "bit": ("H", "bool"),
}


def _one_of(choices: dict[str, str]) -> BeforeValidator:
    def choose(value: object) -> str:
        spelling = re.sub(r"[\s-]+", "_", str(value).strip().lower())
        for choice, others in choices.items():
            if spelling in (choice, *others.split()):
                return choice
        raise ValueError(f"{quoted(value)} is not known. Use one of {', '.join(choices)}")

    return BeforeValidator(lambda value: None if value is None else choose(value))


def _number(value: object) -> object:
    """Tag lists write addresses and codes in hexadecimal too."""
    if isinstance(value, bool):
        raise ValueError("this must be a number")
    if isinstance(value, str) and re.fullmatch(r"0x[0-9a-f]+", value.strip().lower()):
        return int(value, 16)
    return value


def _numbers(value: object) -> object:
    if isinstance(value, str):
        value = value.replace(", ", " ").replace(";", " ").split()
    numbers = []
    for part in map(_number, value if isinstance(value, list | tuple) else [value]):
        text = str(part).replace("−", "-")
        if not re.fullmatch(r"[-+]?[0-9]{1,20}(\.[0-9]*)?([eE][-+]?[0-9]{1,3})?", text):
            raise ValueError(f"{quoted(part)} is not a number. Write such as 32767; -32768")
        # A float would round a 64-bit code.
        numbers.append(int(text) if text.lstrip("-+").isdigit() else float(text))
    return numbers


Whole = Annotated[int, BeforeValidator(_number)]
Order = Annotated[str | None, _one_of({"high_first": "big", "low_first": "little"})]


class Layout(FeedSection):
    """The keys that the source gives for all tags, and that a tag can override."""

    type: Annotated[str | None, _one_of({name: row[1] for name, row in _TYPES.items()})] = None
    table: Annotated[str | None, _one_of(dict.fromkeys(FIRST_DIGIT, ""))] = None
    word_order: Order = None
    byte_order: Order = None
    device_id: Whole | None = Field(None, ge=0, le=255)


class ModbusTag(Tag, Layout):
    model_config = ConfigDict(serialize_by_alias=True)

    # Every pydantic model already has an attribute called `register`.
    reference: Whole | None = Field(None, alias="register")
    address: Whole | None = Field(None, ge=0)
    bit: Whole | None = Field(None, ge=0, le=15)
    invalid: Annotated[tuple[int | float, ...], BeforeValidator(_numbers)] = ()


class ModbusSource(ControllerSource, Layout):
    modbus: str
    read_gaps: bool = True
    tag: tuple[ModbusTag, ...] = Field(max_length=MAX_TAGS)

    @field_validator("modbus")
    @classmethod
    def _complete(cls, text: str) -> str:
        text = text.strip()
        if text.count(":") > 1 and "[" not in text:
            text = f"[{text}]"
        try:
            url = urlsplit(f"//{text}")
            host, port = url.hostname or "", url.port
            host.encode("idna")
            if port != 0 and re.fullmatch(r"([\w.-]+|\[[\w:.%]+\])(:\d+)?", text):
                return text if port else f"{text}:502"
        except ValueError:
            pass
        raise ValueError('give a host and port, such as "10.0.0.5:502" or "[fd00::5]:502"')

    @model_validator(mode="after")
    def _check_places(self) -> Self:
        if not self.tag:
            raise ValueError("there are no tags. Add a [[source.tag]] for each reading")
        for one, other in combinations(self.points(), 2):
            bits = {one.bit, other.bit}
            if (
                (one.device_id, one.table) == (other.device_id, other.table)
                and one.address < other.end
                and other.address < one.end
                and (None in bits or len(bits) == 1)
            ):
                later = max(one, other, key=lambda point: point.address)
                raise ValueError(
                    f"the tags {quoted(one.name)} and {quoted(other.name)} overlap at "
                    f"{later.place}. Correct the register or the type of one: a 32-bit type "
                    "takes two registers, and a 64-bit type four"
                )
        return self

    def points(self) -> list[Point]:
        """In the order of the tags."""
        points = []
        for tag in self.tag:
            try:
                points.append(self._point(tag))
            except ValueError as error:
                raise ValueError(f"tag {quoted(tag.name)}: {error}") from None
        return points

    def _point(self, tag: ModbusTag) -> Point:
        table, address = _locate(tag, tag.table or self.table)
        kind = tag.type or (self.type if tag.bit is None else "bit")
        if kind is None:
            raise ValueError(f"type is missing. Add one of {', '.join(_TYPES)}")
        code = _TYPES[kind][0]
        wide = code not in "hH"
        if kind == "bit" and tag.bit is None:
            raise ValueError("bit is missing. Add it: 0 is the register's lowest, 15 its highest")
        if wide and tag.bit is not None:
            raise ValueError(f"a bit is read from one register, not from a {kind}. Remove type")
        word_order = tag.word_order or self.word_order
        if wide and word_order is None:
            raise ValueError(
                f"the type {kind} takes several registers, and makers differ on their order. Add "
                'word_order = "high_first" (ABCD) or "low_first" (CDAB) to [source] or to the tag'
            )
        point = Point(
            tag.name,
            next(number for number in (tag.device_id, self.device_id, 1) if number is not None),
            table,
            address,
            tag.bit,
            code,
            swap_words=word_order == "low_first",
            swap_bytes=(tag.byte_order or self.byte_order) == "low_first",
            invalid=tuple(_as_held(number, kind) for number in tag.invalid),
        )
        if point.end > 65_536:
            raise ValueError(f"the type {kind} runs past the last register there. Correct it")
        return point

    @property
    def description(self) -> str:
        return f"Modbus TCP at {self.modbus}"

    def controller(self, folder: Path) -> Controller:
        try:
            from shaftwright.feeds.modbus_client import ModbusController
        except ImportError:
            raise InputError(
                'Modbus TCP needs pymodbus. Install it with: pip install ".[live]"'
            ) from None
        return ModbusController(self.points(), self.modbus, self.timeout_s, self.read_gaps)


def _locate(tag: ModbusTag, table: str | None) -> tuple[str, int]:
    """The table, and the address from 0. Each key has one notation, so nothing is guessed."""
    if tag.reference is not None and tag.address is None:
        for name, digit in FIRST_DIGIT.items():
            for first, count in ((digit * 10_000 + 1, 9_999), (digit * 100_000 + 1, 65_536)):
                if first <= tag.reference < first + count:
                    if tag.table not in (None, name):
                        raise ValueError(
                            f"register {tag.reference} is in the {name} table, not the "
                            f"{tag.table} table. Correct one of them"
                        )
                    return name, tag.reference - first
        raise ValueError(
            f"register {tag.reference} is not numbered from 40001 or 400001 (holding), or from "
            "30001 or 300001 (input). If the tag list counts from 0, use address and table "
            "instead. If it counts from 1, add 400000 for holding or 300000 for input"
        )
    if tag.address is None or tag.reference is not None:
        raise ValueError("give either register, such as 40001, or address, which counts from 0")
    if tag.address > 65_535:
        raise ValueError("an address ends at 65535. For a number such as 400001, use register")
    if 30_001 <= tag.address <= 49_999:
        raise ValueError(
            f"address {tag.address} looks like a register number. If it is one, write register = "
            f"{tag.address}. If it does count from 0, write register = "
            f"{400_001 + tag.address} for holding or {300_001 + tag.address} for input"
        )
    if table is None:
        raise ValueError('an address needs table = "holding" or "input". Add it')
    return table, tag.address


def _as_held(number: float, kind: str) -> float:
    """An invalid code as its type reads it: 0x8000 is −32768 in an int16, and floats round."""
    code = f">{_TYPES[kind][0]}"
    try:
        if kind.startswith("float"):
            return float(struct.unpack(code, struct.pack(code, number))[0])
        if number == int(number):
            raw = int(number).to_bytes(struct.calcsize(code), signed=number < 0)
            return int(struct.unpack(code, raw)[0])
    except (OverflowError, struct.error):
        pass
    raise ValueError(
        f"the type {kind} cannot hold the invalid code {quoted(number)}. Give the controller's "
        "own number, before any scale"
    )
