"""A measured run-up's resonances beside the calculated ones."""

import numpy as np
import pandas as pd

from shaftwright.results import ResultTable, Verdict
from shaftwright.signals.sea_trial.run_up import RunUp
from shaftwright.vibration.torsion.result import TorsionalVibration

# A resonance further than this from every torsional mode is taken for another kind.
_SAME_MODE = 0.25
# The usual agreement that class asks of a measured natural frequency.
_AGREES_PERCENT = 5.0


def compare_run_up(result: TorsionalVibration, run_up: RunUp) -> tuple[Verdict, ResultTable]:
    """Matched by frequency, so the run-up's speed may be that of any shaft."""
    frequencies, rows, said = np.array([mode.frequency_Hz for mode in result.modes]), [], []
    for peak in run_up.modes:
        mode = int(np.abs(np.log(frequencies / peak.frequency_hz)).argmin())
        percent = 100 * (peak.frequency_hz / frequencies[mode] - 1)
        measured = f"The resonance at {peak.rpm:.4g} rpm (order {peak.order:g})"
        row = {"Order": peak.order, "Measured [Hz]": peak.frequency_hz, "Measured [rpm]": peak.rpm}
        if abs(percent) > 100 * _SAME_MODE:
            said.append(f"{measured} is near no torsional mode, so it may be of another kind.")
        else:
            rpm = 60 * frequencies[mode] / peak.order
            row |= {"Mode": mode + 1, "Calculated [rpm]": rpm}
            row |= {"Difference [rpm]": peak.rpm - rpm, "Difference [%]": percent}
            said.append(f"{measured} is {peak.rpm - rpm:+.1f} rpm from mode {mode + 1}'s.")
        rows.append(row)
    places = {"Mode": 0, "Difference [rpm]": 1, "Difference [%]": 1}
    table = ResultTable("Measured and calculated resonances", pd.DataFrame(rows), places)
    differences = [abs(row["Difference [%]"]) for row in rows if "Mode" in row]
    if not differences:
        return Verdict("No torsional resonance was measured", "neutral", " ".join(said)), table
    worst, detail = max(differences), " ".join(said)
    skipped = ("that the sensor measures torsion", "the measured amplitudes against limits")
    if worst <= _AGREES_PERCENT:
        return Verdict(f"Measured within {worst:.1f} %", "good", detail, skipped), table
    detail += f" Over {_AGREES_PERCENT:g} %, check the inertias and move any barred range."
    return Verdict(f"Measured {worst:.1f} % off the calculation", "caution", detail, skipped), table
