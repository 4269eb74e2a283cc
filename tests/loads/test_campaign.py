import numpy as np
import pandas as pd
import pytest

from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.loads.campaign import Campaign, Trials
from shaftwright.loads.holdout import folds_of, half_width
from tests.loads.formula_rigs import campaign_of, formula_rig


@pytest.fixture
def tables():
    return formula_rig("linear", springs=4, gauges=2, loads=2, rows=(12, 8, 8, 1))


def test_units_give_the_roles(sample_campaign):
    rig = sample_campaign.rig
    assert (len(rig.springs), len(rig.gauges)) == (17, 9)
    assert rig.load_headers == ["Aft radial [kg]", "Forward radial [kg]", "Thrust [kg]"]
    assert len(sample_campaign.measured) == 100
    assert np.isnan(sample_campaign.calibration.strains_ue).all()
    assert list(sample_campaign.layout.members["S6"]) == [15, 16]
    # The first simulated row is the levelled raft.
    levelled = sample_campaign.simulated.pressures_mpa[0]
    assert sample_campaign.reference_mpa == pytest.approx(levelled, abs=1e-3)


def test_tables_may_differ_in_units_order_and_extra_columns(tables):
    clean = campaign_of(tables)
    other = tables.calibration.iloc[:, ::-1].copy()
    other["v1 (bar)"] = 10 * other.pop("V1 [MPa]")
    other["B2 [kN]"] = other.pop("B2 [kg]") * 9.80665e-3
    other["No."], other["Remarks"], other["Ambient"] = (
        np.arange(1, 9),
        "calm",
        np.linspace(201, 230, 8),
    )
    tables.calibration, tables.zones = other, tables.zones[::-1]
    read = campaign_of(tables)
    assert read.rig == clean.rig
    assert read.calibration.pressures_mpa == pytest.approx(clean.calibration.pressures_mpa)
    assert read.calibration.loads == pytest.approx(clean.calibration.loads)
    assert read.layout.zones == clean.layout.zones
    assert "'Ambient' has no unit and is left out" in " ".join(read.notes)


def test_numbered_sensors_keep_their_order_whatever_the_columns(sample_campaign, raft_folder):
    frame = pd.read_csv(raft_folder / "training.csv").iloc[:, ::-1]
    rig = Campaign.from_tables(training=Table.from_frame(frame, "reversed")).rig
    assert (rig.springs, rig.gauges) == (sample_campaign.rig.springs, sample_campaign.rig.gauges)


def _blank(frame, header):
    return frame.assign(**{header: frame[header].where(frame.index != 3)})


@pytest.mark.parametrize(
    ("role", "change", "words"),
    [
        ("training", lambda f: f.rename(columns={"V3 [MPa]": "V3"}), "'V3' has no unit"),
        ("training", lambda f: f.rename(columns={"B2 [kg]": "Thrust"}), "'Thrust' has no unit"),
        ("training", lambda f: f.rename(columns={"C2 [µε]": "C2 [ue5]"}), "unknown unit 'ue5'"),
        ("calibration", lambda f: f.drop(columns="V2 [MPa]"), "calibration.csv.*no column 'V2'"),
        ("training", lambda f: _blank(f, "B1 [kg]"), "row 4, column 'B1"),
        ("training", lambda f: _blank(f, "C1 [µε]"), "row 4, column 'C1"),
        ("training", lambda f: f.assign(**{"V1 [MPa]": 9.9e37}), "too large"),
        ("simulated", lambda f: f.rename(columns=lambda h: h.replace("MPa", "kPa")), "the units"),
        ("zones", lambda f: f[1:], "zone of 'V1'"),
        ("zones", lambda f: pd.concat([f, f[:1]]), "'V1' comes twice"),
        ("zones", lambda f: f.replace("V4", "V44"), "no table has a pressure for 'V44'"),
    ],
)
def test_a_faulty_table_is_refused_by_name(tables, role, change, words):
    setattr(tables, role, change(getattr(tables, role)))
    with pytest.raises(InputError, match=words):
        campaign_of(tables)


def test_a_dead_gauge_is_left_out_with_a_note(tables):
    tables.training["C1 [µε]"] = 0.0
    campaign = campaign_of(tables)
    assert campaign.rig.gauges == ("C2",)
    assert "'C1' is left out: its reading never changes" in campaign.notes[0]


def test_some_table_is_needed():
    with pytest.raises(InputError, match="nothing to learn from"):
        Campaign.from_tables()


def test_repeated_rows_share_a_fold_and_folds_are_even():
    rng = np.random.default_rng(0)
    pressures = np.tile(rng.random((20, 3)), (2, 1))
    folds = folds_of(Trials(pressures, pressures, pressures), rng, "measured")
    assert list(folds[:20]) == list(folds[20:])
    assert list(np.bincount(folds)) == [8] * 5
    with pytest.raises(InputError, match="5 or more measured rows"):
        folds_of(Trials(pressures[:4], pressures[:4], pressures[:4]), rng, "measured")


def test_the_band_of_a_bell_reaches_its_90_percent_point():
    assert half_width(np.random.default_rng(0).normal(size=(20_000, 2))) == pytest.approx(
        1.645, 0.02
    )
