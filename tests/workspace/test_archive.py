import io
import json
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwright.errors import InputError
from shaftwright.workspace.archive import export_project, import_project
from shaftwright.workspace.store import Workspace


def contents(project):
    return [
        (item.kind, item.name, item.text, item.synthetic, item.saved_at)
        + ((item.path.name, item.path.read_bytes()) if item.path else ())
        for item in project.items()
    ]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    project = Workspace(tmp_path_factory.mktemp("source")).create_project("船体 12")
    project.save("recording", "a/b", {"rate": 0.1 + 0.2}, file=("135.mat", bytes(range(256))))
    project.save("session", "Tuesday", {"readings": [1, float("nan"), None]}, synthetic=True)
    return project


def packed(project, **replaced):
    honest, changed = io.BytesIO(), io.BytesIO()
    export_project(project, honest)
    with zipfile.ZipFile(honest) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | replaced).items():
            new.writestr(name, content)
    return changed


def test_a_project_imports_whole_and_replaces_nothing(source, tmp_path, cli):
    archive, elsewhere = tmp_path / "hull.zip", tmp_path / "elsewhere"
    cli("project", "export", source.name, "--out", archive, "--workspace", source.workspace.root)
    for name in ("船体 12", "船体 12 (2)"):
        done = cli("project", "import", archive, "--workspace", elsewhere, "--json")
        assert done.json["name"] == name
        assert contents(Workspace(elsewhere).project(name)) == contents(source)
    assert len(cli("project", "list", "--workspace", elsewhere, "--json").json) == 2


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"../outside.txt": "x"}, "points outside"),
        ({"C:\\outside.txt": "x"}, "points outside"),
        ({"files/1/135.mat": bytes(60_000_000)}, "unpacks to"),
        ({"project.json": json.dumps({"format_version": 99})}, "newer Shaftwright"),
        ({"data/0.json": "[" * 100_000}, "cannot be read"),
    ],
    ids=["parent", "drive", "bomb", "newer", "nested"],
)
def test_a_hostile_archive_is_refused_and_leaves_nothing(source, tmp_path, members, cause):
    workspace = Workspace(tmp_path / "workspace")
    with pytest.raises(InputError, match=cause):
        import_project(workspace, packed(source, **members), "bad.zip")
    assert workspace.projects() == [] and [*tmp_path.iterdir()] == [workspace.root]
    assert [*workspace.root.glob("files/*"), *workspace.root.glob("incoming/*")] == []


@given(place=st.floats(0, 1, exclude_max=True), flip=st.integers(1, 255))
def test_a_damaged_archive_imports_whole_or_gives_a_clear_error(source, place, flip):
    raw = bytearray(packed(source).getvalue())
    raw[int(place * len(raw))] ^= flip
    try:
        imported = import_project(source.workspace, io.BytesIO(raw), "bad.zip")
    except InputError as error:
        assert "bad.zip" in str(error) or "135.mat" in str(error)
    else:
        assert contents(imported) == contents(source)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_a_bomb_and_a_tampered_model_are_refused_under_a_memory_cap(source, tmp_path, test_data):
    bomb = packed(source)
    with (
        zipfile.ZipFile(bomb, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("files/9/zeros", "w") as member,
    ):
        for _ in range(60):
            member.write(bytes(10_000_000))
    (tmp_path / "bomb.zip").write_bytes(bomb.getvalue())
    header = json.dumps({"w": {"dtype": "F64", "shape": [10**10], "data_offsets": [0, 8 * 10**10]}})
    (tmp_path / "model").write_bytes(len(header).to_bytes(8, "little") + header.encode())
    capped = (
        "import resource; resource.setrlimit(resource.RLIMIT_DATA, (500_000_000,) * 2);"
        "resource.setrlimit(resource.RLIMIT_CPU, (15, 15));"
        "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1';"
        "from shaftwright.cli import main; main()"
    )
    for cause, *arguments in (
        ("unpacks to", "project", "import", "bomb.zip", "--workspace", "w"),
        ("cut short", "loads", "predict", "model", test_data / "raft" / "test.csv", "--out", "o"),
    ):
        command = [sys.executable, "-c", capped, *arguments]
        refused = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert refused.returncode == 2 and cause in refused.stderr
