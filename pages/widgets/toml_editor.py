"""Adding, editing and saving a model that is a TOML file: in tables, or as its text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic

import pandas as pd
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.drafts import KeptEdits, saving
from pages.widgets.items import delete_button, opened, pick_item
from pages.widgets.session import browser_id
from pages.widgets.tables import whole_if_short
from pages.widgets.text import (
    answer,
    plain,
    plain_label,
    show_input_error,
    shown_errors,
    synthetic_mark,
)
from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.text import decode
from shaftwright.workspace.drafts import Draft
from shaftwright.workspace.file_store import safe_file_name
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import NEW, Item, Project
from shaftwright.workspace.toml_kind import Model, TomlKind

Tables = Mapping[str, pd.DataFrame]


def open_item(
    project: Project,
    store: TomlKind[Model],
    label: str,
    examples: Mapping[str, str],
    example_text: Callable[[str], str],
    owned: Sequence[Kind[Any]] = (),
) -> Item:
    """The chosen item, under a bar to pick, add, download and delete. With none, the page stops.

    `examples` holds each example's title by its name. Items of the `owned` kinds that have this
    item's name are deleted with it.
    """
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        picked = pick_item(project, store, label)
    if picked is None:
        answer(f"This project has no {label.lower()} yet. Start from the nearest example.")
        _add(project, store, examples, example_text)
        st.stop()
    with st.container():  # always there, so that a notice does not reset the tabs below
        item = opened(picked)
    with bar:
        with st.popover("New", icon=":material/add:"):
            _add(project, store, examples, example_text)
        st.download_button(
            "File",
            store.text(item),
            file_name=safe_file_name(f"{item.name}.toml"),
            icon=":material/download:",
            on_click="ignore",
        )
        parts = [part for kind in owned if (part := kind.get(project, item.name))]
        delete_button(project, item, parts=parts)
    with st.container(horizontal=True, vertical_alignment="center"):
        synthetic_mark(item.synthetic)
        if unsaved := Draft(project, item, browser_id()).parts():
            st.badge(f"Unsaved edits: {', '.join(unsaved)}", icon=":material/edit:", color="orange")
        if note := store.load(item).note:
            st.caption(plain(note))
    return item


def _add(
    project: Project,
    store: TomlKind[Model],
    examples: Mapping[str, str],
    example_text: Callable[[str], str],
) -> None:
    for name, title in examples.items():
        if st.button(title, key=f"start from {name}", icon=":material/add:"):
            store.add_text(project, example_text(name), name)
            st.rerun()
    turn = st.session_state.setdefault("toml uploads", 0)
    file = st.file_uploader(
        "Or upload a TOML file",
        key=f"{store.key} upload {turn}",
        max_upload_size=limits.TEXT_BYTES // limits.MEGABYTE,
    )
    if file is not None:
        with shown_errors():
            text = decode(file.getvalue(), file.name).replace("\r\n", "\n").replace("\r", "\n")
            store.add_text(project, text, file.name)
            st.session_state["toml uploads"] = turn + 1
            st.rerun()


def save_button(
    project: Project,
    store: TomlKind[Model],
    item: Item,
    model: Model,
    label: str,
    text: str = "",
    edits: KeptEdits | None = None,
) -> None:
    """Save over `item`, or beside it under another name. Without `text`, its comments are kept."""
    renamed = model.name != item.name
    shown = f"Save a copy as {plain_label(model.name)}" if renamed else label
    if st.button(shown, type="primary", icon=":material/save:", key=f"{label} {item.name}"):
        with saving(project, item):
            text = text or model.to_toml(store.text(item))
            store.save_text(project, text, model.name, NEW if renamed else item.revision)
            if edits:
                edits.discard()
            st.toast(f"Saved {plain(model.name)}", icon=":material/check:")
            st.rerun()


@dataclass(frozen=True)
class Editor(Generic[Model]):
    """How one kind of model is edited.

    `tabs` holds each tab's tables, with advice on each. `from_tables` also gets the model that the
    tables were made from. `verdict` shows a model's answer after some leading words.
    """

    store: TomlKind[Model]
    tabs: Mapping[str, Mapping[str, str]]
    to_tables: Callable[[Model], Tables]
    from_tables: Callable[[Tables, Model], Model]
    choices: Mapping[str, Sequence[str]]
    drawing: Callable[[Model], Any]
    verdict: Callable[[Model, str], None]


@st.fragment
def edit_in_tables(project: Project, editor: Editor[Model], item: Item) -> None:
    before, preview = editor.store.load(item), st.container()
    tables, edited, edits = editor.to_tables(before), {}, KeptEdits(project, item)
    for tab, sheets in zip(st.tabs(list(editor.tabs)), editor.tabs.values(), strict=True):
        with tab:
            for title, advice in sheets.items():
                st.caption(f"**{title}.** {advice}")
                table = tables[title]
                edited[title] = edits.table(
                    title,
                    table,
                    rows="fixed" if "Setting" in table else "dynamic",
                    locked=["Setting"] if "Setting" in table else [],
                    choices={name: at for name, at in editor.choices.items() if name in table},
                    height=whole_if_short(table),
                )
    with preview:
        _preview(project, editor, item, edits, lambda: editor.from_tables(edited, before))


@st.fragment
def edit_as_text(project: Project, editor: Editor[Model], item: Item) -> None:
    preview, edits = st.container(), KeptEdits(project, item)
    text = edits.text(
        "TOML",
        "The file. Click outside the box to see the effect of a change.",
        editor.store.text(item),
        height=520,
    )
    with preview:
        _preview(project, editor, item, edits, lambda: editor.store.parse(text, "The file"), text)


def _preview(
    project: Project,
    editor: Editor[Model],
    item: Item,
    edits: KeptEdits,
    read: Callable[[], Model],
    text: str | None = None,
) -> None:
    """The drawing stays in place while an entry is half typed, so that the tables do not jump."""
    label = "Save the tables" if text is None else "Save the file"
    stored = model = editor.store.load(item)
    drawing = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        said = st.container()
        try:
            model = read()
        except InputError as error:
            with said:
                show_input_error(error)
            edits.discard_button()
        else:
            if model != stored or text not in (None, editor.store.text(item)):
                with said, shown_errors():
                    edits.show_notice()
                    editor.verdict(model, "Not saved yet. ")
                with st.container(horizontal=True, width="content"):
                    save_button(project, editor.store, item, model, label, text or "", edits)
                    edits.discard_button()
            else:
                with said:
                    answer("Saved. The drawing and the verdict follow each change you make below.")
                if edits.unsaved:
                    edits.discard_button()
    with drawing:
        show_chart(editor.drawing(model), key=f"drawing {label}")
