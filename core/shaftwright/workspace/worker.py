"""The process that runs one job: `python -m shaftwright.workspace.worker WORKSPACE JOB`."""

import json
import os
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec

import psutil
from filelock import BaseFileLock, FileLock, Timeout

from shaftwright.errors import InputError
from shaftwright.progress import Progress
from shaftwright.workspace.jobs import Job
from shaftwright.workspace.store import Workspace

SLOTS = max(2, (os.cpu_count() or 1) // 4)
"""Jobs that run at once. Two at least, so that a long one does not hold up every quick one."""

_PROGRESS_SECONDS = 0.4


def run(workspace: Workspace, job_id: str) -> None:
    jobs = workspace.jobs
    # This write waits for the transaction that adds the job.
    if not jobs.update(job_id, "queued", "Waiting for another job to finish"):
        return
    slot = _free_slot(workspace)
    job = jobs.get(job_id)
    if job is None or not jobs.update(job_id, "running", "Starting"):
        return
    try:
        function, project = _function_of(job), workspace.project(job.project)
        function(project, _recorded(workspace, job_id), **json.loads(job.arguments))
    except InputError as error:
        jobs.update(job_id, "failed", str(error))
    except MemoryError:
        jobs.update(job_id, "failed", "The machine ran out of memory. Use a smaller setting.")
    except Exception as error:
        traceback.print_exc()
        cause = f"Unexpected {type(error).__name__}"
        jobs.update(job_id, "failed", f"{cause}. The workspace's log of job {job_id} has more.")
    else:
        jobs.update(job_id, "done", "Done", 1.0)
    finally:
        slot.release()


def _function_of(job: Job) -> Callable[..., object]:
    module, name = job.function.split(":")
    if not find_spec(module) or not hasattr(import_module(module), name):
        raise InputError("An earlier release started this job. Start it again from its page.")
    function: Callable[..., object] = getattr(import_module(module), name)
    return function


def _free_slot(workspace: Workspace) -> BaseFileLock:
    while True:
        for number in range(SLOTS):
            slot = FileLock(workspace.root / f"slot-{number}.lock")
            try:
                slot.acquire(timeout=0)
            except Timeout:
                continue
            return slot
        time.sleep(0.2)


def _recorded(workspace: Workspace, job_id: str) -> Progress:
    due = 0.0

    def record(fraction: float, words: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            workspace.jobs.update(job_id, "running", words, min(1.0, max(0.0, float(fraction))))
            due = time.monotonic() + _PROGRESS_SECONDS

    return record


if __name__ == "__main__":
    # Pages stay quick while a job takes every core.
    with suppress(psutil.AccessDenied):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
    run(Workspace(sys.argv[1]), sys.argv[2])
