"""A raft on air springs, with the shaft that it carries."""

from collections.abc import Iterable, Iterator
from typing import Self

from shaftwright.mechanics.file_part import example_file
from shaftwright.mechanics.raft.data import RaftData
from shaftwright.mechanics.raft.rules import complaints

EXAMPLES = {
    "paper": "The paper's rig: 17 springs, 6 zones, 9 gauges",
    "small": "A small raft: 8 springs, 2 load cells, no gauges",
}


class Raft(RaftData):
    """A raft as drawn. Get one from `read`, `from_toml` or `example`.

    Parameters
    ----------
    name, note, synthetic
        What it is called, any remark, and whether its figures are made up.
    section, girder, material, equipment, spring_type, spring, gauge, shaft
        Its parts, with the keys of the raft file.
    shaft_y_mm, load_cells, on_hull
        The shaft's place to port, its measured bearings, and those that stand on the hull.
    level_tolerance_mm
        The most that sinkage, trim and heel together may move a spring of the levelled raft.

    Examples
    --------
    >>> sw.Raft.example("small").load_names
    ('Aft', 'Middle')
    """

    @classmethod
    def example(cls, name: str = "paper") -> Self:
        """The paper's rig, or "small". Both are synthetic."""
        return cls.from_toml(example_text(name))

    def _complaints(self) -> Iterator[str]:
        return complaints(self)

    def zoned(self, zones: Iterable[str]) -> Self:
        """The raft with its springs in these zones."""
        springs = zip(self.springs, zones, strict=True)
        return self.changed(springs=[dict(spring) | {"zone": zone} for spring, zone in springs])


def example_text(name: str = "paper") -> str:
    return example_file(name, EXAMPLES, "raft_")
