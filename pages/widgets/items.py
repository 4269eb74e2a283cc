"""Choosing, editing and deleting what a project stores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from pages.widgets.session import current_project
from pages.widgets.text import answer, plain, show_verdict, shown_errors
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import dependents, out_of_date


def pick_item(
    project: Project,
    kind: Kind[Any],
    label: str,
    *,
    key: str | None = None,
    among: Sequence[Item] | None = None,
    follow_new: bool = True,
) -> Item | None:
    """A choice among the items of a kind, or `among` some of them, or None if there is none.

    It starts on the newest, or on the first of `among`. With `follow_new`, it moves to an item
    that this tab or a job has just added. The choice holds across pages and a reload.
    """
    every = kind.items(project)
    stored = {item.name: item for item in (every if among is None else among)}
    key = key or kind.key
    known = st.session_state.get(f"known {key}", stored)
    st.session_state[f"known {key}"] = {item.name for item in every}
    if not stored:
        return None
    ours = (project.author, "") if follow_new else ()
    added = [name for name, item in stored.items() if name not in known and item.author in ours]
    linked = st.query_params.get(key)
    # An address that this control did not write is a link to one item.
    followed = linked if linked != st.session_state.get(f"linked {key}") else None
    wanted = (followed, *added, st.session_state.get(f"picked {key}"), *stored)
    name = next(name for name in wanted if name in stored)
    widget = f"pick {key}"
    st.session_state[widget] = st.session_state[f"picked {key}"] = name

    def remember() -> None:
        st.session_state[f"picked {key}"] = st.session_state[widget]

    st.selectbox(label, sorted(stored, key=str.casefold), key=widget, on_change=remember)
    if (len(stored) > 1 or linked) and linked != name:
        st.query_params[key] = name
    st.session_state[f"linked {key}"] = name
    return stored[name]


def opened(item: Item) -> Item:
    """The version of `item` that this tab is editing. Save with its revision.

    A rerun reads the newest version, and saving against that would overwrite another tab's work
    unseen. So the version first shown is kept until this tab saves or loads the newer one.
    """
    versions = st.session_state.setdefault("opened", {})
    key = (item.kind, item.name)
    if key not in versions or item.author == current_project().author:
        versions[key] = item
    if versions[key].revision != item.revision:
        answer(
            f"**{plain(item.name)}** was changed in another tab or by another person.", "caution"
        )
        st.button("Load the newer version", key=f"load {key}", on_click=versions.pop, args=(key,))
    return versions[key]


def show_if_out_of_date(project: Project, result: Item, cure: str = "") -> bool:
    """Say which of a stored result's inputs have changed, and whether any has.

    `cure` is a sentence, such as "Watch the log again."
    """
    if verdict := out_of_date(project, result):
        show_verdict(replace(verdict, detail=f"{verdict.detail} {cure}"))
    return verdict is not None


def forget_on_arrival(place: object) -> None:
    """A page that is entered anew starts from the newest versions."""
    if st.session_state.get("place") != place:
        st.session_state["place"] = place
        st.session_state["opened"] = {}


def model_download(model: Item) -> None:
    st.download_button(
        "Download the model",
        model.file.read_bytes,
        model.file.name,
        icon=":material/download:",
        on_click="ignore",
    )


def delete_button(
    project: Project, item: Item, label: str = "Delete", *, parts: Sequence[Item] = ()
) -> None:
    """`parts` are deleted with the item, as a model's tests are."""

    def delete() -> None:
        for each in (item, *parts):
            project.delete(each)

    if st.button(label, icon=":material/delete:", key=f"delete {item.kind} {item.name}"):
        left = [each for each in dependents(project, item) if each not in parts]
        confirm_deletion(", ".join(map(_named, (item, *parts))), delete, left)


def _named(item: Item) -> str:
    return f"the {item.noun} '{item.name}'"


@st.dialog("Delete for good?")
def confirm_deletion(what: str, delete: Callable[[], None], left: Sequence[Item] = ()) -> None:
    st.write(f"This deletes {plain(what)}. It cannot be undone.")
    if left:
        names = "".join(f"\n- {plain(_named(item))}" for item in left)
        answer(f"These depend on it, and will be out of date:\n{names}", "caution")
    with st.container(horizontal=True):
        confirmed = st.button("Yes, delete", type="primary")
        if st.button("Keep it"):
            st.rerun()
    if confirmed:
        with shown_errors():
            delete()
            st.rerun()
