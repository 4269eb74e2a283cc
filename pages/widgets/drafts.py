"""Tables and input fields whose edits the project keeps until they are saved or discarded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.session import browser_id
from pages.widgets.tables import edit_table
from pages.widgets.text import answer, plain, shown_errors
from shaftwright.workspace.drafts import Draft
from shaftwright.workspace.project import Conflict, Item, Project


class KeptEdits:
    """One editor of `item`. Draw its parts, then `show_notice`, and `discard` after a save.

    Edits are stored in callbacks, which run even when the same click leaves the page.
    """

    def __init__(self, project: Project, item: Item) -> None:
        self._draft = Draft(project, item, browser_id())
        self._kept = self._draft.parts()
        self._stored: dict[str, object] = {}
        self._unsaved: list[str] = []
        self._is_discarded = False

    @property
    def unsaved(self) -> bool:
        return bool(self._unsaved)

    def table(self, title: str, frame: pd.DataFrame, **options: Any) -> pd.DataFrame:
        stored = {"columns": list(frame), "rows": _rows(frame)}
        key, start = self._start(title, stored, lambda kept: kept["columns"] == stored["columns"])
        shown = pd.DataFrame(start["rows"], columns=frame.columns, dtype=object)
        shown = shown.astype(dict.fromkeys(frame.select_dtypes(bool), bool))

        def keep() -> None:
            rows = _rows(_edited(shown, st.session_state[key]))
            self._keep(title, {**stored, "rows": rows})

        return edit_table(shown, key, on_change=keep, **options)

    def text(self, title: str, label: str, text: str, **options: Any) -> str:
        return self.field(st.text_area, title, text, label, **options)

    def field(
        self, widget: Callable[..., Any], title: str, stored: Any, *arguments: Any, **options: Any
    ) -> Any:
        """A Streamlit input, such as `st.text_input`, that starts at the JSON value `stored`.

        Do not put it in a form: a form tells the server nothing until it is sent.
        """
        key, start = self._start(title, stored, lambda _: True)
        st.session_state.setdefault(key, start)

        def keep() -> None:
            self._keep(title, st.session_state[key])

        return widget(*arguments, key=key, on_change=keep, **options)

    def show_notice(self) -> None:
        """Name the parts whose saving would undo a save that was made after they were begun."""
        begun = {at: self._kept[at]["before"] for at in self._unsaved if at in self._kept}
        overtaken = [title for title, before in begun.items() if before != self._stored[title]]
        if overtaken:
            answer(
                f"**{plain(', '.join(overtaken))}:** other values were saved after you began these "
                "edits. Saving puts what you see here in their place.",
                "caution",
            )

    def discard_button(self) -> None:
        key = f"discard {next(iter(self._stored))}"
        if st.button("Discard", icon=":material/undo:", key=key):
            self.discard()
            st.rerun()

    def discard(self) -> None:
        self._draft.discard(self._unsaved)
        self._is_discarded = True
        for title in self._stored:
            st.session_state[f"discards {title}"] = st.session_state.get(f"discards {title}", 0) + 1

    def _start(self, title: str, stored: object, fits: Callable[[Any], bool]) -> tuple[str, Any]:
        """A widget's key and first value. That value must stay while the widget holds edits."""
        item, state = self._draft.item, st.session_state
        key = f"{title} {item.revision} {state.get(f'discards {title}', 0)}"
        kept = self._kept.get(title, {"edited": stored})["edited"]
        kept = kept if fits(kept) else stored
        if key not in state or state.get(f"start of {title}", ("",))[0] != key:
            state[f"start of {title}"] = key, kept
            state[f"shown of {title}"] = kept
        self._stored[title] = stored
        # What another browser tab has kept meanwhile is not this one's to save or discard.
        if state[f"shown of {title}"] != stored:
            self._unsaved.append(title)
        return state[f"start of {title}"]

    def _keep(self, title: str, edited: object) -> None:
        if self._is_discarded:  # A browser may report an edit again after it was saved.
            return
        st.session_state[f"shown of {title}"] = edited
        self._draft.keep(title, self._stored[title], edited)


@contextmanager
def saving(project: Project, item: Item) -> Iterator[None]:
    """Show why a save is refused. If `item` has changed, the page offers the newer version."""
    with shown_errors():
        try:
            yield
        except Conflict:
            newest = project.get(item.kind, item.name)
            if newest is None or newest.revision == item.revision:
                raise
            st.toast(
                "Not saved. Load the newer version, then save again.",
                icon=":material/warning:",
                duration="long",
            )
            st.rerun()


def _rows(frame: pd.DataFrame) -> list[list[Any]]:
    return frame.astype(object).where(frame.notna(), "").to_numpy().tolist()


def _edited(frame: pd.DataFrame, edits: dict[str, Any]) -> pd.DataFrame:
    """`frame` after the edits that `st.data_editor` holds in the session's state."""
    rows = frame.to_dict("records")
    for row, cells in edits["edited_rows"].items():
        rows[int(row)] |= cells
    rows = [cells for row, cells in enumerate(rows) if row not in edits["deleted_rows"]]
    edited = pd.DataFrame([*rows, *edits["added_rows"]], columns=frame.columns, dtype=object)
    return edited.fillna(dict.fromkeys(frame.select_dtypes(bool), False))
