"""The stored items behind a report, for its first page."""

from collections.abc import Iterable
from dataclasses import replace

from shaftwright.files.text import quoted
from shaftwright.reports.document import Report
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import changes


def with_inputs(report: Report, project: Project, items: Iterable[Item | None]) -> Report:
    """`report`, naming the items that it shows, and each of them that is out of date."""
    used = list(dict.fromkeys(item for item in items if item))
    named = [f"The {item.noun} {quoted(item.name)}" for item in used]
    saved = [
        f"{n}, saved {at.saved_at:%Y-%m-%d %H:%M} UTC" for n, at in zip(named, used, strict=True)
    ]
    outdated = [
        f"{name} is out of date. {' '.join(found)}"
        for name, item in zip(named, used, strict=True)
        if (found := changes(project, item))
    ]
    return replace(
        report,
        inputs=[*saved, *report.inputs],
        synthetic=report.synthetic or any(item.synthetic for item in used),
        out_of_date=outdated,
    )
