import math

import numpy as np
import pandas as pd
import pytest

from shaftwright.alignment.measurements.reverse import ReverseSetup, reverse_calculate
from shaftwright.alignment.measurements.reverse_readings import PlacedReadings, Reading
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.mechanics.line import ShaftLine, example_line
from tests.fitting.lines import DIAMETER_MM, RIGIDITY_KN_MM2, WEIGHT_KN_MM, uniform_line

SPAN, RAISED = 4000, 0.4
TWO_SPANS = uniform_line(2 * SPAN, [0, SPAN, 2 * SPAN])
ENDS = ReverseSetup(reference=("A", "C"), spread_mm=50)
STIFFNESS = 6 * RIGIDITY_KN_MM2 / SPAN**3
LOAD = 1.25 * WEIGHT_KN_MM * SPAN + STIFFNESS * RAISED
MOMENT_KN_MM = -WEIGHT_KN_MM * SPAN**2 / 8 - STIFFNESS * RAISED * SPAN / 2
TOP_STRAIN = -1e6 * MOMENT_KN_MM / (206 * math.pi * DIAMETER_MM**3 / 32)


@pytest.mark.parametrize(
    "row",
    [
        ("load", "b", LOAD / 9.80665, "t"),
        ("Bending moment", "4 m", MOMENT_KN_MM, "N·m"),
        ("Strain", "4000", TOP_STRAIN, "microstrain"),
        ("Shaft deflection", "4000", RAISED, "mm"),
        ("Offset", "B", 1000 * RAISED, "µm"),
    ],
)
def test_each_kind_of_reading_finds_the_closed_form_offset(row):
    table = Table.from_frame(pd.DataFrame([row], columns=["Quantity", "At", "Value", "Unit"]), "s")
    result = reverse_calculate(table, ENDS, TWO_SPANS)
    assert [at.offset_mm for at in result.bearings] == pytest.approx([0, RAISED, 0], abs=1e-3)
    assert result.line.bearing("B").offset_mm == pytest.approx(RAISED, abs=1e-3)


def test_the_uncertainty_is_the_readings_over_the_influence_number():
    readings = [Reading("Bearing load", "B", LOAD, 0.1)] * 4
    found = reverse_calculate(readings, ENDS, TWO_SPANS).bearings[1]
    assert found.uncertainty_mm == pytest.approx(0.05 / STIFFNESS, rel=1e-3)
    assert found.load_uncertainty_kN == pytest.approx(0.05, rel=1e-3)


def test_what_the_readings_cannot_determine_is_named():
    line = uniform_line(28_000, range(0, 28_001, 4000))
    load = line.solve().bearings["C"].load_kN
    result = reverse_calculate(
        [Reading("Bearing load", "C", load)], ReverseSetup(reference=("A", "H")), line
    )
    said = {sentence.partition(" is known")[0]: sentence for sentence in result.undetermined}
    assert not any(estimate.determined for estimate in result.estimates)
    assert "do not tell it apart from the height of" in said["Height of C"]
    assert "no reading responds enough" in said["Height of G"]
    assert "line through A and H" in result.undetermined[-1]


def readings_of(plant):
    solution = plant.solve()
    names, cranks = ("Intermediate", "Main 8", "Main 7"), solution.response.crank_vertical_mm
    moments = solution.response.curves([5000, 7500, 11_500])
    return [
        *(Reading("Bearing load", name, solution.bearings[name].load_kN) for name in names),
        *(Reading("Crank deflection", number + 1, value) for number, value in enumerate(cranks)),
        *(
            Reading("Bending moment", x, m)
            for x, m in zip(moments.x_mm, moments.moment_kNm, strict=True)
        ),
    ]


@pytest.mark.parametrize("heights", [(-0.3, -0.3, -0.2), (0.4, 0.4, -0.5), (-1.2, -1.2, -0.6)])
def test_a_moved_engine_is_found_within_its_band_also_with_lift_off(heights):
    design = example_line()
    plant = design.with_engine_moved(heights)
    result = reverse_calculate(readings_of(plant), ReverseSetup(), design)
    assert plant.solve().response.lifted.any() == (heights[0] < -1)
    assert result.passed
    for found, true in zip(result.bearings, plant.bearings, strict=True):
        assert abs(found.offset_mm - true.offset_mm) <= 2 * found.uncertainty_mm + 1e-9
    assert result.bearings[2].offset_mm == pytest.approx(plant.bearings[2].offset_mm, abs=0.1)


def test_a_load_is_explained_on_a_bearing_that_the_design_has_lifted():
    design = TWO_SPANS.with_offsets({"B": -12})
    assert design.solve().bearings["B"].lifted
    result = reverse_calculate([Reading("Bearing load", "B", LOAD)], ENDS, design)
    assert result.bearings[1].offset_mm == pytest.approx(RAISED, abs=0.01)


def test_a_flipped_sign_is_called_out():
    design = example_line()
    *others, last = readings_of(design)
    result = reverse_calculate(
        [*others, Reading(last.quantity, last.at, -last.value)], ReverseSetup(), design
    )
    assert not result.passed
    assert "Bending moment at x = 11500 mm" in result.verdict


@pytest.mark.parametrize(
    ("reading", "cause"),
    [
        (Reading("Bearing load", "Q", 1), "no bearing 'Q'"),
        (Reading("Crank deflection", 1, 0), "no cylinders"),
        (Reading("Bending moment", 9000, 1), "beyond the shaft"),
        (Reading("Bearing load", "B", 1, 0), "positive uncertainty"),
        (Reading("Bearing load", "B", np.nan), "finite value"),
    ],
)
def test_a_reading_that_does_not_fit_the_line_is_refused(reading, cause):
    with pytest.raises(InputError, match=cause):
        reverse_calculate([reading], ENDS, TWO_SPANS)


def test_two_bearings_leave_nothing_to_determine():
    line = uniform_line(SPAN, [0, SPAN])
    reading = Reading("Bearing load", "A", WEIGHT_KN_MM * SPAN / 2)
    result = reverse_calculate([reading], ReverseSetup(), line)
    assert (result.estimates, result.passed) == ((), True)


def test_a_bearing_that_is_lifted_at_best_has_a_band_that_holds_its_true_load(cli, test_data):
    sheet, line = (test_data / "faults" / "lines" / f"bulker{n}" for n in ("_strains.csv", ".toml"))
    result = cli("measure", "reverse", sheet, "--line", line, "--json").json
    found = next(at for at in result["bearings"] if at["name"] == "MB8")
    assert found["load_low_kN"] == pytest.approx(0) and 14 < found["load_high_kN"] < 35
    assert found["load_kN"] + 2 * found["load_uncertainty_kN"] > 14
    assert any(words.startswith("MB8 may be unloaded") for words in result["undetermined"])


def test_a_load_band_at_lift_off_is_that_of_the_closed_form():
    """B's offset is read just below lift-off, so its load is a normal cut off at zero."""
    lift_off = -1.25 * WEIGHT_KN_MM * SPAN / STIFFNESS
    reading = Reading("Bearing offset", "B", lift_off - 0.05, 0.1)
    found = reverse_calculate([reading], ENDS, TWO_SPANS).bearings[1]
    assert (found.load_kN, found.load_low_kN) == pytest.approx((0, 0))
    assert found.load_high_kN == pytest.approx(STIFFNESS * (2 * 0.1 - 0.05), rel=0.08)


def test_load_bands_hold_the_loads_of_lines_built_near_lift_off(test_data):
    design, random = (
        ShaftLine.read(test_data / "faults/lines/bulker.toml"),
        np.random.default_rng(0),
    )
    places, held = (7200, 7900, 9500, 10_800, 12_500, 14_800), []
    gauges = PlacedReadings(design.model(), [Reading("Bending strain", x, 0) for x in places], "")
    while len(held) < 12:
        aft, forward, raised = random.normal(0, 0.4, 3)
        plant = design.with_engine_moved((aft, aft, forward)).with_offsets({"IB": raised - 1.6})
        true = plant.model().respond()
        if not 0 < true.loads_kN[3] < 25:
            continue
        strains = gauges.predict(true) + random.normal(size=len(places))
        readings = [
            Reading("Bending strain", x, e, 1) for x, e in zip(places, strains, strict=True)
        ]
        found = reverse_calculate(readings, ReverseSetup(), design).bearings[3]
        held.append(found.load_low_kN <= true.loads_kN[3] <= found.load_high_kN)
    assert sum(held) >= 11


def test_offsets_are_not_determined_from_a_reference_that_may_be_unloaded():
    """B is read as just loaded, within its error. In truth it is 1 mm below the shaft."""
    design = uniform_line(3 * SPAN, [0, SPAN, 2 * SPAN, 3 * SPAN])
    touching = design.with_offsets({"B": -50}).solve().response.deflection_mm(SPAN)[0]
    design = design.with_offsets({"B": touching + 0.05})
    readings = [Reading("Bearing load", "B", 0.1, 0.1), Reading("Bearing load", "C", 20, 5)]
    result = reverse_calculate(readings, ReverseSetup(reference=("A", "B")), design)
    # Counted from A and a B that is 1 mm lower, C is 2 mm higher.
    assert 2 * result.bearings[2].uncertainty_mm > 2 and not result.bearings[2].determined
    assert any("choose another reference" in words for words in result.undetermined)
