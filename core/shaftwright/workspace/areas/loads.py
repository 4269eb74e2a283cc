"""A raft's campaign tables, its bearing-load models and their comparisons."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shaftwright.files.tables import Table
from shaftwright.learning.model_file import model_bytes
from shaftwright.loads import methods
from shaftwright.loads.campaign import Campaign
from shaftwright.loads.model import LoadModel
from shaftwright.progress import Progress
from shaftwright.results import State
from shaftwright.workspace.areas import signals
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.status import Status

if TYPE_CHECKING:
    import pandas as pd

    from shaftwright.loads.comparison import Comparison


@dataclass(frozen=True)
class LoadModelSummary:
    """What is stored beside a model's file, so that the overview need not open it."""

    method: str
    tables: tuple[str, ...]
    error: float
    unit: str
    checked_on: str
    caveat: str | None


MODELS = Kind("load model", LoadModelSummary)
MODEL, COMPARISON = MODELS.key, "load comparison"
ROLES = ("simulated", "calibration", "training", "zones")
"""The campaign's tables. One more role, "test", holds rows that no model learns from."""


def purpose(role: str) -> str:
    """What marks a stored table as the raft's."""
    return f"raft {role}"


def save_table(
    project: Project, role: str, frame: pd.DataFrame, *, synthetic: bool = False
) -> Item:
    """Store a computed table beside any older one. The page offers the newest of each role."""
    name = project.unused_name(signals.TABLE, f"Raft {role}")
    return signals.save_table(project, name, frame, purpose=purpose(role), synthetic=synthetic)


def newest_tables(project: Project, roles: Sequence[str] = ROLES) -> dict[str, Item]:
    stored = {item.data.get("purpose"): item for item in reversed(project.items(signals.TABLE))}
    return {role: stored[purpose(role)] for role in roles if purpose(role) in stored}


def campaign_from(
    items: Mapping[str, Item], read: Callable[[Item], Table] = signals.load_table
) -> Campaign:
    """The campaign of these tables, by role."""
    used = {role: item for role, item in items.items() if role in ROLES}
    synthetic = any(item.synthetic for item in used.values())
    tables = (read(used[role]) if role in used else None for role in ROLES)
    return Campaign.from_tables(*tables, synthetic=synthetic)


def save_model(project: Project, name: str, model: LoadModel, tables: Sequence[str] = ()) -> Item:
    """Store a model beside any older one, with what the overview says of it."""
    unit, checked_on = model.rig.load_units[0], model.card.settings["checked_on"]
    error = model.validation.mae_kg / model.rig.kg_per_unit[0]
    summary = LoadModelSummary(model.method, tuple(tables), error, unit, checked_on, model.caveat)
    name = project.unused_name(MODELS.key, name)
    file = (f"{name}.model", model_bytes(model.card, model.arrays()))
    return MODELS.save(project, name, summary, file=file, synthetic=model.card.synthetic)


def model_of(item: Item) -> LoadModel:
    return methods.open_model(item.file)


def comparison_of(item: Item) -> Comparison:
    from shaftwright.loads.comparison import Comparison

    return Comparison.from_data(item.data)


def train(
    project: Project,
    progress: Progress,
    *,
    tables: Mapping[str, str],
    method: str = "auto",
    search: bool = True,
    meta_learner: str = "residual",
    seed: int = 0,
) -> None:
    """A job. `tables` names the stored table of each role."""
    campaign, tuning = campaign_from(_items(project, tables)), methods.Tuning(search, meta_learner)
    model = methods.train(campaign, method, seed=seed, tuning=tuning, progress=progress)
    save_model(project, methods.METHODS[method].title, model, list(tables.values()))


def compare(
    project: Project,
    progress: Progress,
    *,
    tables: Mapping[str, str],
    chosen: Sequence[str],
    search: bool,
    meta_learners: Sequence[str],
    seed: int,
) -> None:
    """A job. Without a "test" table, rows are set aside."""
    from shaftwright.loads import comparison

    items = _items(project, tables)
    campaign, test = campaign_from(items), items.get("test")
    compared = comparison.compare(
        campaign,
        chosen,
        campaign.rig.trials(signals.load_table(test), loads=True) if test else None,
        seed=seed,
        search=search,
        meta_learners=meta_learners,
        progress=progress,
    )
    name = project.unused_name(COMPARISON, "With the search" if search else "With the preset")
    synthetic = any(item.synthetic for item in items.values())
    project.save(COMPARISON, name, compared.to_data(), synthetic=synthetic)


def add_example(project: Project) -> None:
    from shaftwright.loads.comparison import Comparison, Entry
    from shaftwright.loads.twin import Twin, paper_rig

    made = Twin.build(paper_rig(), seed=0).campaign()
    items = {
        role: save_table(project, role, getattr(made, role), synthetic=True)
        for role in (*ROLES, "test")
    }
    model = methods.train(campaign_from(items))
    save_model(project, "auto", model, [items[role].name for role in ROLES])
    test = model.rig.trials(signals.load_table(items["test"]), loads=True)
    tested_on = f"the {len(test)} rows of the test table"
    compared = Comparison(tuple(Entry.all_of(model, test)), tested_on, model.reference_mpa)
    project.save(COMPARISON, "auto alone", compared.to_data(), synthetic=True)


def status(project: Project) -> Status | None:
    item = project.latest(MODEL)
    if item is None:
        return None
    data = item.data
    if caveat := data["caveat"]:
        headline, detail = "Not fully checked on the rig", caveat.partition(". ")[0]
    else:
        headline = f"Predicted within {data['error']:.3g} {data['unit']} on average"
        detail = f"{item.name}, on {data['checked_on']}"
    state: State = "caution" if caveat else "good"
    return Status("Bearing loads", headline, detail, state, "bearing_loads", item.synthetic)


def _items(project: Project, tables: Mapping[str, str]) -> dict[str, Item]:
    return {role: project.require(signals.TABLE, name) for role, name in tables.items()}
