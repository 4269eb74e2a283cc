"""What only real browsers show: escaping, dialogs, downloads and many users at once."""

import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from shaftwright.workspace.areas import alignment
from shaftwright.workspace.store import Workspace
from tests import driving
from tests.workspace import chores

pytestmark = pytest.mark.browser

TYPED = "*a* <b>b</b> [c](d) ![e](f) $g$ :red[h] :smile: www.example.com a@example.com --> `i`"


def test_typed_markup_stays_text(browser_app):
    browser_app.project.workspace.rename_project(browser_app.project, TYPED)
    title = browser_app.open("overview").locator("h1")
    assert title.inner_text().replace("\u2060", "").strip() == TYPED
    assert title.locator("em, b, img, code, .katex, a:not([href^='#'])").count() == 0


def test_a_project_exports_imports_and_is_deleted_only_after_asking(browser_app, tmp_path):
    project, workspace = browser_app.project, browser_app.project.workspace
    project.save("table", "Kept", file=("kept.csv", b"a,b"))
    page = browser_app.open("project_files")
    page.get_by_role("tab", name="Export and import").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export this project").click()
    download.value.save_as(archive := tmp_path / "hull.zip")
    assert zipfile.ZipFile(archive).read("files/0/kept.csv") == b"a,b"
    page.locator("input[type=file]").set_input_files(archive)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page).not_to_have_url(f"{browser_app.url}/project_files?project={project.id}")
    copy = workspace.project(f"{project.name} (2)")
    assert copy.get("table", "Kept").path.read_bytes() == b"a,b"

    browser_app.reload()
    page.get_by_role("tab", name="Project", exact=True).click()
    browser_app.click("Delete this project")
    expect(page.get_by_role("dialog")).to_contain_text(copy.name)
    assert copy in workspace.projects()
    browser_app.click("Yes, delete")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert copy not in workspace.projects() and project in workspace.projects()


def test_ten_browsers_work_at_once_while_a_job_runs(browser, example, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    practice = example.require(alignment.SESSIONS.key, alignment.EXAMPLE_PRACTICE)
    names = [f"Crew{number}" for number in range(9)]
    for name in names:
        data = practice.data | {"name": name, "entries": []}
        example.save(alignment.SESSIONS.key, name, data, file=practice.file)
    names.append(names[0])  # The tenth browser works on the first one's session.
    job = example.submit(chores.train_until_leave, "Training")

    with driving.serving(example.workspace.root, "--share", env={"SHAFTWRIGHT_TOKEN": "t"}) as app:
        tabs = [driving.Tab(browser, app.url, example, 820) for _ in names]
        for tab, name in zip(tabs, names, strict=True):
            query = f"token=t&project={example.id}&{alignment.SESSIONS.key}={name}"
            tab.page.goto(f"{app.url}/engine_alignment?{query}", wait_until="commit")
        notes = [tab.page.get_by_role("textbox", name="Note") for tab in tabs]
        for number, note in enumerate(notes):
            expect(note).to_have_value("")
            note.fill(f"Typed in browser {number}")
        for tab in tabs[:9]:
            tab.page.get_by_role("button", name="Save the readings").click()
        for tab in tabs[:9]:
            expect(tab.page.get_by_test_id("stAlert").first).not_to_contain_text("Take the first")
        tabs[9].click("Save the readings")
        expect(tabs[9].page.get_by_text("so nothing was changed here")).to_be_visible()
        expect(notes[9]).to_have_value("Typed in browser 9")
        assert example.workspace.jobs.get(job.id).state == "running"
        for tab in tabs:
            tab.page.close()

    # The app was killed. Its entries are there, and its job goes on.
    reopened = Workspace(example.workspace.root).project(example.id)
    for number, name in enumerate(names[:9]):
        (entry,) = alignment.SESSIONS.load(reopened.require(alignment.SESSIONS.key, name)).entries
        assert entry.circumstances.note == f"Typed in browser {number}"
    reopened.save("leave", "granted")
    assert reopened.workspace.jobs.wait(job, 120).state == "done"
