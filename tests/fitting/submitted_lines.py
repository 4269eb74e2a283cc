"""The ferry and the bulk carrier, with all that a submission asks for. The figures are invented."""

from tests.shaft.lines import fault

SCATTER = {"offset_mm": 0.03, "sag_mm": 0.03, "gap_mm": 0.01, "slope_mrad": 0.02}


def _particulars(ship, hull, prime_mover):
    return {
        "ship": ship,
        "hull_number": hull,
        "yard": "Example Shipyard",
        "prime_mover": prime_mover,
        "document_number": f"{hull}-425-001",
        "revision": "B",
        "drawings": ["425-010 B, shafting arrangement", "425-020 A, stern tube"],
    }


def _with(parts, changes, **others):
    return [{**dict(at), **others, **changes[at.name]} for at in parts if at.name in changes]


def _draughts(aft, forward, **more):
    return {"draught_aft_m": aft, "draught_forward_m": forward, **more}


def ferry():
    line = fault("ferry")
    wet = {"lining": "synthetic"}
    bearings = {name: {"lining": "white metal"} for name in line.bearing_names} | {
        "A-bracket": wet | {"role": "bracket"},
        "Aft tube": wet | {"role": "aft stern"},
        "Fwd tube": wet,
    }
    hull = [{"x_mm": x, "deflection_mm": y} for x, y in ((0, 0), (17000, 0.6), (32000, 0))]
    conditions = {
        "dock": _draughts(0, 0),
        "hot static": _draughts(6.4, 6.2, hull=hull),
        "worn 3 mm": _draughts(6.4, 6.2),
    }
    line = line.changed(
        synthetic=True,
        rules="DNV",
        bearings=_with(line.bearings, bearings),
        conditions=_with(line.conditions, conditions),
        drive={"power_kW": 9600, "rpm": 150, "controllable_pitch": True},
        gear={"x_mm": 31000, "pitch_diameter_mm": 3000},
        maker={"gear_load_difference_kN": 20, "source": "Gearbox manual, revision C"},
        submission=_particulars(
            "Example Link", "H2107", "Four-stroke, 9,600 kW, through a gearbox"
        ),
        scatter=SCATTER,
    )
    return line.with_running_conditions("hot static")


def bulker():
    line = fault("bulker")
    conditions = {
        "dock": _draughts(0, 0),
        "hot static ballast": _draughts(7.6, 4.9),
        "hot static laden": _draughts(14.4, 14.4),
    }
    bearings = {name: {} for name in line.bearing_names}
    line = line.changed(
        synthetic=True,
        rules="ClassNK",
        bearings=_with(line.bearings, bearings, lining="white metal"),
        conditions=_with(line.conditions, conditions),
        drive={"power_kW": 9800, "rpm": 90},
        maker={
            "source": "Engine installation manual, revision C",
            "envelope_moment_kNm": [-180, -40, 160, 20],
            "envelope_shear_kN": [10, 90, -40, -120],
            "aft_main_may_unload_cold": True,
        },
        submission=_particulars("Example Trader", "H2041", "6S60ME-C, 9,800 kW at 90 rpm"),
        scatter=SCATTER,
    )
    return line.with_running_conditions("hot static laden")
