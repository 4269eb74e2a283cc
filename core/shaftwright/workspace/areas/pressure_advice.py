"""The present pressures, from which advice starts. The advice itself is never stored."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from shaftwright.files.text import name_key
from shaftwright.loads.advice import PressureAdvice, advise
from shaftwright.loads.campaign import Rig
from shaftwright.loads.frozen import frozen_error
from shaftwright.loads.methods import LoadModel
from shaftwright.workspace.areas import format_1, signals
from shaftwright.workspace.areas.load_limits import load_limits, spring_ranges
from shaftwright.workspace.areas.load_logs import WATCHED_LOGS, result_of
from shaftwright.workspace.areas.raft import RAFTS
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import NEW, Item, Project
from shaftwright.workspace.provenance import Input, inputs_of

LEVELLED = "the levelled pressures"
_NAME = "Present"


@dataclass(frozen=True)
class PresentPressures:
    source: str = LEVELLED
    """In a few words, where the readings came from."""
    pressures_MPa: dict[str, float] = field(default_factory=dict)
    strains_ue: dict[str, float] = field(default_factory=dict)
    loads_kg: dict[str, float] = field(default_factory=dict)

    def cover(self, rig: Rig) -> bool:
        return not np.isnan(_by_name(self.pressures_MPa, rig.springs)).any()

    def arrays(self, model: LoadModel) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Pressures, strains and measured loads, in the rig's order and units. NaN means none."""
        rig = model.rig
        return (
            _by_name(self.pressures_MPa, rig.springs) if self.cover(rig) else model.reference_mpa,
            _by_name(self.strains_ue, rig.gauges),
            _by_name(self.loads_kg, rig.loads) / rig.kg_per_unit,
        )


PRESENT = Kind("present pressures", PresentPressures)


def present_item(project: Project) -> Item | None:
    return PRESENT.get(project, _NAME)


def own_item(item: Item | None, rig: Rig) -> Item | None:
    """`item`, unless it holds another rig's readings."""
    return item if item and PRESENT.load(item).cover(rig) else None


def present_of(item: Item | None, rig: Rig) -> PresentPressures:
    """Without readings of its own, a rig starts from its levelled pressures."""
    return PRESENT.load(own) if (own := own_item(item, rig)) else PresentPressures()


def save_present(
    project: Project, based_on: Item | None, content: PresentPressures, **options: Any
) -> Item:
    """`options` are those of `Kind.save`."""
    revision = based_on.revision if based_on else NEW
    return PRESENT.save(project, _NAME, content, revision=revision, **options)


def newest_row_of(watched: Item) -> PresentPressures:
    result = result_of(watched)
    source = f"{result.log}, {result.when(result.latest.seconds)}"
    return PresentPressures(source, result.latest.pressures_mpa, result.latest.strains_ue)


def log_is_unchanged(project: Project, watched: Item) -> bool:
    now = signals.TABLE_CONTENT.named(watched.name, signals.TABLES.get(project, watched.name))
    return any(used.digest == now.digest != "" for used in _log_input(project, watched))


def _log_input(project: Project, watched: Item) -> list[Input]:
    """The readings come from the log alone, so a new limit or model does not outdate them."""
    log = signals.TABLES.key, watched.name
    return [used for used in inputs_of(project, watched) if (used.kind, used.name) == log]


def take_present_from(project: Project, based_on: Item | None, watched: Item) -> Item:
    if (result := result_of(watched)).ends_frozen:
        raise frozen_error(watched.name, result.when(result.latest.seconds))
    content, inputs = newest_row_of(watched), _log_input(project, watched)
    return save_present(project, based_on, content, inputs=inputs, synthetic=watched.synthetic)


@PRESENT.in_format_1
def _inputs_in_format_1(project: Project, item: Item) -> list[Input]:
    name = PRESENT.load(item).source.rpartition(", ")[0]
    return [format_1.by_name(project, item, signals.TABLE_CONTENT, name)] if name else []


def advice_of(
    model: LoadModel, limits: Item | None, present: Item | None, raft: Item | None
) -> PressureAdvice:
    pressures, strains, measured = present_of(present, model.rig).arrays(model)
    return advise(
        model,
        pressures,
        load_limits(limits, model.rig),
        strains_ue=strains,
        measured=measured,
        raft=RAFTS.load(raft) if raft else None,
        ranges=spring_ranges(limits, model.rig),
    )


def add_example(project: Project) -> None:
    take_present_from(project, None, WATCHED_LOGS.items(project)[0])


def _by_name(readings: dict[str, float], names: tuple[str, ...]) -> np.ndarray:
    by_key = {name_key(name): reading for name, reading in readings.items()}
    return np.array([by_key.get(name_key(name), np.nan) for name in names])
