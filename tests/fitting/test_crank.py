import json

import numpy as np
import pandas as pd
import pytest

from shaftwright.alignment.measurements.crank import CrankSetup, evaluate_crank
from shaftwright.alignment.measurements.crank_limits import CrankLimits
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.mechanics.line import example_line

PIN = CrankSetup(positions="crankpin")


def sheet(*rows, positions=("B1", "Port", "Top", "Starboard", "B2"), unit="mm"):
    frame = pd.DataFrame(rows, columns=[f"{name} [{unit}]" for name in positions])
    return Table.from_frame(frame.assign(Cylinder=range(1, len(rows) + 1)), "sheet")


def vertical_only(*deflections):
    return sheet(*((0, up / 2, up, up / 2, 0) for up in deflections))


@pytest.mark.parametrize(("occasion", "to_repeat"), [("first", []), ("after_reassembly", ["2"])])
def test_the_service_record_is_evaluated_and_its_failing_sum_is_caught(
    test_data, occasion, to_repeat
):
    record = json.loads((test_data / "cases" / "crank_deflection_record.json").read_text())[
        occasion
    ]
    rows = zip(*(record[position] for position in "ABCDE"), strict=True)
    table = sheet(*rows, positions=("T1", "Port", "Bottom", "Starboard", "T2"))

    result = evaluate_crank(table, CrankSetup(positions="dial"))

    assert [at.split_mean_mm for at in result.throws] == pytest.approx(record["printed_mean_AE"])
    assert result.to_repeat == to_repeat
    assert all(result.throws[int(n) - 1].sum_error_mm == -0.03 for n in to_repeat)
    # The dial is at the bottom, or to starboard, when the crankpin is at the top, or to port.
    up = np.subtract(record["C"], record["printed_mean_AE"])
    assert [at.vertical_mm for at in result.throws] == pytest.approx(up)
    across = np.subtract(record["D"], record["B"])
    assert [at.horizontal_mm for at in result.throws] == pytest.approx(across)
    assert not result.notes


def test_signs_follow_the_naming_and_the_dial():
    table = sheet((0, -0.02, -0.1, -0.07, 0.02))

    def deflections(**setup):
        throw = evaluate_crank(table, CrankSetup(**setup)).throws[0]
        return throw.vertical_mm, throw.horizontal_mm

    assert deflections(positions="crankpin") == (-0.11, 0.05)
    assert deflections(positions="dial") == (0.11, -0.05)
    assert deflections(positions="crankpin", closing="positive") == (0.11, -0.05)
    assert "flips every sign" in evaluate_crank(table, CrankSetup(positions="dial")).notes[0]


def test_a_sum_exactly_on_its_limit_passes():
    result = evaluate_crank(sheet((0, 0.1, 0.32, 0.2, 0), (0, 0.1, 0.325, 0.2, 0)), PIN)
    assert result.to_repeat == ["2"]


def test_a_column_for_each_cylinder_in_hundredths_reads_alike():
    frame = pd.DataFrame(
        {
            "Position": ["Top", "B1", "P", "S", "B2", "Deflection"],
            "Cyl 2 [1/100 mm]": [4, 0, 1, 3, 0, 4],
            "No. 1 [1/100 mm]": [-10, 0, -2, -7, 2, ""],
        }
    )
    plain = sheet((0, -0.02, -0.1, -0.07, 0.02), (0, 0.01, 0.04, 0.03, 0))
    assert evaluate_crank(Table.from_frame(frame, "s"), PIN) == evaluate_crank(plain, PIN)


def test_no_limits_is_no_pass_and_the_line_gives_its_own():
    table = vertical_only(0.1, -0.28, 0.275)
    assert evaluate_crank(table, PIN).passed is None
    result = evaluate_crank(table, PIN, example_line())
    assert (result.passed, result.beyond_limits) == (False, ["2"])
    assert "WinGD" in result.limit_source


def test_the_makers_limits_are_the_published_ones(test_data):
    published = json.loads((test_data / "cases" / "wingd_crank_limits.json").read_text())["limits"]
    for engine, figures in published.items():
        ours = CrankLimits.in_service(f"wingd {engine}")
        assert [ours.driving_end_vertical_mm, ours.vertical_mm, ours.horizontal_mm] == figures


def test_only_the_right_cranks_get_the_wider_limit():
    limits = CrankLimits.in_service("WinGD X62")
    loaded = limits.model_copy(update={"loaded_free_end": True})

    def beyond(table, limits, end):
        setup = CrankSetup(positions="crankpin", limits=limits, numbered_from=end)
        return evaluate_crank(table, setup).beyond_limits

    closed, open_webs = vertical_only(-0.5, -0.5, -0.5), vertical_only(0.5, 0.5, 0.5)
    assert beyond(closed, limits, "driving end") == ["2", "3"]
    assert beyond(closed, limits, "free end") == ["1", "2"]
    assert beyond(closed, loaded, "driving end") == ["2"]
    assert beyond(open_webs, loaded, "driving end") == ["2", "3"]
    with pytest.raises(InputError, match="which end"):
        beyond(closed, limits, None)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (sheet((0, 3, 6, 3, 0)), "hundredths"),
        (sheet((0, 0, 0, 0), positions=("B1", "Port", "Top", "B2")), "Starboard is missing"),
        (sheet((0, 0, "", 0, 0)), "row 1, column 'Top"),
        (vertical_only(*[0] * 7), "cylinders 1 to 6"),
    ],
)
def test_a_faulty_sheet_is_refused_with_its_cause(table, cause):
    with pytest.raises(InputError, match=cause):
        evaluate_crank(table, PIN, example_line())
