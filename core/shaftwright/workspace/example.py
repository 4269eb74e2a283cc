"""Rebuilds the example vessel's archive, by running each area's `add_example`.

    python -m shaftwright.workspace.example [AREA ...]

It needs the extra `networks`. With areas named, the others keep their items from the archive.
"""

import argparse
import hashlib
import inspect
import io
import json
import time
import zipfile
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from shaftwright.files.atomic import atomic_stream
from shaftwright.workspace import areas
from shaftwright.workspace.archive import export_project
from shaftwright.workspace.project import Project
from shaftwright.workspace.store import Workspace
from shaftwright.workspace.vessel import EXAMPLE_ARCHIVE, EXAMPLE_NAME, add_example

_RECORD = "areas.json"
"""A member of the archive. For each area: a digest of its `add_example`, and the items it saved."""


def rebuild(names: Collection[str] = areas.NAMES, out: Path = EXAMPLE_ARCHIVE) -> None:
    """Run the named areas, and any whose `add_example` has changed."""
    outdated, record = outdated_areas(), _read_record()
    with TemporaryDirectory() as folder:
        old = add_example(Workspace(Path(folder, "old"))) if record else None
        project = Workspace(Path(folder, "new")).create_project(EXAMPLE_NAME)
        new_record = {}
        for name, area in _with_examples().items():
            before, started = set(project.items()), time.process_time()
            if old is None or name in names or name in outdated:
                area.add_example(project)
                print(f"{name}: {time.process_time() - started:.1f} s of processor time")
            else:
                for item in (old.require(*key) for key in record[name]["items"]):
                    kept: dict[str, Any] = {"file": item.path, "synthetic": item.synthetic}
                    project.save(item.kind, item.name, item.data, **kept)
            saved = [(at.kind, at.name) for at in reversed(project.items()) if at not in before]
            new_record[name] = {"code": _code_digest(area), "items": saved}
        _write(project, new_record, out)


def outdated_areas() -> list[str]:
    """Those whose `add_example` is not the one that made the archive."""
    built = {name: entry["code"] for name, entry in _read_record().items()}
    return [name for name, at in _with_examples().items() if built.get(name) != _code_digest(at)]


def _with_examples() -> dict[str, ModuleType]:
    modules = zip(areas.NAMES, areas.load_all(), strict=True)
    return {name: area for name, area in modules if hasattr(area, "add_example")}


def _code_digest(area: ModuleType) -> str:
    return hashlib.sha256(inspect.getsource(area.add_example).encode()).hexdigest()


def _read_record() -> dict[str, Any]:
    if not EXAMPLE_ARCHIVE.exists():
        return {}
    return json.loads(zipfile.Path(EXAMPLE_ARCHIVE, _RECORD).read_bytes())


def _write(project: Project, record: dict[str, Any], out: Path) -> None:
    """An export, compressed because it is shipped."""
    export_project(project, exported := io.BytesIO())
    with (
        zipfile.ZipFile(exported) as source,
        atomic_stream(out) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for member in source.namelist():
            archive.writestr(member, source.read(member))
        archive.writestr(_RECORD, json.dumps(record))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(areas.NAMES))
    chosen = parser.parse_args().areas
    if unknown := set(chosen) - set(areas.NAMES):
        parser.error(f"there is no area {unknown.pop()}. Choose from {', '.join(areas.NAMES)}")
    rebuild(chosen or areas.NAMES)
    print(f"Wrote {EXAMPLE_ARCHIVE}: {EXAMPLE_ARCHIVE.stat().st_size / 1e6:.1f} MB")
