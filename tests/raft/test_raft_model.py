import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.raft import large_raft
from shaftwright.errors import InputError
from shaftwright.mechanics.raft import Raft, example_text
from shaftwright.mechanics.raft.levelling import level
from shaftwright.mechanics.raft.model import RaftModel
from shaftwright.mechanics.raft.tables import raft_from_tables, raft_tables

KN_PER_KG = 9.80665e-3


def edited(raft, table, row=0, **values):
    data = raft.to_dict()
    data[table][row] |= values
    return Raft.from_dict(data)


def random_raft(rng):
    """A ladder with one diagonal, and springs, masses and a shaft wherever they fall."""
    length, half = rng.uniform(4000, 10_000), rng.uniform(800, 1800)
    frames = np.linspace(0, length, int(length // 900) + 2)
    lines = [(0, y, length, y) for y in (-half, half)] + [(x, -half, x, half) for x in frames]
    lines.append((0, -half, length, half))
    corners = [(x, y) for x in (0, length) for y in (-half, half)]
    others = [(rng.uniform(0, length), rng.choice([-1, 1]) * (half + 150)) for _ in range(6)]
    seats = np.array([0.05, 0.3, 0.6, 0.95]) * length
    return Raft.from_dict(
        {
            "shaft_y_mm": rng.uniform(-300, 300),
            "section": [
                {"name": "A", "height_mm": 300, "width_mm": 150, "flange_mm": 10, "web_mm": 6}
            ],
            "girder": [
                dict(zip(("x1_mm", "y1_mm", "x2_mm", "y2_mm"), line, strict=True), name=f"G{i}")
                for i, line in enumerate(lines)
            ],
            "equipment": [
                {"name": "M", "x_mm": length * rng.uniform(0.3, 0.7), "y_mm": 100}
                | {"mass_kg": rng.uniform(0, 5000), "length_mm": 700, "width_mm": 500}
            ],
            "spring_type": [
                {"name": "T", "area_cm2": 80, "low_MPa": 0.1, "high_MPa": 2.5}
                | {"stiffness_N_mm": [300, 500, 900], "stop_gap_mm": 3, "top_stop_gap_mm": 5}
            ],
            "spring": [
                {"name": f"V{i}", "x_mm": x, "y_mm": y}
                for i, (x, y) in enumerate(corners + others[: rng.integers(7)])
            ],
            "shaft": {
                "segment": [{"length_mm": length, "outer_diameter_mm": 250}],
                "bearing": [
                    {"name": f"B{i}", "x_mm": x, "offset_mm": rng.normal(0, 0.3)}
                    | ({"stiffness_kN_mm": 500} if i % 2 else {})
                    for i, x in enumerate(seats)
                ],
            },
        }
    )


def weights_by_hand(raft):
    """Rows of weight in kN, x and y."""
    area = 300 * 150 - 280 * 138
    rows = [
        (
            area * np.hypot(at.x2_mm - at.x1_mm, at.y2_mm - at.y1_mm) * 7850e-9,
            (at.x1_mm + at.x2_mm) / 2,
            (at.y1_mm + at.y2_mm) / 2,
        )
        for at in raft.girders
    ]
    rows += [(at.mass_kg, at.x_mm, at.y_mm) for at in raft.equipment]
    length = raft.shaft.end_mm
    rows.append((np.pi * 125**2 * length * 7850e-9, length / 2, raft.shaft_y_mm))
    return np.array(rows) * (KN_PER_KG, 1, 1)


@given(st.integers(0, 10_000))
def test_any_raft_is_in_equilibrium_and_its_contacts_only_push(seed):
    rng = np.random.default_rng(seed)
    raft = random_raft(rng)
    pressures = rng.uniform(0, 2.5, (20, len(raft.springs)))

    state = RaftModel(raft).solve(pressures)

    stiffness = np.interp(pressures, [0.1, 1.3, 2.5], [0.3, 0.5, 0.9])
    support = 8 * pressures - stiffness * state.height_mm + state.stop_force_kN
    weight, *arms = weights_by_hand(raft).T
    # Joints within a weld's distance share a node, which changes a girder's length a little.
    assert support.sum(axis=1) == pytest.approx(weight.sum(), rel=1e-4)
    for places, arm in zip(raft.spring_points_mm.T, arms, strict=True):
        assert support @ places == pytest.approx(weight @ arm, abs=weight.sum() * 0.5)
    assert KN_PER_KG * state.bearing_load_kg.sum(axis=1) == pytest.approx(weight[-1])
    assert (state.bearing_load_kg >= 0).all()
    overrun = state.height_mm - state.height_mm.clip(-3, 5)
    assert state.stop_force_kN == pytest.approx(-100 * overrun, abs=1e-6)


def test_a_rigid_raft_gives_the_loads_of_the_shaft_alone_at_any_pressures(paper):
    rigid = paper.changed(material={"youngs_modulus_GPa": 50_000}).changed(
        girders=[at.model_copy(update={"stiffness_factor": 100}) for at in paper.girders]
    )
    pressures = np.random.default_rng(0).uniform(0.3, 2.4, (5, 17))

    loads = RaftModel(rigid).solve(pressures).bearing_load_kg

    alone = paper.shaft.solve().response.loads_kN / KN_PER_KG
    assert np.abs(loads - alone).max() < 0.2


def test_a_gauge_reads_the_bending_that_statics_gives(small):
    data = small.to_dict() | {"gauge": [{"name": "C", "x_mm": 800, "y_mm": 1000}]}
    model = RaftModel(Raft.from_dict(data))
    usual = level(model).pressures_mpa
    before, after = (model.solve(usual + change * np.eye(8)[:2].sum(0)) for change in (0, 0.2))

    # Aft of the gauge are two springs and one bearing, and the two sides share their moment.
    pushed = (after.spring_force_kN - before.spring_force_kN)[:2].sum()
    pushed -= KN_PER_KG * (after.bearing_load_kg - before.bearing_load_kg)[0]
    inertia = (150 * 300**3 - 138 * 280**3) / 12
    expected = -1e6 * (pushed * 800 / 2) * 150 / (206 * inertia)
    assert after.strain_ue - before.strain_ue == pytest.approx([expected])


def test_a_bearing_on_the_hull_is_unloaded_as_the_raft_rises(small):
    raft = small.changed(on_hull=["Aft"])
    model = RaftModel(raft)
    usual = level(model).pressures_mpa
    before, after = model.solve(usual), model.solve(usual * 1.02)

    carried = (after.spring_force_kN - before.spring_force_kN).sum() / KN_PER_KG

    assert abs(carried) > 1
    assert after.bearing_load_kg[0] - before.bearing_load_kg[0] == pytest.approx(-carried)


def test_the_shaft_rests_on_the_deformed_raft(small):
    model = RaftModel(small)
    state = model.solve(level(model).pressures_mpa * [0.8, 0.8, 1, 1, 1.1, 1.1, 1, 1])

    x, deflection = state.shaft_line_mm()

    nodes = model.frame.grillage.nodes
    seats = [state.node_height_mm[(nodes == seat).all(axis=1)][0] for seat in small.seat_points_mm]
    sunk = KN_PER_KG * state.bearing_load_kg / 500
    assert np.interp([0, 1600, 3200], x, deflection) == pytest.approx(seats - sunk)


def test_the_example_is_the_papers_rig(paper):
    state = level(RaftModel(paper))

    ends = RaftModel(paper).frame.ends_mm.reshape(-1, 2)
    assert np.ptp(ends, axis=0).tolist() == [9000, 3500]
    assert (len(paper.springs), len({at.zone for at in paper.springs})) == (17, 6)
    assert len(paper.gauges) == 9
    assert state.out_of_level_mm < 0.01
    assert state.load_kg == pytest.approx([2495, 1842, 3646], rel=0.01)


def test_a_raft_too_heavy_for_its_springs_is_refused_with_the_cause(small):
    with pytest.raises(InputError, match=r"cannot level.*'S4', 'P4' at their highest"):
        level(RaftModel(edited(small, "equipment", mass_kg=12_000)))


@pytest.mark.parametrize(
    ("table", "values", "message"),
    [
        ("spring", {"y_mm": -2000}, "spring 'S1'.*1000 mm from the nearest girder"),
        ("spring", {"name": "p1"}, "more than one spring, gauge or load cell is named 'P1'"),
        ("spring", {"type": "Other"}, "there is no type 'Other'"),
        ("spring", {"zone": "A"}, "spring 'P1' has no zone"),
        ("girder", {"x2_mm": 4.8}, "4.8 mm long.*millimetres"),
        ("girder", {"y1_mm": -1200, "y2_mm": -1200}, "'Starboard' is not joined"),
        ("girder", {"y1_mm": 1000, "y2_mm": 1000}, "have the same ends"),
        ("spring_type", {"high_MPa": 1800}, "high_MPa"),
        ("spring_type", {"at_MPa": [1.0]}, "one pressure for each stiffness"),
        ("section", {"web_mm": 80}, "fill the whole section"),
        ("equipment", {"mas_kg": 1}, "Did you mean 'mass_kg'"),
    ],
)
def test_a_faulty_raft_is_refused_by_name(small, table, values, message):
    with pytest.raises(InputError, match=message):
        edited(small, table, **values)


def test_a_gauge_on_a_joint_must_name_its_girder(small):
    gauge = {"name": "C", "x_mm": 1600, "y_mm": 1000}
    with pytest.raises(InputError, match="lies on both 'Port' and 'Frame 1'"):
        small.changed(gauges=[gauge])
    assert small.changed(gauges=[gauge | {"girder": "Port"}]).gauge_names == ("C",)


def test_springs_in_one_line_are_refused(small):
    with pytest.raises(InputError, match="not in one line"):
        small.changed(springs=small.springs[::2])


def test_an_edit_keeps_the_files_comments(paper):
    changed = edited(paper, "spring", 3, x_mm=800)

    text = changed.to_toml(like=example_text())

    assert Raft.from_toml(text) == changed == Raft.from_toml(changed.to_toml())
    assert "the tail overhangs the raft" in text


def test_the_tables_give_the_raft_back_and_take_decimal_commas(paper):
    tables = raft_tables(paper)
    assert raft_from_tables(tables, paper) == paper

    tables["Spring types"].loc[0, "Stiffness [N/mm]"] = "500; 610,5; 0,72 kN/mm"

    assert raft_from_tables(tables, paper).spring_types[0].stiffness_N_mm == (500, 610.5, 720)


def test_a_case_pays_only_for_the_springs_that_it_changes(monkeypatch):
    model = RaftModel(large_raft())
    pressures = np.tile(level(model).pressures_mpa, (40, 1))
    for case, first in enumerate(range(0, 160, 4)):
        pressures[case, first : first + 24] *= 0.1
    alone = [model.solve(row) for row in pressures[::13]]
    operations, solve = [], np.linalg.solve

    def counting(matrix, rhs):
        operations.append(matrix.size * matrix.shape[-1])
        return solve(matrix, rhs)

    monkeypatch.setattr(np.linalg, "solve", counting)
    afloat = model.solve(pressures, stops=False)
    assert sum(operations) < 2 * 170**3  # one full solve for each case would be 40 times

    state = model.solve(pressures)
    assert state.on_stop.any() and not afloat.on_stop.any()
    assert state.load_kg[::13] == pytest.approx(np.array([at.load_kg for at in alone]), rel=1e-9)
    assert state.stop_force_kN == pytest.approx(-20 * (state.height_mm + 4).clip(max=0), abs=1e-6)
