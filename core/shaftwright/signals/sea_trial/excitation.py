"""The orders at which a propulsion plant shakes: its shaft, its blades and its engine's firing."""

import math
from dataclasses import dataclass

from shaftwright.errors import InputError


@dataclass(frozen=True)
class Excitation:
    """An order is a multiple of the speed of the shaft whose speed is given or measured."""

    blades: int | None = None
    cylinders: int | None = None
    strokes: int = 2
    gear_ratio: float = 1.0
    """The engine's speed over the shaft's."""

    def __post_init__(self) -> None:
        for name, count in (("blades", self.blades), ("cylinders", self.cylinders)):
            if count is not None and not (2 <= count <= 24 and count % 1 == 0):
                raise InputError(f"There cannot be {count:g} {name}. Give 2 to 24.", f"--{name}")
        if self.strokes not in (2, 4):
            raise InputError("An engine has 2 or 4 strokes.", option="--strokes")
        if not 0.01 <= self.gear_ratio <= 100:
            raise InputError(
                f"The gear ratio cannot be {self.gear_ratio:g}. Give the engine's speed over the "
                "shaft's.",
                option="--gear-ratio",
            )

    @property
    def orders(self) -> dict[float, str]:
        """The first two harmonics of each source, in rising order, with their names."""
        firing = self.cylinders and self.cylinders * self.gear_ratio * 2 / self.strokes
        names: dict[float, list[str]] = {}
        for source, order in {"Shaft": 1, "Blade": self.blades, "Firing": firing}.items():
            if order:
                names.setdefault(round(float(order), 4), []).append(source)
                names.setdefault(round(2.0 * order, 4), []).append(f"2 × {source.lower()}")
        return {order: ", ".join(names[order]) for order in sorted(names)}

    def marks(self, rpm: float) -> dict[float, str]:
        """Labels for a spectrum, by frequency in Hz."""
        return {order * rpm / 60: mark_of(order, name) for order, name in self.orders.items()}

    def name_of(self, order: float) -> str:
        named = (name for at, name in self.orders.items() if math.isclose(at, order, rel_tol=2e-3))
        return next(named, "")

    def label_of(self, order: float) -> str:
        """Such as "Order 4 (blade)"."""
        name = self.name_of(order)
        return f"Order {order:g} ({name.lower()})" if name else f"Order {order:g}"


def mark_of(order: float, name: str) -> str:
    return f"{order:g}: {name.lower()}"
