"""Pages whose stored results belong to one channel of a recording."""

from typing import Any

import streamlit as st

from pages.widgets.items import delete_button, show_if_out_of_date
from pages.widgets.uploads import pick_channel, recording_of, recording_upload
from shaftwright.errors import InputError
from shaftwright.files.recordings import Channel
from shaftwright.workspace.areas import signals
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project

CHOSEN_RESULT = "result"
"""The key for `pick_item`, where a channel has several results."""


def pick_signal(project: Project, kind: Kind[Any]) -> tuple[Item, Channel] | None:
    """A recording and its channel. A link to a result of `kind` selects that result's."""
    if linked := kind.get(project, st.query_params.get(kind.key, "")):
        _follow(project, kind, linked)
    item = recording_upload(project)
    return (item, pick_channel(recording_of(item))) if item else None


def _follow(project: Project, kind: Kind[Any], result: Item) -> None:
    stored = kind.load(result)
    try:
        recording = signals.RECORDINGS.require(project, stored.recording)
        st.session_state["channel"] = recording_of(recording).channel(stored.channel).name
    except InputError:
        # No choice on the page leads to this result any more.
        if show_if_out_of_date(project, result, f"So the {result.noun} no longer counts."):
            delete_button(project, result, f"Delete the {result.noun}")
        return
    del st.query_params[kind.key]
    st.query_params.update({"recording": recording.name, CHOSEN_RESULT: result.name})
