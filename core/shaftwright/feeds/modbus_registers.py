"""Where a tag lies among the Modbus registers, and how they become its number."""

import math
import struct
from dataclasses import dataclass

FIRST_DIGIT = {"holding": 4, "input": 3}


@dataclass(frozen=True, eq=False)
class Point:
    """A tag's place in the controller, with every default filled in."""

    name: str
    device_id: int
    table: str
    address: int
    bit: int | None
    code: str  # of `struct`
    swap_words: bool
    swap_bytes: bool
    invalid: tuple[float, ...]

    @property
    def end(self) -> int:
        return self.address + struct.calcsize(f">{self.code}") // 2

    @property
    def place(self) -> str:
        """In both notations, so that a slip between them shows."""
        digits = 4 if self.address < 9_999 else 5
        register = f"{FIRST_DIGIT[self.table]}{self.address + 1:0{digits}}"
        return f"register {register} ({self.table} address {self.address}, device {self.device_id})"

    def decode(self, words: list[int]) -> float | str:
        """The reading, or a sentence that says why there is none."""
        ordered = words[::-1] if self.swap_words else words
        raw = struct.pack(f"{'<' if self.swap_bytes else '>'}{len(words)}H", *ordered)
        (value,) = struct.unpack(f">{self.code}", raw)
        if value in self.invalid:
            return f"The controller gives {value:.10g}, its code for no reading."
        if not math.isfinite(value):
            return f"The controller gives {value}, which is not a reading."
        return float(value if self.bit is None else value >> self.bit & 1)
