"""A mass-elastic system: a tree of inertias and springs, each at its own speed, in SI units."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from shaftwright.errors import InputError
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.dynamics import elements
from shaftwright.mechanics.line.torsion import TorsionMass
from shaftwright.vibration.torsion.m68 import RuleShaft

_CYLINDER = re.compile(r"(?:(.*?)[\s,:-]+)?(?:cyl|cylinder|crank|throw)\W*(?:no\W*)?(\d{1,2})\b.*")
_PROPELLER = re.compile(r"(?:[cf]p\W*)?prop(?:eller)?\b(?!.*(?:shaft|flange|coupling|hub)).*")


@dataclass(frozen=True)
class Inertia:
    """`ratio` is its speed over the system's. `damping` acts to the ground, in N m s/rad."""

    name: str
    kg_m2: float
    ratio: float = 1.0
    damping: float | None = None
    row: TorsionMass | None = None
    """None for a place on the line."""

    @property
    def cylinders(self) -> list[tuple[str, int]]:
        """The engine's name and the number of each cylinder that drives this crank."""
        named = _CYLINDER.fullmatch(name_key(self.name))
        engine = (self.row and self.row.engine) or (named and named[1]) or ""
        numbers = (self.row and self.row.cylinders) or ([int(named[2])] if named else [])
        return [(engine, number) for number in numbers]


@dataclass(frozen=True)
class TorsionSpring:
    """Between two inertias, at the speed of the first. An infinite stiffness is rigid."""

    name: str
    ends: tuple[int, int]
    stiffness: float
    kg_m2: float = 0.0
    row: TorsionMass | None = None
    shaft: RuleShaft | None = None

    @property
    def damping(self) -> float:
        return (self.row and self.row.relative_damping_Nms_rad) or 0.0


@dataclass(frozen=True, eq=False)
class MassElastic:
    """Its matrices are referred to the system's speed, and rigidly joined inertias share a row."""

    inertias: tuple[Inertia, ...]
    springs: tuple[TorsionSpring, ...]
    propeller: int | None
    damping_percent: float
    origin: str
    """A sentence on where the figures are from."""
    doubts: tuple[str, ...] = ()
    """Sentences on what may make the frequencies wrong."""

    @cached_property
    def ratios(self) -> Array:
        return np.array([inertia.ratio for inertia in self.inertias])

    @cached_property
    def ends(self) -> NDArray[np.intp]:
        return np.array([spring.ends for spring in self.springs], int).reshape(-1, 2)

    @cached_property
    def stiffnesses(self) -> Array:
        return np.array([spring.stiffness for spring in self.springs])

    @cached_property
    def loss_factors(self) -> Array:
        """A spring with no damping of its own gives each mode `damping_percent` of critical."""
        stated = [(at.row and at.row.loss_factor, at.damping) for at in self.springs]
        usual = 2 * self.damping_percent / 100
        return np.array([usual * (not viscous) if own is None else own for own, viscous in stated])

    @cached_property
    def dofs(self) -> NDArray[np.intp]:
        return self._groups(np.isinf(self.stiffnesses))

    @property
    def rigid_modes(self) -> int:
        """The ring of a viscous damper adds one."""
        return int(self._groups(self.stiffnesses > 0).max()) + 1

    @cached_property
    def grounded(self) -> Array:
        """Each inertia's own damping to the ground, referred."""
        return np.array([inertia.damping or 0.0 for inertia in self.inertias]) * self.ratios**2

    @cached_property
    def lumped(self) -> Array:
        """The referred inertias, each with half of the shafts that meet it."""
        own = np.array([inertia.kg_m2 for inertia in self.inertias])
        np.add.at(own, self.ends, np.array([[spring.kg_m2 / 2] for spring in self.springs]))
        return own * self.ratios**2

    @cached_property
    def matrices(self) -> elements.System:
        soft = np.isfinite(self.stiffnesses)
        springs = [spring for spring, kept in zip(self.springs, soft, strict=True) if kept]
        referred = self.ratios[self.ends[soft, 0]] ** 2
        return elements.assemble(
            int(self.dofs.max()) + 1,
            elements.discs(self.dofs, [at.kg_m2 * at.ratio**2 for at in self.inertias]),
            elements.springs(self.dofs, damping=self.grounded),
            elements.rods(
                self.dofs[self.ends[soft]],
                referred * self.stiffnesses[soft] * (1 + 1j * self.loss_factors[soft]),
                referred * [spring.kg_m2 for spring in springs],
                referred * [spring.damping for spring in springs],
            ),
        )

    @cached_property
    def first_sides(self) -> NDArray[np.bool_]:
        """[spring, inertia]: what stays with a spring's first end if the spring is cut."""
        order, parents = breadth_first_order(self._graph(slice(None)), 0, directed=False)
        below = np.eye(len(order), dtype=bool)
        for inertia in order[:0:-1]:
            below[parents[inertia]] |= below[inertia]
        first, second = self.ends.T
        return np.where((parents[first] == second)[:, None], below[first], ~below[second])

    @cached_property
    def power_shares(self) -> Array:
        """The share of the propeller's power in each spring. NaN where it is not known."""
        given = np.array([(at.row and at.row.power_percent) or 0.0 for at in self.inertias]) / 100
        cylinders = np.array([len(inertia.cylinders) for inertia in self.inertias])
        if self.propeller is None or not (cylinders.any() or (given > 0).any()):
            branched = np.bincount(self.ends.ravel()).max() > 2
            return np.full(len(self.springs), np.nan if branched or cylinders.any() else 1.0)
        given[self.propeller] = -1.0
        given -= given.sum() * cylinders / max(cylinders.sum(), 1)
        return np.abs(self.first_sides @ given).round(9)

    def is_mesh(self, spring: TorsionSpring) -> bool:
        first, second = self.ratios[list(spring.ends)]
        return not math.isclose(first, second, rel_tol=1e-6)

    def _graph(self, springs: NDArray[np.bool_] | slice) -> sparse.csr_array:
        first, second = self.ends[springs].T
        size = len(self.inertias)
        return sparse.csr_array((np.ones(len(first)), (first, second)), shape=(size, size))

    def _groups(self, springs: NDArray[np.bool_]) -> NDArray[np.intp]:
        return connected_components(self._graph(springs), directed=False)[1]


def propeller_row(rows: Sequence[TorsionMass]) -> int | None:
    named = [at for at, row in enumerate(rows) if _PROPELLER.fullmatch(name_key(row.name))]
    if len(named) > 1:
        raise InputError(
            f"{listed([rows[at].name for at in named])} are each named as the propeller. "
            "Rename all but one."
        )
    return named[0] if named else None


def row_named(rows: Sequence[TorsionMass], name: str) -> int:
    found = [at for at, row in enumerate(rows) if name_key(row.name) == name_key(name)]
    if len(found) != 1:
        raise InputError(
            f"{'Several masses are' if found else 'No mass is'} named {quoted(name)}. "
            f"The table has {listed([row.name for row in rows])}."
        )
    return found[0]


def stiffness_of(row: TorsionMass) -> float | None:
    """None if the row has no spring. A viscous damper's has no stiffness."""
    if row.flexibility_rad_Nm is not None:
        return 1 / row.flexibility_rad_Nm if row.flexibility_rad_Nm else math.inf
    if row.stiffness_MNm_rad:
        return 1e6 * row.stiffness_MNm_rad
    return 0.0 if row.relative_damping_Nms_rad else None


def spring_of(
    row: TorsionMass, ends: tuple[int, int], to: Inertia, at_propeller: bool
) -> TorsionSpring:
    name, shaft = f"{row.name} to {to.name}", None
    if row.diameter_mm and (row.feature or row.tensile_MPa):
        feature = row.feature or ("propeller end" if at_propeller else "plain")
        shaft = RuleShaft(name, row.diameter_mm, row.inner_diameter_mm, feature, row.tensile_MPa)
    stiffness = stiffness_of(row)
    return TorsionSpring(
        name, ends, math.inf if stiffness is None else stiffness, row=row, shaft=shaft
    )


def table_system(
    rows: Sequence[TorsionMass], reference: int | None
) -> tuple[list[Inertia], list[TorsionSpring]]:
    """The rows as one tree. Speeds are referred to that of the row `reference`, if there is one."""
    unrated = [row.name for row in rows if row.speed_ratio is None]
    if 0 < len(unrated) < len(rows):
        raise InputError(f"The speed ratio is missing for {listed(unrated)}. Give every row one.")
    ratios = np.array([row.speed_ratio or 1.0 for row in rows])
    if reference is not None:
        ratios /= ratios[reference]
        if ratios.min() < ratios.max() == 1:
            raise InputError(
                f"By the speed ratios, nothing turns faster than {quoted(rows[reference].name)}, "
                "which turns with the propeller. Give each row's own speed over a common one, "
                "and not the other way round."
            )
    inertias = [
        Inertia(row.name, row.inertia_kg_m2, float(ratio), row.damping_Nms_rad, row)
        for row, ratio in zip(rows, ratios, strict=True)
    ]
    springs, group, propeller = [], np.arange(len(rows)), propeller_row(rows)
    for at, row in enumerate(rows):
        to = row_named(rows, row.next) if row.next else at + 1
        if stiffness_of(row) is None and row.next:
            raise InputError(
                f"{quoted(row.name)} leads to {quoted(row.next)} but has no stiffness. Add it, or "
                "a flexibility of 0 for a rigid joint."
            )
        if stiffness_of(row) is None or to == len(rows):
            continue
        if group[at] == group[to]:
            raise InputError(
                f"{quoted(row.name)} leads to {quoted(rows[to].name)}, which closes a loop of "
                "gears or shafts. Join each mass to the rest by one path only."
            )
        group[group == group[at]] = group[to]
        springs.append(spring_of(row, (at, to), inertias[to], propeller in (at, to)))
    main = Counter(group.tolist()).most_common(1)[0][0]
    if loose := [row.name for row, own in zip(rows, group, strict=True) if own != main]:
        raise InputError(
            f"Not connected to the other masses: {listed(loose)}. Add the stiffness that is "
            "missing, or a flexibility of 0 for a rigid joint. A branch needs its 'next' mass."
        )
    return inertias, springs
