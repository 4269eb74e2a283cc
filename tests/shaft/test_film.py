"""One bearing's film, against published cases and closed forms."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import shaftwright as sw
from shaftwright.mechanics.film.journal import JournalBearing
from shaftwright.mechanics.film.state import Film
from shaftwright.mechanics.lubricants import oil_viscosity_Pa_s, water_viscosity_Pa_s

CASES = Path(__file__).parents[1] / "data" / "cases"
TABLES = json.loads((CASES / "film_raimondi_boyd_full_360.json").read_text())
JAKEMAN = {"diameter_mm": 800, "length_mm": 1200, "clearance_mm": 1.4, "viscosity_Pa_s": 0.125}
JAKEMAN |= {"rpm": 80, "load_kN": 770.15, "slope_mrad": 0.2, "groove_deg": 30}


def options(**changed):
    return [f"--{key.split('_')[0]}={value}" for key, value in (JAKEMAN | changed).items()]


def at_sommerfeld(number, length_mm):
    load_kN = (200 / 0.4) ** 2 * 0.1 * 2 / number * length_mm * 400 / 1e9
    sizes = {"diameter_mm": 400, "length_mm": length_mm, "clearance_mm": 0.8}
    return sw.oil_film(**sizes, viscosity_Pa_s=0.1, rpm=120, load_kN=load_kN), load_kN


@pytest.mark.parametrize("table", TABLES["expected"], ids=lambda table: table["L_over_D"])
def test_raimondi_and_boyds_tables(table):
    length, within = 400 * table["L_over_D"], TABLES["tolerance"]
    for row in table["rows"]:
        source = "published" if "published_S" in row else "own"
        number, share = row[f"{source}_S"], within[f"{source}_S_relative"]
        (heavier, _), (lighter, _) = (
            at_sommerfeld(number * (1 + at), length) for at in (-share, share)
        )
        assert lighter.eccentricity < row["eccentricity"] < heavier.eccentricity
        film, load = at_sommerfeld(row["own_S"], length)
        attitude = approx(row[f"{source}_attitude_deg"], abs=within[f"{source}_attitude_deg"])
        assert film.attitude_deg == attitude
        mean_over_peak = 1000 * load / (400 * length) / film.peak_pressure_MPa
        assert mean_over_peak == approx(row["own_mean_over_peak_pressure"], rel=0.01)


def test_jakemans_stern_tube_through_the_command(cli):
    case = json.loads((CASES / "film_jakeman_stern_tube.json").read_text())
    film = cli("shaft", "film", *options(), "--json").json
    for key in ("min_film_mm", "moment_kNm"):
        assert film[key] == approx(case["expected"][key], rel=case["tolerance"]["relative"])
    assert {"eccentricity", "attitude_deg", "peak_pressure_MPa"} < film.keys()
    # The journal rises forward, so the aft end carries more.
    assert film["min_film_from_aft_mm"] == 0 and film["support_from_aft_mm"] < 600
    assert "The least film is 0.123 mm" in cli("shaft", "film", *options()).out


def test_the_error_falls_with_the_square_of_the_mesh():
    films = [sw.oil_film(**JAKEMAN, fineness=fineness) for fineness in (0.75, 1.5, 3)]
    for figure in ("min_film_mm", "moment_kNm"):
        coarse, middle, fine = (getattr(film, figure) for film in films)
        assert abs(middle - fine) < 0.4 * abs(coarse - middle) < 0.004 * fine


def test_a_short_bearing_has_ocvirks_load_stiffness_and_damping():
    """The coefficients are Lund's closed forms, compared by what no choice of axes changes."""
    e, length, radial, omega = 0.5, 10.0, 0.4, 4 * math.pi
    root = math.sqrt(math.pi**2 * (1 - e**2) + 16 * e**2)
    load = 1e-10 * omega * 200 * length**3 / (4 * radial**2) * e * root / (1 - e**2) ** 2
    sizes = {"diameter_mm": 400, "length_mm": length, "clearance_mm": 2 * radial}
    film = sw.oil_film(**sizes, viscosity_Pa_s=0.1, rpm=120, load_kN=load, fineness=3)
    assert film.eccentricity == approx(e, abs=0.003)
    pi2, h = math.pi**2, root**-3
    across = 4 * h * (pi2 * (2 - e**2) + 16 * e**2)
    along = 4 * h * (pi2 * (1 + 2 * e**2) + 32 * e**2 * (1 + e**2) / (1 - e**2))
    assert np.diag(film.stiffness_kN_mm) * radial / load == approx([along, across], rel=0.03)
    lead = 2 * math.pi * h / (e * math.sqrt(1 - e**2))
    across = lead * (1 - e**2) * (pi2 * (1 + 2 * e**2) - 16 * e**2)
    along = lead * (pi2 * (1 - e**2) ** 2 + 48 * e**2)
    damping = np.diag(film.damping_kN_s_mm) * radial * omega / load
    assert damping == approx([along, across], rel=0.04)


@pytest.mark.parametrize("groove_deg", [0, 30])
def test_a_soft_linings_stiffness_is_the_slope_of_its_force(groove_deg):
    def settled(film):
        for _ in range(8):
            forces, per_mm = film.linearise()
        return forces.sum(axis=1), per_mm.sum(axis=1)

    def film_with(lining):
        return Film(
            JournalBearing(400, 800, 0.8, 0.1, groove_deg, lining_mm_MPa=lining),
            120,
            0.0,
            rigid=True,
        )

    film = film_with(0.05)
    force, per_mm = settled(film)
    assert force[0] < 0.95 * settled(film_with(0.0))[0][0]
    film.move(step := np.array([[-2e-4], [1e-4]]))
    assert settled(film)[0] - force == approx((per_mm @ step)[:, 0], rel=0.02)


def test_viscosity_follows_grade_and_temperature():
    assert oil_viscosity_Pa_s("VG 100", 40) == approx(0.100 * 0.875, rel=0.01)
    assert oil_viscosity_Pa_s("VG 100", 100) == approx(0.0112 * 0.837, rel=0.01)
    # Water's handbook values.
    assert [water_viscosity_Pa_s(at) for at in (20, 40)] == approx([1.002e-3, 0.653e-3], rel=0.01)


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"load_kN": 1e6}, "breaks down"),
        ({"slope_mrad": 1.5}, "does not fit in its clearance"),
        ({"clearance_mm": 1400}, "in millimetres"),
        ({"load_kN": 2, "slope_mrad": 0.8, "groove_deg": 0}, "does not converge"),
        ({"rpm": 0}, "rpm"),
        ({"load_kN": "nan"}, "load"),
    ],
)
def test_no_film_gives_a_message_and_no_number(cli, changed, said):
    run = cli("shaft", "film", *options(**changed), "--json")
    assert run.code == 2 and said in run.err and not run.out
