"""The jacking bolts, which stay in the plane through the three attitude points."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from shaftwright.alignment.advice.design import HEIGHTS, FrozenModel, MeasurementHistory, Positive
from shaftwright.alignment.advice.moves import TRAVEL_MM, MoveConstraints
from shaftwright.alignment.advice.queries import Query
from shaftwright.errors import InputError, validated
from shaftwright.files.tables import Table
from shaftwright.files.text import name_key, quoted
from shaftwright.results import ResultTable

if TYPE_CHECKING:
    from shaftwright.mechanics.line.engine import Engine

MAX_BOLTS = 200
USUAL_PITCH_MM = 3.0
_OUT_OF_PLANE_MM = 0.03
_FURTHEST = 4  # times the distance between the points
_OPTIONAL = {"pitch_mm": "Pitch", "up_mm": "Travel up", "down_mm": "Travel down"}
_HEADERS = ["Name", *(f"{name} [mm]" for name in ("x", "y", *_OPTIONAL.values()))]

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Travel = Annotated[float, Field(ge=0, le=100)]


class JackingBolt(FrozenModel):
    """x is forward and y to port. Travel counts from the first measurement."""

    name: str = Field(min_length=1, max_length=100)
    x_mm: Coordinate
    y_mm: Coordinate
    pitch_mm: Positive = USUAL_PITCH_MM
    up_mm: Travel = TRAVEL_MM
    down_mm: Travel = TRAVEL_MM


class BoltLayout(FrozenModel):
    points_mm: tuple[tuple[Coordinate, Coordinate], ...] = Field(min_length=3, max_length=3)
    """x and y of h1, h2 and h3."""
    bolts: tuple[JackingBolt, ...] = Field(max_length=MAX_BOLTS)

    @model_validator(mode="after")
    def _spans_a_plane(self) -> Self:
        places = [(bolt.x_mm, bolt.y_mm) for bolt in self.bolts]
        if not _spread_out(np.array(self.points_mm)):
            raise ValueError("h1, h2 and h3 lie on one line. Correct their coordinates.")
        if self.points_mm[0][1] <= self.points_mm[1][1]:
            raise ValueError("h1 is the port point, so its y must be above h2's. Port is positive.")
        if self.points_mm[2][0] <= max(self.points_mm[0][0], self.points_mm[1][0]):
            raise ValueError("h3 is at the free end, so its x must be the largest. x is forward.")
        if len(places) < 3 or not _spread_out(np.array(places)):
            raise ValueError("an engine needs three bolts that are not on one line. Add them.")
        if len({name_key(name) for name in self.names}) < len(places):
            raise ValueError("two bolts have the same name. Rename one.")
        return self

    @model_validator(mode="after")
    def _bolts_lie_as_named(self) -> Self:
        """A bolt on the wrong side would be advised the opposite roll."""
        for name, (port, starboard, free) in zip(self.names, self.weights, strict=True):
            words = set(re.findall(r"[a-z]+", name.lower()))
            says_port, says_starboard = "port" in words, bool(words & {"starboard", "stbd"})
            if max(abs(port), abs(starboard), abs(free)) > _FURTHEST:
                raise ValueError(
                    f"{quoted(name)} lies far outside h1, h2 and h3. "
                    "Give the points and the bolts in one unit, from one origin."
                )
            if says_port != says_starboard and says_port != (port > starboard):
                raise ValueError(
                    f"{quoted(name)} lies on the other side than its name says. "
                    "Correct its y: port is positive."
                )
        if np.ptp(self.weights, axis=0).max() < 1 / _FURTHEST**2:
            raise ValueError("the bolts lie far closer together than the points. Check their unit.")
        return self

    @classmethod
    def of(cls, engine: "Engine") -> "BoltLayout":
        bolts = [JackingBolt(name=b.name, x_mm=b.x_mm, y_mm=b.y_mm) for b in engine.jacking_bolts]
        fields = {"points_mm": engine.attitude_points_mm.tolist(), "bolts": bolts}
        return validated(cls, fields, engine.name)

    @classmethod
    def from_table(cls, table: Table) -> "BoltLayout":
        """The rows named h1, h2 and h3 are the points, and all others are bolts."""
        columns = {"x_mm": table.numbers("x", "mm"), "y_mm": table.numbers("y", "mm")}
        for field, name in _OPTIONAL.items():
            if table.has(name):
                columns[field] = table.numbers(name, "mm", blanks=True)
        points, bolts = {}, []
        for row, name in enumerate(table.texts("name")):
            given = {field: each[row] for field, each in columns.items() if not np.isnan(each[row])}
            if name_key(name) in HEIGHTS and name_key(name) not in points:
                points[name_key(name)] = given["x_mm"], given["y_mm"]
            else:
                bolts.append(validated(JackingBolt, {"name": name, **given}, table.place(row)))
        for name in sorted(set(HEIGHTS) - set(points)):
            raise InputError(f"{table.name}: no row is named {name}. Add that point's x and y.")
        fields = {"points_mm": [points[name] for name in HEIGHTS], "bolts": bolts}
        return validated(cls, fields, table.name)

    def table(self) -> pd.DataFrame:
        points = [(h, *at, None, None, None) for h, at in zip(HEIGHTS, self.points_mm, strict=True)]
        bolts = [tuple(dict(bolt).values()) for bolt in self.bolts]
        return pd.DataFrame([*points, *bolts], columns=_HEADERS)

    @property
    def names(self) -> list[str]:
        return [bolt.name for bolt in self.bolts]

    @property
    def weights(self) -> np.ndarray:
        """(bolts, 3): each bolt's rise for a millimetre at h1, h2 and h3.

        The paper's equation 7 inverts a singular matrix. This is the plane through the points.
        """
        places = np.array([(bolt.x_mm, bolt.y_mm, 1) for bolt in self.bolts])
        return np.asarray(places @ np.linalg.inv(np.c_[self.points_mm, np.ones(3)]))

    def bolts_mm(self, move_mm: np.ndarray) -> np.ndarray:
        """What to set on each bolt, to the 0.01 mm that a dial shows."""
        return np.asarray(np.round(self.weights @ move_mm, 2) + 0.0)

    def heights_mm(self, bolts_mm: np.ndarray) -> np.ndarray:
        """The move of the three points that these bolt moves make."""
        move = np.linalg.lstsq(self.weights, bolts_mm)[0]
        off = np.abs(self.weights @ move - bolts_mm)
        if off.max() > _OUT_OF_PLANE_MM:
            # The best plane spreads one bolt's error over all, and over four of them evenly.
            own = (1 - np.diag(self.weights @ np.linalg.pinv(self.weights))).clip(min=1e-9)
            blame = off**2 / own
            next_worst, worst = np.argsort(blame)[-2:]
            stands_out = blame[worst] > 1.05 * blame[next_worst]
            bolt = quoted(self.names[worst]) if stands_out else "a bolt"
            raise InputError(
                f"These moves leave {bolt} {off[worst] / own[worst]:.2f} mm out of the others' "
                "plane, which would twist the bedplate. Check the figures and their signs, or "
                "level the bolts first."
            )
        return np.asarray(move)

    def travel(self, heights_mm: np.ndarray) -> MoveConstraints:
        """The moves that the bolts still allow, from these heights."""
        used = self.weights @ heights_mm
        down, up = np.transpose([(bolt.down_mm, bolt.up_mm) for bolt in self.bolts])
        return MoveConstraints(self.weights, -down - used, up - used)

    def overtravel(self, before_mm: np.ndarray, after_mm: np.ndarray) -> str | None:
        """What to ask about a move that takes a bolt beyond its travel, or further beyond it."""
        left, moves = self.travel(before_mm), self.weights @ (after_mm - before_mm)
        beyond = np.maximum(moves - left.high, left.low - moves)
        if beyond.max() <= _OUT_OF_PLANE_MM:
            return None
        bolt, total = self.bolts[beyond.argmax()], self.bolts_mm(after_mm)[beyond.argmax()]
        way, travel = ("up", bolt.up_mm) if total > 0 else ("down", bolt.down_mm)
        return (
            f"takes {quoted(bolt.name)} {abs(total):.2f} mm {way} from the start, but its travel "
            f"is {travel:g} mm. Check the move's size, sign and unit."
        )

    def queries(self, history: MeasurementHistory) -> Iterator[Query]:
        """One for each move beyond the travel, unless the row after it is confirmed."""
        for row, (before, after) in enumerate(pairwise(history.heights_mm), 1):
            if not history.confirmed[row].all() and (cause := self.overtravel(before, after)):
                message = f"The move before measurement {row + 1} {cause}"
                yield Query(row + 1, None, message, about="travel")

    def by_name(self, move_mm: np.ndarray) -> dict[str, float]:
        return dict(zip(self.names, self.bolts_mm(move_mm).tolist(), strict=True))

    def instructions(self, move_mm: np.ndarray) -> ResultTable:
        moves = self.bolts_mm(move_mm)
        turns = np.abs(moves) / [bolt.pitch_mm for bolt in self.bolts]
        columns = {
            "Bolt": self.names,
            "Direction": [("Down", "Leave", "Up")[int(np.sign(move)) + 1] for move in moves],
            "Move [mm]": np.abs(moves),
            "Turns": turns.round(3),
            "Turn [°]": np.round(360 * turns).astype(int),
        }
        return ResultTable("Bolt moves", pd.DataFrame(columns), {"Move [mm]": 2, "Turns": 2})


def empty_layout_table() -> pd.DataFrame:
    """The points and four corner bolts, for the user to give their coordinates."""
    corners = [f"{end} {side}" for end in ("Aft", "Forward") for side in ("port", "starboard")]
    rows = [(name, *[None] * 5) for name in HEIGHTS]
    bolts = [(name, None, None, USUAL_PITCH_MM, TRAVEL_MM, TRAVEL_MM) for name in corners]
    return pd.DataFrame([*rows, *bolts], columns=_HEADERS)


def _spread_out(places_mm: np.ndarray) -> bool:
    long, short = np.linalg.svd(places_mm - places_mm.mean(axis=0), compute_uv=False)
    return bool(short > 1e-3 * long > 0)
