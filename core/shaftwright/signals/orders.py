"""The defect orders of a rolling bearing."""

import math
import re
from dataclasses import asdict, dataclass
from typing import Self

from shaftwright.errors import InputError
from shaftwright.files.numbers import parse_number
from shaftwright.files.text import name_key, quoted

_HIGHEST_ORDER = 200  # above any bearing's, so a larger number is a frequency in Hz


@dataclass(frozen=True)
class DefectOrders:
    """A rolling bearing's defect frequencies, as multiples of the shaft speed.

    Parameters
    ----------
    bpfo, bpfi
        The ball pass frequencies of the outer and the inner race.
    bsf
        The ball spin frequency. A damaged rolling element strikes at twice this.
    ftf
        The fundamental train frequency, at which the cage turns.

    Examples
    --------
    >>> round(sw.DefectOrders.from_geometry(9, 7.94, 39.04).bpfo, 3)
    3.585
    """

    bpfo: float
    bpfi: float
    bsf: float
    ftf: float

    def __post_init__(self) -> None:
        for name, order in asdict(self).items():
            if not 0 < order < (1 if name == "ftf" else _HIGHEST_ORDER):
                raise InputError(
                    f"{name.upper()} cannot be {order:g}. Give multiples of the shaft speed, not "
                    f"hertz: FTF between 0 and 1, and the others between 0 and {_HIGHEST_ORDER}."
                )
        # Whichever race turns, an element passes the inner race more often than the outer.
        if not 1 < self.bpfo <= self.bpfi:
            raise InputError(
                f"BPFO is {self.bpfo:g} and BPFI is {self.bpfi:g}, but BPFO lies between 1 and "
                "BPFI in every bearing. Check whether two orders are swapped."
            )

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `bpfo=3.58,bpfi=5.42,bsf=2.36,ftf=0.398`."""
        return cls(**_named_numbers(text, dict.fromkeys(("bpfo", "bpfi", "bsf", "ftf"))))

    @classmethod
    def parse_geometry(cls, text: str) -> Self:
        """From `elements=9,element=7.94,pitch=39.04,angle=0`, in mm and degrees."""
        units = {"elements": None, "element": "mm", "pitch": "mm", "angle": "°"}
        said = _named_numbers(text, units, angle=0.0)
        return cls.from_geometry(*(said[name] for name in units))

    @classmethod
    def from_geometry(
        cls,
        elements: float,
        element_diameter_mm: float,
        pitch_diameter_mm: float,
        contact_angle_deg: float = 0.0,
    ) -> Self:
        """The kinematic orders of one row, for a turning inner race and a fixed outer race."""
        if not (3 <= elements <= _HIGHEST_ORDER and elements % 1 == 0):
            raise InputError(f"A row cannot have {elements:g} rolling elements. Count them again.")
        if not 0 < element_diameter_mm <= 1.02 * pitch_diameter_mm * math.sin(math.pi / elements):
            raise InputError(
                f"{elements:g} elements of {element_diameter_mm:g} mm do not fit on a pitch circle "
                f"of {pitch_diameter_mm:g} mm. Check both diameters, and count one row only."
            )
        if not 0 <= contact_angle_deg <= 90:
            raise InputError(f"The contact angle is {contact_angle_deg:g}°. Give 0° to 90°.")
        diameters = element_diameter_mm / pitch_diameter_mm
        ratio = diameters * math.cos(math.radians(contact_angle_deg))
        return cls(
            bpfo=elements * (1 - ratio) / 2,
            bpfi=elements * (1 + ratio) / 2,
            bsf=(1 - ratio**2) / (2 * diameters),
            ftf=(1 - ratio) / 2,
        )


def bearing_number(text: str, unit: str | None) -> float:
    """No order or count runs into thousands, so the comma of a catalogue's 3,585 is decimal."""
    return parse_number(text if unit else text.replace(",", "."), unit)


def _named_numbers(text: str, units: dict[str, str | None], **defaults: float) -> dict[str, float]:
    """The numbers of `name=number,name=number`, which may have decimal commas."""
    form = ",".join(f"{name}=…" for name in units)
    before, *parts = re.split(r"(?:^|[,;\s])\s*([A-Za-z]+)\s*[=:]", text[:500])
    names = [name_key(name) for name in parts[::2]]
    if before.strip() or len(set(names)) < len(names) or set(names) - set(units):
        raise InputError(f"{quoted(text)} is not understood. Write {form}, each name once.")
    if missing := [name for name in units if name not in (*names, *defaults)]:
        raise InputError(f"{quoted(text)} lacks {' and '.join(missing)}. Write {form}.")
    typed = zip(names, parts[1::2], strict=True)
    return defaults | {name: bearing_number(part.strip(",; "), units[name]) for name, part in typed}
