"""Stored checks for bearing defects: the last one of each channel."""

from dataclasses import dataclass, field, replace
from typing import Any

from shaftwright.signals.defect_check import DefectCheck
from shaftwright.signals.orders import DefectOrders
from shaftwright.workspace.areas import signals
from shaftwright.workspace.areas.format_1 import channels_as_used
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import Input
from shaftwright.workspace.status import Topic


@dataclass(frozen=True)
class StoredCheck:
    recording: str
    channel: str
    geometry: list[float] | None
    """As typed, where the orders were calculated from it."""
    warnings: tuple[str, ...]
    check: DefectCheck
    source: dict[str, Any] = field(default_factory=dict)
    """In format 1, the recording's digest and corrections."""
    speed_channel: str | None = None
    pulses_per_turn: float = 1.0


CHECKS = Kind("defect check", StoredCheck)
CHECKED = Topic(
    "Bearing health", "bearing_defects", CHECKS, lambda _, at: CHECKS.load(at).check.conclusion
)
TOPICS = (CHECKED,)


@CHECKS.in_format_1
def _inputs(project: Project, item: Item) -> list[Input]:
    stored = CHECKS.load(item)
    state = {"sha256": stored.source["sha256"], **stored.source["corrections"]}
    return channels_as_used(project, item, stored.recording, [stored.channel], state)


def check_defects(
    project: Project,
    recording: Item,
    channel: str | None,
    speed: float | str,
    orders: DefectOrders,
    geometry: list[float] | None = None,
    pulses_per_turn: float = 1.0,
) -> Item:
    """Check one channel, and keep the result in place of that channel's last one.

    `speed` is in rpm, or the name of the recording's speed channel.
    """
    from shaftwright.signals.defects import check_recording

    loaded = replace(signals.load_recording(recording), name=recording.name)
    check = check_recording(loaded, channel, speed, orders, pulses_per_turn)
    speed_channel = loaded.channel(speed).name if isinstance(speed, str) else None
    stored = StoredCheck(
        recording.name,
        check.channel,
        geometry,
        check.warnings,
        check,
        speed_channel=speed_channel,
        pulses_per_turn=pulses_per_turn,
    )
    used = filter(None, (check.channel, speed_channel))
    return CHECKS.save(
        project,
        check_name(recording, check.channel),
        stored,
        inputs=[signals.CHANNEL.of(recording, channel=name) for name in used],
        synthetic=recording.synthetic,
    )


def check_name(recording: Item, channel: str) -> str:
    return f"{recording.name[:200]}, {channel[:90]}"


def load_check(item: Item) -> DefectCheck:
    stored = CHECKS.load(item)
    return replace(stored.check, channel=stored.channel, warnings=stored.warnings)


def add_example(project: Project) -> None:
    from shaftwright.signals.synthetic import EXAMPLE_ORDERS

    for name in (signals.HEALTHY_EXAMPLE, signals.WORN_EXAMPLE):
        if recording := signals.RECORDINGS.get(project, name):
            check_defects(project, recording, None, signals.EXAMPLE_SPEED_RPM, EXAMPLE_ORDERS)
