"""The running conditions that follow from a line's drive."""

from shaftwright.errors import InputError
from shaftwright.mechanics.line.conditions import Condition
from shaftwright.mechanics.line.data import LineData

_STRAIGHT = "Unconfirmed: DNV's share of torque. Ask the propeller's maker"
_TURN = (
    "Unconfirmed: the vertical share is that of DNV's Shaft align notation, and the side share is "
    "assumed. Ask the propeller's maker"
)
# The propeller's moments in % of torque, vertical and sideways, on a clockwise shaft.
_AHEAD = {
    "ahead, propeller bent down": (15.0, 0.0, _STRAIGHT),
    "ahead, propeller bent up": (-40.0, 0.0, _STRAIGHT),
    "hard turn, propeller bent down": (30.0, 15.0, _TURN),
    "hard turn, propeller bent up": (-30.0, -15.0, _TURN),
}
_ASTERN_SPEED = 0.7


def usual_running_conditions(line: LineData, base: str | None) -> list[Condition]:
    """Straight running and hard turns at rated speed, and astern where that turns a gear back."""
    drive = line.drive
    if drive is None:
        raise InputError(
            f"{line.name}: running conditions need the power and the speed. Add them as [drive]."
        )
    if base and line.condition(base).rpm:
        raise InputError(f"{line.name}: '{base}' is a running condition. Choose one at rest.")
    usual = [
        Condition(
            name=name,
            rpm=drive.rpm,
            propeller_moment_percent=vertical,
            propeller_side_moment_percent=drive.sense() * sideways or None,
            manoeuvre=note == _TURN or None,
            note=note,
        )
        for name, (vertical, sideways, note) in _AHEAD.items()
    ]
    if line.gear and not drive.controllable_pitch:
        speed, note = round(_ASTERN_SPEED * drive.rpm, 1), "Assumed: 70 % of the rated speed"
        usual.append(Condition(name="astern", rpm=speed, astern=True, manoeuvre=True, note=note))
    # A second set, such as one for ballast, is told from the first by its base.
    taken = not {at.name for at in usual}.isdisjoint(line.condition_names)
    lead = f"{(base or 'as drawn')[:60]}, " if taken else ""
    if any(at.based_on == base and at.name.endswith(usual[0].name) for at in line.conditions):
        raise InputError(f"{line.name}: the line has these running conditions already.")
    return [at.model_copy(update={"name": lead + at.name, "based_on": base}) for at in usual]
