"""The raft commissioning report of a project's items."""

from collections.abc import Sequence
from dataclasses import replace

from shaftwright.errors import InputError
from shaftwright.reports.document import Report
from shaftwright.reports.raft_commissioning import CommissioningRecord, commissioning_report
from shaftwright.results import Verdict
from shaftwright.workspace.areas import loads, pressure_advice
from shaftwright.workspace.areas.load_limits import limits_item, load_limits
from shaftwright.workspace.areas.load_logs import WATCHED_LOGS, model_name, result_of
from shaftwright.workspace.areas.raft import RAFTS, design_of, raft_of
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import changes
from shaftwright.workspace.report_inputs import with_inputs


def report(project: Project, item: Item) -> Report:
    """Of a raft as designed, or of a load model with its watched logs and its pressure advice."""
    if item.kind == RAFTS.key:
        drawn = commissioning_report(CommissioningRecord(design_of(item)), project.name)
        return with_inputs(drawn, project, [item])
    logs = [at for at in WATCHED_LOGS.items(project) if model_name(at) == item.name]
    return _report(project, item, logs, with_advice=True)


def log_report(project: Project, watched: Item) -> Report:
    """Of one watched log, with the model that watched it."""
    model = loads.MODELS.get(project, model_name(watched))
    return _report(project, model, [watched], with_advice=False)


def _report(
    project: Project, model: Item | None, logs: Sequence[Item], *, with_advice: bool
) -> Report:
    current = [result_of(log) for log in logs if not changes(project, log)]
    notices = [_outdated(project, log) for log in logs if changes(project, log)]
    record, used = CommissioningRecord(logs=current, notices=notices), [model, *logs]
    if model:
        trained, stored = loads.model_of(model), limits_item(project)
        raft, limits = raft_of(project, trained.rig), load_limits(stored, trained.rig)
        record = replace(
            record, design=design_of(raft) if raft else None, model=trained, limits=limits
        )
        used += [raft, stored]
        if with_advice and limits.are_set:
            present = pressure_advice.own_item(pressure_advice.present_item(project), trained.rig)
            used.append(present)
            try:
                if present and (changed := changes(project, present)):
                    raise InputError(f"The present pressures are out of date. {' '.join(changed)}")
                advice = pressure_advice.advice_of(trained, stored, present, raft)
                source = pressure_advice.present_of(present, trained.rig).source
                record = replace(record, advice=advice, advised_from=source)
            except InputError as error:
                notices.append(Verdict("There is no pressure advice", "caution", str(error)))
    return with_inputs(commissioning_report(record, project.name), project, used)


def _outdated(project: Project, log: Item) -> Verdict:
    """An open alarm must not vanish because a limit was edited. A good verdict is withdrawn."""
    said, detail = result_of(log).conclusion, " ".join(changes(project, log))
    if said.state in ("bad", "caution"):
        detail += f" Before that, the log was found as follows. {said.headline}. {said.detail}"
    return Verdict(f"{log.name}: out of date", "caution", f"{detail} Watch the log again.")
