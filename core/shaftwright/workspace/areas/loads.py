"""A raft's campaign tables, its bearing-load models and their comparisons."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from shaftwright.files.tables import Table
from shaftwright.loads import comparison
from shaftwright.loads.campaign import Campaign
from shaftwright.loads.method_table import METHODS
from shaftwright.loads.methods import LoadModel
from shaftwright.progress import Progress
from shaftwright.workspace.areas import format_1, signals
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import Input
from shaftwright.workspace.status import Topic

ROLES = ("simulated", "calibration", "training", "zones")
"""The campaign's tables. One more role, "test", holds rows that no model learns from."""


@dataclass(frozen=True)
class StoredLoadModel:
    """What is kept beside a model's file. `tables` names those that it learnt from."""

    method: str
    tables: tuple[str, ...]


MODELS = Kind("load model", StoredLoadModel)
COMPARISONS = Kind("load comparison", comparison.LoadComparison)


def purpose(role: str) -> str:
    """What marks a stored table as the raft's."""
    return f"raft {role}"


def save_table(
    project: Project, role: str, frame: pd.DataFrame, *, synthetic: bool = False
) -> Item:
    """Store a computed table beside any older one. It becomes the chosen table of its role."""
    name = project.unused_name(signals.TABLES.key, f"Raft {role}")
    return signals.save_table(project, name, frame, purpose=purpose(role), synthetic=synthetic)


def chosen_tables(project: Project) -> dict[str, Item]:
    return {role: at for role in ROLES if (at := signals.chosen_table(project, purpose(role)))}


def campaign_from(
    items: Mapping[str, Item], read: Callable[[Item], Table] = signals.load_table
) -> Campaign:
    """The campaign of these tables, by role."""
    synthetic = any(items[role].synthetic for role in ROLES if role in items)
    tables = (read(items[role]) if role in items else None for role in ROLES)
    return Campaign.from_tables(*tables, synthetic=synthetic)


def save_model(project: Project, name: str, model: LoadModel, tables: Iterable[Item] = ()) -> Item:
    """Store a model beside any older one."""
    name, tables = project.unused_name(MODELS.key, name), list(tables)
    stored = StoredLoadModel(model.method, tuple(table.name for table in tables))
    file, inputs = (f"{name}.model", model.to_bytes()), map(signals.TABLE_CONTENT.of, tables)
    return MODELS.add(
        project, name, stored, file=file, inputs=inputs, synthetic=model.card.synthetic
    )


@lru_cache(maxsize=16)
def model_of(item: Item) -> LoadModel:
    return LoadModel.load(item.file)


TOPICS = (Topic("Bearing loads", "bearing_loads", MODELS, lambda _, at: model_of(at).conclusion),)


def train(
    project: Project,
    progress: Progress,
    *,
    tables: Mapping[str, str],
    method: str = "auto",
    **options: Any,
) -> None:
    """A job. `tables` names the stored table of each role. `options` go to `LoadModel.train`."""
    items = {
        role: signals.TABLES.require(project, tables[role]) for role in ROLES if role in tables
    }
    model = LoadModel.train(campaign_from(items), method, progress=progress, **options)
    save_model(project, METHODS[method].title, model, items.values())


def compare(
    project: Project,
    progress: Progress,
    *,
    tables: Mapping[str, str],
    chosen: Sequence[str],
    **options: Any,
) -> None:
    """A job. Without a "test" table, rows are set aside. `options` go to `comparison.compare`."""
    items = {role: signals.TABLES.require(project, name) for role, name in tables.items()}
    campaign, test = campaign_from(items), items.get("test")
    rows = campaign.rig.trials(signals.load_table(test), loads=True) if test else None
    compared = comparison.compare(campaign, chosen, rows, progress=progress, **options)
    name = "With the search" if options.get("search", True) else "With the preset"
    _save_comparison(project, name, compared, items)


def _save_comparison(
    project: Project, name: str, compared: comparison.LoadComparison, tables: Mapping[str, Item]
) -> None:
    inputs = map(signals.TABLE_CONTENT.of, tables.values())
    synthetic = any(table.synthetic for table in tables.values())
    COMPARISONS.add(project, name, compared, inputs=inputs, synthetic=synthetic)


@MODELS.in_format_1
def _model_inputs(project: Project, model: Item) -> Iterator[Input]:
    for name in MODELS.load(model).tables:
        yield format_1.by_name(project, model, signals.TABLE_CONTENT, name)


@COMPARISONS.in_format_1
def _comparison_inputs(project: Project, compared: Item) -> Iterator[Input]:
    """Format 1 named no tables. The page had offered the newest of each role at the time."""
    older = [at for at in signals.TABLES.items(project) if at.revision < compared.revision]
    newest = {signals.TABLES.load(table).purpose: table for table in reversed(older)}
    offered = (newest.get(purpose(role)) for role in (*ROLES, "test"))
    return map(signals.TABLE_CONTENT.of, filter(None, offered))


def add_example(project: Project) -> None:
    from shaftwright.loads.twin import Twin
    from shaftwright.mechanics.raft import Raft

    made = vars(Twin.build(Raft.example()).campaign())
    items = {
        role: save_table(project, role, made[role], synthetic=True) for role in (*ROLES, "test")
    }
    campaign = campaign_from(items)
    model = LoadModel.train(campaign)
    save_model(project, "auto", model, (items[role] for role in ROLES))
    test = model.rig.trials(signals.load_table(items["test"]), loads=True)
    compared = comparison.compare(campaign, list(METHODS), test, search=False)
    _save_comparison(project, "A short run, with the preset", compared, items)
