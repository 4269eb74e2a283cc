"""A synthetic sea trial of a direct drive with six cylinders and four blades."""

import numpy as np

from shaftwright.files.channels import Channel, Recording
from shaftwright.signals.sea_trial.excitation import Excitation
from shaftwright.signals.sea_trial.order_tracking import Floats
from shaftwright.signals.sea_trial.plan import MeasuringPoint, TrialPlan

FULL_SPEED, RUN_UP = "Trial at full speed", "Trial run-up"
RATED_RPM = 105.0

# For each sensor: its place, a mode's frequency and damping ratio, and for each order the peak
# velocity in mm/s that it would give at the rated speed without that mode.
_SENSORS = {
    "Stern tube": ("Shaft bearing", 11.5, 0.06, {1: 0.9, 2: 0.3, 4: 2.2, 8: 0.5}),
    "Intermediate bearing": ("Shaft bearing", 24.0, 0.05, {1: 1.3, 2: 0.4, 4: 0.9, 6: 0.6}),
    "Thrust bearing": ("Shaft bearing", 9.0, 0.04, {1: 0.3, 4: 1.4, 6: 0.9, 12: 0.6}),
    "Engine top": ("Slow engine top, transverse", 7.4, 0.04, {1: 1.5, 4: 0.5, 6: 6.0, 12: 12.0}),
}

PLAN = TrialPlan(
    (
        *(
            MeasuringPoint(name, FULL_SPEED, name, "Speed", place=at[0])
            for name, at in _SENSORS.items()
        ),
        MeasuringPoint("Engine top", RUN_UP, "Engine top", "Tacho", is_run_up=True),
    ),
    Excitation(blades=4, cylinders=6),
)


def example_recordings() -> list[Recording]:
    noise = np.random.default_rng(0)
    steady = RATED_RPM + 0.3 * np.sin(np.arange(24 * 512) / 512 / 1.7)
    rising = np.linspace(40, RATED_RPM, 200 * 128)
    turns = np.cumsum(rising) / 60 / 128
    volts = 2.5 + 2.5 * np.tanh(4 * np.sin(2 * np.pi * turns)) + noise.normal(0, 0.01, len(turns))
    tacho = Channel("Tacho", volts, 128, "V")
    sensors = [_accelerometer(name, steady, 512, noise) for name in _SENSORS]
    return [
        Recording(RUN_UP, (_accelerometer("Engine top", rising, 128, noise), tacho)),
        Recording(FULL_SPEED, (*sensors, Channel("Speed", steady, 512, "rpm"))),
    ]


def _accelerometer(name: str, rpm: Floats, rate_hz: float, noise: np.random.Generator) -> Channel:
    """The forces grow with the square of the speed, and the mode follows them with no lag."""
    _, natural_hz, damping, orders = _SENSORS[name]
    angle, samples = 2 * np.pi * np.cumsum(rpm) / 60 / rate_hz, noise.normal(0, 0.004, len(rpm))
    for order, mm_s in orders.items():
        hz = order * rpm / 60
        gain = 1 / (1 - (hz / natural_hz) ** 2 + 2j * damping * hz / natural_hz)
        velocity = mm_s / 1e3 * (rpm / RATED_RPM) ** 3 * gain
        samples += (2j * np.pi * hz * velocity * np.exp(1j * order * (angle + 1))).real
    return Channel(name, samples, rate_hz, "m/s²")
