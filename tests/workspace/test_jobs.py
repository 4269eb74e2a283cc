import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.workspace import chores


@pytest.fixture
def jobs(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    yield project.workspace.jobs
    for job in project.jobs():
        project.workspace.jobs.cancel(job)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def halfway(project, jobs):
    job = project.submit(chores.wait_for_leave, "Training")
    until(lambda: jobs.get(job.id).words == "Halfway")
    return jobs.get(job.id)


def test_a_job_runs_in_another_process(project, jobs):
    assert jobs.wait(project.submit(chores.add, "Sum", numbers=[1, 2]), 60).state == "done"
    result = project.get("sum", "result").data
    assert result["sum"] == 3 and result["pid"] != os.getpid()


def test_bad_input_fails_the_job_with_its_message(project, jobs):
    job = jobs.wait(project.submit(chores.refuse, "Training"), 60)
    assert (job.state, job.words) == ("failed", "a.csv, row 3: no unit.")


def test_a_job_that_only_an_earlier_release_knew_says_so(project, jobs):
    job = jobs.submit(project.id, "shaftwright.workspace.areas.health:read_upload", "Old", "{}")
    assert "earlier release" in jobs.wait(job, 60).words


def test_progress_double_click_and_cancel(project, jobs):
    job = halfway(project, jobs)
    assert (job.state, job.fraction) == ("running", 0.5)
    assert project.submit(chores.wait_for_leave, "Training").id == job.id
    jobs.cancel(job)
    until(lambda: not psutil.pid_exists(job.pid))
    assert jobs.get(job.id).state == "cancelled"


def test_a_killed_worker_leaves_a_failed_job_that_can_be_rerun(project, jobs):
    job = halfway(project, jobs)
    psutil.Process(job.pid).kill()
    assert jobs.wait(job, 60).state == "failed"
    assert project.items("model") == []
    project.save("leave", "granted")
    assert jobs.wait(jobs.rerun(job), 60).state == "done"
    assert project.get("model", "trained").path.read_bytes() == b"weights"


def test_a_job_outlives_the_app_that_started_it(project, jobs):
    script = (
        "import sys; from shaftwright.workspace.store import Workspace;"
        "from tests.workspace import chores;"
        "Workspace(sys.argv[1]).project('Hull 12').submit(chores.wait_for_leave, 'Training')"
    )
    subprocess.run([sys.executable, "-c", script, project.workspace.root], check=True)
    project.save("leave", "granted")
    assert jobs.wait(project.jobs()[0], 60).state == "done"
