"""Background jobs on a page: progress, cancel, and rerun after a failure."""

from collections.abc import Callable

import streamlit as st

from pages.widgets.text import answer, plain, plain_label
from shaftwright.workspace.jobs import Job, function_name
from shaftwright.workspace.project import Project


def job_panel(project: Project, *functions: Callable[..., object]) -> bool:
    """Show the unfinished jobs of `functions`, or all of them, and say whether one is at work.

    Call it after the button that submits. The page reruns when a job ends.
    """
    names = set(map(function_name, functions))
    jobs = [job for job in project.jobs() if not names or job.function in names]
    active = [job.id for job in jobs if job.active]
    if active:
        _progress(project, active)
    for job in jobs:
        if job.state in ("failed", "cancelled"):
            _stopped(project, job)
    return bool(active)


@st.fragment(run_every=0.7)
def _progress(project: Project, ids: list[str]) -> None:
    jobs = [job for job in project.jobs() if job.id in ids and job.active]
    if len(jobs) < len(ids):
        st.rerun()
    for job in jobs:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.progress(job.fraction, f"**{plain_label(job.title)}** · {plain_label(job.words)}")
            st.button(
                "Cancel",
                key=f"cancel {job.id}",
                on_click=project.workspace.jobs.cancel,
                args=(job,),
            )


def _stopped(project: Project, job: Job) -> None:
    jobs = project.workspace.jobs
    if job.state == "failed":
        answer(f"**{plain(job.title)}** failed. {plain(job.words)}", "bad")
    else:
        answer(f"**{plain(job.title)}** was cancelled.")
    with st.container(horizontal=True):
        if st.button("Run again", key=f"rerun {job.id}"):
            jobs.rerun(job)
            st.rerun()
        st.button("Dismiss", key=f"dismiss {job.id}", on_click=jobs.dismiss, args=(job,))
