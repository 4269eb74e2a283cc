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
    speed_rpm: float,
    orders: DefectOrders,
    geometry: list[float] | None = None,
) -> Item:
    """Check one channel, and keep the result in place of that channel's last one."""
    from shaftwright.signals.defects import check_channel

    loaded = signals.load_recording(recording)
    chosen = loaded.channel(channel)
    check = check_channel(recording.name, chosen, speed_rpm, orders)
    return CHECKS.save(
        project,
        check_name(recording, chosen.name),
        StoredCheck(recording.name, chosen.name, geometry, loaded.warnings, check),
        inputs=[signals.CHANNEL.of(recording, channel=chosen.name)],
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
