"""Shaftwright: a workbench for a ship's propulsion shafting.

The names in `__all__` are the whole public API, and deeper paths are private. Each name is
imported on first use.

>>> import shaftwright as sw
>>> sw.example_line().solve().bearings["Stern tube"].load_kN > 0
True
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Each public name, and where it is defined.
_PUBLIC = {
    "ShaftLine": "mechanics.line:ShaftLine",
    "example_line": "mechanics.line:example_line",
    "oil_film": "mechanics.film.single:oil_film",
    "torsional_vibration": "vibration.torsion:torsional_vibration",
    "whirling": "vibration.whirling:whirling",
    "axial_vibration": "vibration.axial:axial_vibration",
    "Limit": "mechanics.limits:Limit",
    "RuleSet": "mechanics.rule_sets:RuleSet",
    "find_tolerances": "alignment.fitting.tolerances:find_tolerances",
    "optimise_offsets": "alignment.fitting.optimise:optimise_offsets",
    "OptimiseSetup": "alignment.fitting.freedoms:OptimiseSetup",
    "Freedom": "alignment.fitting.freedoms:Freedom",
    "open_line": "alignment.fitting.gap_sag:open_line",
    "correct_flanges": "alignment.fitting.flange_moves:correct_flanges",
    "Attitude": "alignment.fitting.attitude:Attitude",
    "evaluate_jack_up": "alignment.measurements.jack_up:evaluate_jack_up",
    "JackUpSetup": "alignment.measurements.jack_up:JackUpSetup",
    "evaluate_strain": "alignment.measurements.strain_gauges:evaluate_strain",
    "StrainSetup": "alignment.measurements.strain_gauges:StrainSetup",
    "reverse_calculate": "alignment.measurements.reverse:reverse_calculate",
    "ReverseSetup": "alignment.measurements.reverse:ReverseSetup",
    "Reading": "alignment.measurements.reverse_readings:Reading",
    "advise_alignment": "alignment.advice.advice:advise",
    "read_design": "alignment.advice.tables:read_design",
    "read_alignment_history": "alignment.advice.tables:read_history",
    "Raft": "mechanics.raft:Raft",
    "Commissioning": "loads.trials:Commissioning",
    "Twin": "loads.twin:Twin",
    "Campaign": "loads.campaign:Campaign",
    "LoadModel": "loads.methods:LoadModel",
    "LoadLimits": "loads.limits:Limits",
    "advise_pressures": "loads.advice:advise",
    "monitor_loads": "loads.monitoring:monitor",
    "run_feed": "workspace.areas.feeds:run_feed",
    "ForecastModel": "forecasting.model:ForecastModel",
    "read_trend_history": "forecasting.trend.reading:read_history",
    "assess_trend": "forecasting.trend.assessment:assess",
    "DiagnosisModel": "diagnosis.model:DiagnosisModel",
    "evaluate_diagnosis": "diagnosis.evaluation:evaluate",
    "Specimen": "diagnosis.specimen:Specimen",
    "Manifest": "diagnosis.manifest:Manifest",
    "find_defects": "signals.defects:find_defects",
    "DefectOrders": "signals.orders:DefectOrders",
    "band_levels": "signals.levels:band_levels",
    "track_run_up": "signals.sea_trial.run_up:track_run_up",
    "denoise": "signals.denoising:denoise",
    "amplitude_spectrum": "signals.spectra:amplitude_spectrum",
    "statistics_of": "signals.statistics:statistics_of",
    "read_table": "files.tables:read_table",
    "table_chunks": "files.tables:table_chunks",
    "read_recording": "files.recordings:read_recording",
    "Workspace": "workspace.store:Workspace",
    "InputError": "errors:InputError",
}

__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'shaftwright' has no attribute '{name}'")
    module, _, defined_as = _PUBLIC[name].partition(":")
    return getattr(import_module(f"{__name__}.{module}"), defined_as)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
