"""The acceptance report of a sea trial's vibration."""

from shaftwright.charts import sea_trial as charts
from shaftwright.reports.document import Block, Facts, Figure, Report, Section, Signatures
from shaftwright.signals.sea_trial.acceptance import TrialAcceptance
from shaftwright.signals.sea_trial.excitation import Excitation
from shaftwright.signals.sea_trial.level_check import LevelCheck
from shaftwright.signals.sea_trial.run_up import RunUp

_METHOD = (
    "A level is the RMS velocity within its band, over the whole recording. Orders are followed "
    "by the shaft's angle. A resonance is a peak of an order that falls to half its power on "
    "both sides. What the orders fit is a hint from rules of thumb, and no diagnosis."
)


def acceptance_report(subject: str, trial: TrialAcceptance) -> Report:
    """The caller adds the inputs."""
    result: list[Block] = [trial.conclusion, _plant(trial.plan.excitation)]
    if trial.levels:
        result += [Figure("Levels and their limits", charts.levels_chart(trial)), *trial.tables()]
    sections = [
        Section("Result", result),
        *(Section(f"Level: {at.title}", _level(each)) for at, each in trial.levels.items()),
        *(Section(f"Run-up: {at.title}", _run_up(each)) for at, each in trial.run_ups.items()),
        Section("Signatures", [Signatures(["Measured by", "Shipyard", "Owner", "Surveyor"])]),
    ]
    return Report("Sea trial vibration", subject, [], _METHOD, False, sections)


def _plant(excitation: Excitation) -> Facts:
    facts: dict[str, str | float] = {"Propeller blades": excitation.blades or "Not given"}
    facts["Cylinders"] = excitation.cylinders or "Not given"
    if excitation.cylinders:
        facts |= {"Strokes": excitation.strokes, "Gear ratio": excitation.gear_ratio}
    return Facts({**facts})


def _level(check: LevelCheck) -> list[Block]:
    spectrum = Figure(f"Spectrum of {check.channel}", charts.order_spectrum_chart(check, 170))
    return [check.conclusion, spectrum, *check.tables()[1:]]


def _run_up(run_up: RunUp) -> list[Block]:
    return [
        run_up.conclusion,
        Figure(f"Orders of {run_up.channel} against speed", charts.orders_chart(run_up, 220)),
        Figure(charts.waterfall_caption(run_up), charts.waterfall_chart(run_up, 280)),
        *run_up.tables(),
    ]
