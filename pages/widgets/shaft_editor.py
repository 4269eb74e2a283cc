"""How a shaft line is edited."""

from pages.widgets.shaft_results import drawing_of, show_verdict
from pages.widgets.toml_editor import Editor
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.tables import CHOICES, line_from_tables, line_tables
from shaftwright.workspace.areas.shaft import LINES

# Each tab's sheets, with what a newcomer needs to know to fill them in.
TABS = {
    "Segments": {
        "Segments": "From the aft end. To put a new one between 2 and 3, give it the order 2.5. "
        "An end diameter makes a taper. Blank: solid, in air, and of the line's material. "
        "A liner lies outside the outer diameter.",
    },
    "Bearings": {
        "Bearings": "Up is positive. No stiffness: rigid. No clearance: the shaft lifts freely. "
        "A length with several contact points makes a long bearing, centred on x and bored to "
        "its slope. Tick Engine for each main bearing. No lubricant: water in a segment in water, "
        "and else oil. No lining: white metal in oil. The columns from Oil grade on are "
        "for the film, which also needs a length and a clearance.",
        "Bore slopes": "From aft: two rows for one bearing make a double slope. They add to the "
        "bearing's own slope. The last may leave out its length.",
    },
    "Loads": {
        "Loads": "A positive moment lifts the shaft forward of it. For a propeller, give its mass "
        "in air, its density and the share of its volume under water.",
    },
    "Engine": {
        "Engine": "Leave all blank for a line without an engine. List the cylinders from the free "
        "end, with semicolons. No second moment: the bedplate is rigid.",
        "Jacking bolts": "y is positive to port. With none, there is one at each corner.",
    },
    "Drive": {
        "Drive": "The propeller shaft at its rating. Rotation: clockwise or anticlockwise, seen "
        "from aft when going ahead. Once it is saved, Results offers the usual running conditions.",
        "Thrust bearing": "For axial vibration. The stiffness includes the housing and its seat.",
        "Vibration": "Entrained water is a share of the propeller's figure in air. The thrust is "
        "the mean at the rated speed, and its variation is the amplitude at blade rate.",
        "Gear": "Leave all blank for a direct drive. Angles count from the bottom towards port, so "
        "a pinion on top is at 180.",
    },
    "Conditions": {
        "Conditions": "Each is a change from the line as drawn, which is the line as aligned, or "
        "from the condition that it is based on. With an rpm, the shaft runs on its films. A "
        "positive propeller moment, in % of torque, bends the propeller down.",
        "Bearings in a condition": "A temperature needs the bearing's foundation height.",
        "Hull deflection": "Up is positive. The curve must reach every bearing.",
        "Loads in a condition": "Such as the moment of an eccentric thrust.",
    },
    "Limits": {
        "Limits": "No bearing: all of them. No condition: all of them. The rules' limits "
        "shown are those when cold. One can be changed, but comes back if it is deleted.",
        "Maker": "The engine or gearbox maker's limits, at rest. List the envelope's corners with "
        "semicolons. A sagging moment is positive, and so is a shear that pushes the flange up.",
    },
    "Flanges": {
        "Flanges": "The couplings that are open when gap and sag are measured.",
        "Temporary supports": "They act only while the flanges are open.",
        "Temporary loads": "Such as a jack-down force. They act only while the flanges are open.",
    },
    "General": {
        "General": "Theory: timoshenko or euler-bernoulli. Shear factor: cowper, hutchinson or a "
        "number. Another name saves a copy. A line marked as measured is not offered as a design.",
        "Material": "Without a shear modulus, Poisson's ratio is 0.3.",
        "Surroundings": "For buoyancy, and for the foundations' growth with heat.",
    },
}


EDITOR = Editor(
    LINES,
    TABS,
    line_tables,
    line_from_tables,
    CHOICES,
    drawing_of,
    lambda line, lead: show_verdict(Calculation.of(line), lead),
)
