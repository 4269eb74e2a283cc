"""A live feed in large type, for a screen across a control room."""

from html import escape
from math import floor, log10

import streamlit as st

from pages.widgets.text import VERDICTS
from shaftwright.feeds.snapshot import LatestValue
from shaftwright.feeds.status import FeedStatus, shown_time
from shaftwright.results import State
from shaftwright.workspace.project import Item

# A sign and a word go with each colour.
_SIGNS: dict[State, str] = {"good": "✓", "caution": "▲", "bad": "✖", "neutral": "●"}


def show_board(item: Item, status: FeedStatus) -> None:
    tiles = [_value_tile(status, value) for value in status.watched]
    tiles += [_bearing_tile(status, bearing) for bearing in status.snapshot.recordings]
    _show(status, f'{_banner(item, status)}<div class="tiles">{"".join(tiles)}</div>')


def show_summary(item: Item, status: FeedStatus) -> None:
    """For the overview: the verdict, and each open alarm."""
    lines = "".join(
        f"<li><b>{escape(at.title)}</b>, since {escape(shown_time(at.time))}. "
        f"{'Acknowledged' if at.acknowledged else 'Not acknowledged'}.</li>"
        for at in status.open_alarms[:10]
    )
    lines += f"<li>And {len(status.open_alarms) - 10} more.</li>" * (len(status.open_alarms) > 10)
    _show(status, _banner(item, status, f"<ul>{lines}</ul>" * bool(lines)), "small")


def _show(status: FeedStatus, body: str, size: str = "") -> None:
    """Each drawing restarts a timer in the theme. If none follows, `lost` covers the values."""
    lost = "This page has lost its server. What it shows is old."
    st.html(
        f'<div class="live {size}" data-drawn="{status.now}">{body}'
        f'<div class="lost" role="alert">{lost}</div></div>'
    )


def _banner(item: Item, status: FeedStatus, more: str = "") -> str:
    verdict, snapshot = status.conclusion, status.snapshot
    facts = [item.name, *["Synthetic data"] * item.synthetic]
    if snapshot.time:
        facts.append(f"Last reading {shown_time(snapshot.time)}")
    said = f"<p>{escape(verdict.detail)}</p>" * bool(verdict.detail)
    word = VERDICTS[verdict.state][0] if verdict.state != "neutral" else ""
    return (
        f'<div class="banner {verdict.state}"><div class="facts">{escape(" · ".join(facts))}</div>'
        f'<div class="headline"><span aria-label="{word}">{_SIGNS[verdict.state]}</span> '
        f"{escape(verdict.headline)}</div>{said}{more}</div>"
    )


def _tile(name: str, state: State, figure: str, words: str, remarks: list[str]) -> str:
    lines = "".join(f'<div class="facts">{escape(line)}</div>' for line in remarks)
    return (
        f'<div class="tile {state}"><div class="name">{escape(name)}</div>{figure}'
        f'<div class="state">{_SIGNS[state]} {escape(words)}</div>{lines}</div>'
    )


def _value_tile(status: FeedStatus, at: LatestValue) -> str:
    words, state = status.state_of(at)
    size = max(abs(number or 0) for number in (at.value, at.low, at.high)) or 1
    places = min(6, max(0, (3 if at.role == "load" else 2) - floor(log10(size))))
    sides = (("Low", at.low), ("High", at.high))
    limits = [f"{side} {limit:,.6g}" for side, limit in sides if limit is not None]
    remarks, figure = [" · ".join(limits)], "– – –"
    if at.value is not None and status.is_current(at):
        band = f"± {at.half_band:,.{places + (at.half_band < 10**-places)}f} " * bool(at.half_band)
        figure = f"{at.value:z,.{places}f} <small>{band}{escape(at.unit)}</small>"
    elif at.value is not None:
        remarks.append(f"Was {at.value:z,.{places}f} {at.unit} at {shown_time(at.time)}")
    return _tile(at.name, state, f'<div class="figure">{figure}</div>', words, remarks)


def _bearing_tile(status: FeedStatus, bearing: str) -> str:
    (words, state), latest = status.state_of_bearing(bearing), status.snapshot.recordings[bearing]
    remarks = [f"{check.capitalize()}: {at.headline}" for check, at in latest.verdicts.items()]
    return _tile(
        f"{bearing}, vibration",
        state,
        "",
        words,
        [*remarks, *[f"Of {shown_time(latest.time)}"] * bool(latest.time)],
    )
