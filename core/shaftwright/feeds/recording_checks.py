"""The change alarm, the defect check and the diagnosis, each of one recording."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from shaftwright.errors import InputError
from shaftwright.feeds.bearing_report import CheckFinding
from shaftwright.feeds.recording_settings import RecordingsSettings
from shaftwright.files.channels import Channel, Recording
from shaftwright.files.numbers import parse_number
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.forecasting.trend.duty import STOPPED_SHARE
from shaftwright.forecasting.trend.indicators import Calibration, is_bare
from shaftwright.results import Verdict
from shaftwright.signals.defects import check_recording, steady_speed
from shaftwright.signals.orders import DefectOrders

if TYPE_CHECKING:
    from shaftwright.diagnosis.model import DiagnosisModel
    from shaftwright.forecasting.model import ForecastModel


@dataclass(frozen=True)
class Measurement:
    recording: Recording
    vibration: Channel
    rpm: float | None
    calibration: Calibration

    def for_model(self, units: list[str] | tuple[str, ...]) -> Recording:
        """A model that learnt from bare numbers gets them unscaled, as from the commands."""
        if any(map(is_bare, units)):
            return self.recording
        channels = []
        for each in self.recording.channels:
            samples, unit = self.calibration.applied(each.samples, each.unit)
            channels.append(replace(each, samples=samples, unit=unit))
        return replace(self.recording, channels=tuple(channels))


Check = Callable[[Measurement], CheckFinding]
"""Its `is_alarm` is of this recording alone: faulty, sound, or None for doubtful."""


def steady_rpm(settings: RecordingsSettings) -> float | None:
    if settings.rpm is None:
        return None
    rpm = parse_number(settings.rpm, "rpm") if isinstance(settings.rpm, str) else settings.rpm
    steady_speed(rpm, 1)  # It refuses what is no speed.
    return rpm


def checks_of(settings: RecordingsSettings, folder: Path) -> dict[str, Check]:
    """Those that are set up. `folder` is the feed file's."""
    checks: dict[str, Check] = {}
    orders = DefectOrders.parse(settings.orders) if settings.orders else None
    orders = DefectOrders.parse_geometry(settings.geometry) if settings.geometry else orders
    if settings.forecast_model:
        from shaftwright.forecasting.model import ForecastModel

        forecaster = ForecastModel.load(folder / settings.forecast_model)
        checks["change"] = partial(_change, settings, forecaster)
    if orders:
        checks["defect"] = partial(_defect, settings, orders)
    if settings.diagnosis_model:
        from shaftwright.diagnosis.model import DiagnosisModel

        model = DiagnosisModel.load(folder / settings.diagnosis_model)
        if model.classifier is None and not orders:
            raise InputError(
                "The diagnosis model knows only defect orders. Add orders or geometry."
            )
        checks["diagnosis"] = partial(_diagnosis, settings, model, _sound(settings, model), orders)
    return checks


def _change(
    settings: RecordingsSettings, model: "ForecastModel", given: Measurement
) -> CheckFinding:
    signals = model.read(given.for_model(model.inputs.units), settings.channel)
    if signals.channel.samples.std() < STOPPED_SHARE * signals.deviation:
        detail = (
            "The vibration is under a fifth of what the model learnt, as at a standstill. If the "
            "shaft turns, check the sensor and the scale."
        )
        return CheckFinding(Verdict("Too quiet to judge", "caution", detail), None)
    check = model.watch(signals, settings.false_alarm_rate)
    return CheckFinding(check.conclusion, check.changed)


def _defect(settings: RecordingsSettings, orders: DefectOrders, given: Measurement) -> CheckFinding:
    speed = settings.speed or given.rpm or 0.0
    check = check_recording(given.recording, given.vibration.name, speed, orders, settings.pulses)
    is_doubtful = check.verdict == "none" and check.leading.outcome in ("weak", "ambiguous")
    return CheckFinding(check.conclusion, None if is_doubtful else check.verdict != "none")


def _diagnosis(
    settings: RecordingsSettings,
    model: "DiagnosisModel",
    sound: set[str],
    orders: DefectOrders | None,
    given: Measurement,
) -> CheckFinding:
    from shaftwright.diagnosis.batch import Diagnoses, diagnose_recording
    from shaftwright.diagnosis.manifest import ManifestEntry

    recording, sensors = given.for_model(model.layout.units), len(model.layout.sensors)
    names = list(settings.diagnosis_channels)
    if not names and len(recording.channels) > sensors:
        speed = recording.channel(settings.speed) if settings.speed else None
        others = [each.name for each in recording.channels if each is not speed]
        names = [given.vibration.name] if sensors == 1 else others
    entry = ManifestEntry(recording.name, speed_rpm=given.rpm or None, channels="|".join(names))
    entry = replace(entry, orders=orders if model.by_orders else None)
    found = diagnose_recording(model, recording, entry)
    verdict = Diagnoses([found], synthetic=model.card.synthetic).conclusion
    if found.unfamiliar:
        return CheckFinding(verdict, None)
    is_sound = found.label in sound
    return CheckFinding(replace(verdict, state="good" if is_sound else "caution"), not is_sound)


def _sound(settings: RecordingsSettings, model: "DiagnosisModel") -> set[str]:
    """The model's labels that raise no alarm."""
    from shaftwright.diagnosis.findings import SOUND_LABELS

    labels = {name_key(label): label for label in model.layout.labels}
    choice = f"Choose sound_labels from {listed(list(labels.values()))}."
    if unknown := [each for each in settings.sound_labels if name_key(each) not in labels]:
        raise InputError(f"The diagnosis model has no label {quoted(unknown[0])}. {choice}")
    if not (keys := set(map(name_key, settings.sound_labels)) or SOUND_LABELS & labels.keys()):
        raise InputError(f"No label of the diagnosis model is known to mean sound. {choice}")
    return {labels[key] for key in keys}
