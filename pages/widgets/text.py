"""Words on a page. Streamlit reads labels and messages as Markdown, so users' text is escaped."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from shaftwright.errors import InputError
from shaftwright.results import State, Verdict

Colour = Literal["green", "orange", "red", "gray"]

# A word and an icon go with each colour.
VERDICTS: dict[State, tuple[str, str, Colour]] = {
    "good": ("Good", ":material/check_circle:", "green"),
    "caution": ("Watch", ":material/warning:", "orange"),
    "bad": ("Act", ":material/error:", "red"),
    "neutral": ("Ready", ":material/info:", "gray"),
}

# Links, emoji, icons and arrows are found after the escapes are gone. An invisible word joiner
# in the middle of each keeps them as they were typed.
_FOUND_LATER = re.compile(
    r"(?<=:)(?=\S)|(?<=@)|(?<=www)(?=\.)|(?<=[<-])(?=[-=>])|(?<=[>~])(?==)", re.I
)

# In a label, signs that start emphasis, code or formulas give way to signs that look the same.
# A word joiner breaks up links, tags, entities and lists.
_LOOK_ALIKE = {"*": "∗", "`": "ˋ", "$": "＄", "~": "∼", "_": "＿", "\\": "⧵"}
_LABEL_MARKUP = re.compile(
    r"[*`$~\\]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|[<&](?=\S)|^(?=[-+#>]|\d+[.)] )"
)


def plain(text: object) -> str:
    """Markdown that shows `text` as it is."""
    joined = _FOUND_LATER.sub("\u2060", str(text))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined).replace("\n", "  \n")


def plain_label(text: object) -> str:
    """`plain` for a widget's label, which screen readers get with any backslashes in it."""
    return _LABEL_MARKUP.sub(
        lambda mark: _LOOK_ALIKE.get(mark[0], f"{mark[0]}\u2060"),
        _FOUND_LATER.sub("\u2060", " ".join(str(text).split())),
    )


def page_header(title: str, purpose: str) -> None:
    st.title(title, anchor=False)
    st.caption(purpose)


def synthetic_mark(synthetic: bool = True) -> None:
    if synthetic:
        st.badge("Synthetic data", icon=":material/science:", color="violet")


def answer(markdown: str, state: State = "neutral") -> None:
    """A page's answer, in a box. Pass users' text through `plain`."""
    box = {"good": st.success, "caution": st.warning, "bad": st.error, "neutral": st.info}[state]
    box(markdown, icon=VERDICTS[state][1])


def show_verdict(verdict: Verdict) -> None:
    """A result's answer, with what it did not check."""
    answer(
        f"**{plain(verdict.headline.removesuffix('.'))}.** {plain(verdict.detail)}", verdict.state
    )
    if verdict.not_checked:
        st.caption(plain(verdict.not_checked_text))


def show_input_error(error: Exception) -> bool:
    """Show bad input as a message, and say whether it was that."""
    if isinstance(error, InputError):
        answer(plain(error), "bad")
    return isinstance(error, InputError)


@contextmanager
def shown_errors() -> Iterator[None]:
    """Show bad input where it arose, and go on with the rest of the page."""
    try:
        yield
    except InputError as error:
        show_input_error(error)
