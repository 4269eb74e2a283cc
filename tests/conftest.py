import json
import os
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from shaftwright.cli import main
from shaftwright.workspace.store import Workspace
from shaftwright.workspace.vessel import add_example
from tests import driving

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """The command line, in this process: `cli("shaft", "solve", path, "--json").json`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def test_data():
    return Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public recordings are not in ../shared/data")
    return folder


@pytest.fixture
def project(tmp_path):
    """An empty project in a workspace of its own."""
    return Workspace(tmp_path / "workspace").create_project("Hull 12")


@pytest.fixture
def open_page():
    return driving.open_page


@pytest.fixture(scope="session")
def browser():
    if not driving.find_chromium():
        if os.environ.get("CI"):
            pytest.fail("Chromium is not installed")
        pytest.skip("no Chromium was found: put it on PATH, or name it in CHROMIUM")
    with driving.chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("served") / "workspace")
    workspace.create_project("First")
    with driving.serving(workspace.root) as running:
        running.workspace = workspace
        yield running


@pytest.fixture
def browser_app(browser, server):
    """A `driving.Tab` on the real app, in an empty `.project` that a test may fill first."""
    project = server.workspace.create_project(f"Hull {uuid.uuid4().hex[:6]}")
    tab = driving.Tab(browser, server.url, project)
    yield tab
    tab.page.close()
    for job in project.jobs():
        server.workspace.jobs.cancel(job)


@pytest.fixture
def example(tmp_path):
    """The example vessel from its archive, in a workspace of its own."""
    return add_example(Workspace(tmp_path / "with example"))
