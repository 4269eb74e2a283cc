"""How a raft is edited."""

from pages.widgets.text import answer, plain
from pages.widgets.toml_editor import Editor
from shaftwright.charts.raft_drawing import raft_drawing
from shaftwright.loads.trials import Commissioning
from shaftwright.mechanics.line.tables import CHOICES
from shaftwright.mechanics.raft import Raft
from shaftwright.mechanics.raft.tables import raft_from_tables, raft_tables
from shaftwright.reports.raft_results import verdict
from shaftwright.workspace.areas.raft import RAFTS

# Each tab's tables, with what a newcomer needs to know to fill them in.
TABS = {
    "Springs": {
        "Springs": "x runs forward and y to port. With one type, leave Type blank. With no zones, "
        "they are proposed.",
        "Spring types": "The area is the effective one. List stiffnesses with semicolons, from "
        "the lowest pressure to the highest, or at the pressures under At. A stop's gap counts "
        "from the design height. No gap: no stop.",
    },
    "Girders": {
        "Girders": "Centre lines. Girders that cross or touch are welded. A stiffness factor "
        "below 1 allows for openings.",
        "Sections": "A box has two webs of this thickness, and an I has one.",
    },
    "Equipment": {"Equipment": "Each stands on four feet, at the corners of its length and width."},
    "Shaft": {
        "Bearings": "Up is positive. No stiffness: rigid. No clearance: the shaft lifts freely.",
        "Shaft segments": "From the aft end. To put one between 2 and 3, give it the order 2.5.",
        "Shaft loads": "Masses on the shaft, such as couplings.",
        "Shaft": "Start is the x of the shaft's aft end.",
        "Shaft material": "Without a shear modulus, Poisson's ratio is 0.3.",
    },
    "Gauges": {
        "Gauges": "On top of the nearest girder, and along it. On a joint, name the girder."
    },
    "General": {
        "General": "List bearings with semicolons: those with a load cell (blank: all), and those "
        "that stand on the hull. Another name saves a copy.",
        "Material": "Of the girders.",
    },
}


def _show_levelled(raft: Raft, lead: str) -> None:
    said = verdict(Commissioning.of(raft).levelled)
    answer(lead + plain(said.text), said.state)


EDITOR = Editor(
    RAFTS,
    TABS,
    raft_tables,
    raft_from_tables,
    {**CHOICES, "Shape": ("box", "I")},
    raft_drawing,
    _show_levelled,
)
