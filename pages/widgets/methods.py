"""Choosing from a job's table of methods. The controls come from each method's own options."""

from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic.fields import FieldInfo

from pages.widgets.text import plain
from shaftwright.learning.methods import Method, MethodTable

_COLUMNS = 3


def pick_method(table: MethodTable[Any], label: str = "Method", key: str = "method") -> str:
    name = st.selectbox(label, list(table), format_func=lambda name: table[name].title, key=key)
    st.caption(plain(table[name].summary))
    return str(name)


def pick_methods(
    table: MethodTable[Any], default: Sequence[str], label: str = "Methods", key: str = "methods"
) -> list[str]:
    """Several methods. One that cannot run here is offered, but not chosen at the start."""
    usable = [name for name in default if not table[name].unavailable]
    return st.multiselect(label, list(table), usable, lambda name: table[name].title, key=key)


def can_train(*methods: Method) -> bool:
    """Whether all can be trained here. If not, it says what to install."""
    reason = next(filter(None, (method.unavailable for method in methods)), None)
    if reason:
        st.warning(plain(reason))
    return not reason


def method_options(*methods: Method, key: str = "option") -> dict[str, Any]:
    """A control for each option of these methods, and the values for `checked_options`."""
    fields = {name: at for method in methods for name, at in method.options.offered().items()}
    values: dict[str, Any] = {}
    for place, (name, field) in enumerate(fields.items()):
        if place % _COLUMNS == 0:
            columns = st.columns(min(len(fields), _COLUMNS), vertical_alignment="bottom")
        with columns[place % _COLUMNS]:
            values[name] = _control(field, f"{key} {name}")
    return {name: value for name, value in values.items() if value is not None}


def _control(field: FieldInfo, key: str) -> Any:
    kind, label = field.annotation, str(field.title)
    shared: dict[str, Any] = {"key": key, "help": field.description}
    labels = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}

    def label_of(choice: Any) -> str:
        return str(labels.get(choice, choice))

    if kind is bool:
        return st.toggle(label, field.default, **shared)
    if get_origin(kind) is Literal or kind is str:
        choices = get_args(kind) or tuple(labels)
        return st.selectbox(label, choices, choices.index(field.default), label_of, **shared)
    if get_origin(kind) is tuple:
        return st.multiselect(label, get_args(get_args(kind)[0]), field.default, label_of, **shared)
    number = int if int in (kind, *get_args(kind)) else float
    step = next((each.multiple_of for each in field.metadata if hasattr(each, "multiple_of")), 1)
    start = None if field.default is None else number(field.default)
    # No bounds here: Streamlit would keep the last value, and training would go on with that.
    return st.number_input(label, value=start, step=number(step), placeholder="Automatic", **shared)
