"""Sliders for each air spring and zone, with the loads that they give and the raft's plan."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from pages.widgets.session import current_project
from pages.widgets.tables import table_downloads
from pages.widgets.text import VERDICTS, answer, plain, plain_label
from shaftwright.charts.raft_plan import plan_chart, plan_frame
from shaftwright.errors import InputError
from shaftwright.files.numbers import Notation, not_a_number, read_numeral, value_of
from shaftwright.files.units import convert
from shaftwright.loads.batch import prediction_frame
from shaftwright.loads.limits import Limits, are_pressures
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.predictions import Prediction
from shaftwright.results import State
from shaftwright.workspace.areas import loads
from shaftwright.workspace.project import Item

_BEYOND = 0.25
"""A slider runs past the trained range by this share of it."""
_ZONE_PERCENT = 60
_SPRINGS_IN_A_CARD = 4
_LIMIT_STATES: dict[str, State] = {"Inside": "good", "Near a limit": "caution"}


@dataclass(frozen=True, eq=False)
class Panel:
    """All that stays the same while the sliders move. Pressures are in the user's unit."""

    model: LoadModel
    key: str
    levelled: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    decimals: int
    chart: dict[str, Any]

    @property
    def pressures(self) -> np.ndarray:
        """Kept for the session, and in the address so that a reload or a link has them too."""
        if self.key not in st.session_state:
            try:
                linked = np.array(st.query_params.get(self.key, "").split(), dtype=float)
            except ValueError:
                linked = np.empty(0)
            fits = linked.shape == self.levelled.shape and self.allows(linked).all()
            st.session_state[self.key] = linked if fits else self.levelled
        return st.session_state[self.key]

    @property
    def address(self) -> str:
        return " ".join(f"{value:.10g}" for value in self.pressures)

    def allows(self, pressures: np.ndarray) -> np.ndarray:
        mpa = convert(pressures, self.model.rig.pressure_unit, "MPa")
        return are_pressures(mpa, self.model.highest_mpa.max())

    def set(self, springs: Any, values: Any) -> None:
        pressures = self.pressures.copy()
        pressures[springs] = values
        st.session_state[self.key] = pressures
        st.query_params[self.key] = self.address

    def read(self, text: str, spring: int) -> float:
        """A typed pressure. Of the two meanings of `1,130`, only one can be a spring's pressure."""
        numeral, unit = read_numeral(text), self.model.rig.pressure_unit
        if numeral is None:
            raise InputError(not_a_number(text))
        meanings = [value_of(numeral, Notation(mark, grouped=True), unit) for mark in numeral.marks]
        value = min(meanings, key=lambda value: abs(value - self.levelled[spring]))
        if not self.allows(np.array(value)):
            raise InputError(f"No air spring of this raft can hold {value:g} {unit}.")
        return value


@st.cache_resource(max_entries=16, show_spinner=False, hash_funcs={Item: lambda item: item.path})
def panel_of(item: Item) -> Panel:
    model = loads.model_of(item)
    levelled, low, high = (
        convert(each, "MPa", model.rig.pressure_unit)
        for each in (model.reference_mpa, model.lowest_mpa, model.highest_mpa)
    )
    beyond = _BEYOND * np.maximum(high - low, np.mean(high - low))
    decimals = 2 - math.floor(math.log10(beyond.mean() or 1))
    lowest = np.maximum(low - beyond, np.where(low >= 0, 0, -np.inf))
    level = model.reference_mpa
    chart = plan_chart(model, plan_frame(model, level, model.predict(level))).to_dict()
    return Panel(
        model,
        f"springs-{item.file_digest[:6]}",
        levelled.round(decimals),
        lowest.round(decimals),
        (high + beyond + 10.0**-decimals).round(decimals),
        decimals,
        {name: part for name, part in chart.items() if name in ("layer", "height")},
    )


def send_to_sliders_button(model: Item, pressures_mpa: np.ndarray) -> None:
    """Opens Bearing loads with this model at these pressures."""
    hint = "The sliders predict from pressures alone, without any strain or measured load."
    if st.button("Try on the sliders", icon=":material/tune:", help=hint):
        panel = panel_of(model)
        panel.set(slice(None), convert(pressures_mpa, "MPa", panel.model.rig.pressure_unit))
        query = {"project": current_project().id, loads.MODELS.key: model.name}
        query[panel.key] = panel.address
        st.switch_page(st.session_state["pages"]["bearing_loads"], query_params=query)


@st.fragment
def show_sliders(panel: Panel, limits: Limits | None = None) -> None:
    model, unit = panel.model, panel.model.rig.pressure_unit
    pressures = panel.pressures
    states = convert(np.stack([pressures, panel.levelled]), unit, "MPa")
    predicted = model.predict(states)
    _show_loads(model, predicted, limits)
    st.vega_lite_chart(plan_frame(model, states[0], predicted), panel.chart, width="stretch")
    _show_flags(model, predicted)
    with st.container(horizontal=True, vertical_alignment="center"):
        typing = st.toggle("Type the pressures")
        st.button("Back to level", on_click=panel.set, args=(slice(None), panel.levelled))
        table_downloads(prediction_frame(model, predicted).head(1), "Loads", "slider loads")
    with st.container(horizontal=True, height=400, border=False):
        springs = np.arange(len(model.rig.springs))
        cards = np.array_split(springs, math.ceil(len(springs) / _SPRINGS_IN_A_CARD))
        groups = model.layout.members.items() if model.layout else [(None, card) for card in cards]
        for zone, members in groups:
            with st.container(border=True, width=150, gap="xsmall"):
                if zone is not None and typing:
                    st.markdown(f"**Zone {plain(zone)}**")
                elif zone is not None:
                    _zone_slider(panel, zone, members)
                for spring in members:
                    (_spring_box if typing else _spring_slider)(panel, spring, pressures[spring])


def _show_loads(model: LoadModel, predicted: Prediction, limits: Limits | None) -> None:
    """The first row of `predicted`, beside the second, which is the levelled raft."""
    with st.container(horizontal=True):
        for load, (name, unit) in enumerate(
            zip(model.rig.loads, model.rig.load_units, strict=True)
        ):
            now, levelled = predicted.loads[:, load]
            low, high = predicted.low[0, load], predicted.high[0, load]
            places = max(0, -math.floor(math.log10((high - low) / 2 or 1)))
            lines = [
                f"90 % band {low:,.{places}f} to {high:,.{places}f}",
                f"{now - levelled:+z,.{places}f} from level",
            ]
            if limits and limits.are_set:
                lines.append(_limits_line(limits, load, predicted))
            with st.container(border=True, gap=None):
                st.metric(plain_label(name), f"{now:,.{places}f} {unit}")
                st.caption("  \n".join(lines))


def _limits_line(limits: Limits, load: int, predicted: Prediction) -> str:
    low, high = (f"{side:,.6g}" if np.isfinite(side) else "" for side in limits.sides[load])
    if not low and not high:
        return "No limits"
    span = f"Limits {low} to {high}" if low and high else f"At least {low}" if low else ""
    words = limits.states(predicted.loads[0], predicted.low[0], predicted.high[0])[load]
    _, icon, colour = VERDICTS[_LIMIT_STATES.get(words, "bad")]
    return f"{span or f'At most {high}'} :{colour}-badge[{icon} {words}]"


def _show_flags(model: LoadModel, predicted: Prediction) -> None:
    """Always one box, so that the sliders stay under the pointer."""
    names, flags = np.array(model.rig.springs), []
    if refused := st.session_state.pop("refused pressure", None):
        flags.append(plain(refused))
    if (outside := predicted.outside[0]).any():
        listed = plain(", ".join(names[outside]))
        flags.append(f"**Outside the trained range: {listed}.** The loads are extrapolated.")
    if (stopped := predicted.probably_on_stop[0]).any():
        listed = plain(", ".join(names[stopped]))
        flags.append(f"**Probably on an end stop: {listed}**, or else a neighbour.")
    stops = "" if predicted.on_stop is None else ", and no spring is likely to be on its end stop"
    clear = f"Every pressure is within the trained range{stops}."
    answer(" ".join(flags) or clear, "caution" if flags else "neutral")


def _control(
    name: str, shows: Callable[[Any], bool], value: Any, change: Callable[[Any], None]
) -> dict[str, Any]:
    """The key, first value and callback of a widget that other widgets also move.

    The browser sends every widget's value with each change. A value that the page had just set
    would come back as the old one, and count as the user's change. So a widget is never set: when
    it no longer `shows` the value, one with a new key replaces it, and the old one is ignored.
    """
    controls = st.session_state.setdefault("pressure controls", {})
    turn, first = controls.get(name, (0, None))
    shown = st.session_state.get(f"{name} {turn}")
    if shown is None or not shows(shown):
        turn, first = controls[name] = turn + 1, value
    key = f"{name} {turn}"

    def on_change() -> None:
        if controls[name][0] == turn:
            change(st.session_state[key])

    return {"key": key, "value": first, "on_change": on_change}


def _zone_slider(panel: Panel, zone: str, springs: np.ndarray) -> None:
    levelled = panel.levelled[springs]

    def percent() -> float:
        return 100 * (panel.pressures[springs] - levelled).sum() / (np.abs(levelled).sum() or 1.0)

    def move(wanted: int) -> None:
        moved = panel.pressures[springs] + np.abs(levelled) * (wanted - percent()) / 100
        panel.set(springs, moved.round(panel.decimals).clip(min(0, panel.lowest.min())))

    now = max(-_ZONE_PERCENT, min(round(percent()), _ZONE_PERCENT))
    control = _control(f"{panel.key} zone {zone}", lambda shown: shown == now, now, move)
    label = f"**Zone {plain_label(zone)}**"
    st.slider(label, -_ZONE_PERCENT, _ZONE_PERCENT, format="%+d %%", **control)


def _spring_slider(panel: Panel, spring: int, now: float) -> None:
    step = 10.0**-panel.decimals
    control = _control(
        f"{panel.key} spring {spring}",
        lambda shown: abs(shown - now) < 0.51 * step,
        round(float(now), panel.decimals),
        lambda moved: panel.set(spring, round(moved, panel.decimals)),
    )
    st.slider(
        _label(panel, spring),
        min(float(panel.lowest[spring]), control["value"]),
        max(float(panel.highest[spring]), control["value"]),
        step=step,
        format=f"%.{max(panel.decimals, 0)}f",
        **control,
    )


def _spring_box(panel: Panel, spring: int, now: float) -> None:
    def take(text: str) -> None:
        try:
            panel.set(spring, panel.read(text, spring))
        except InputError as error:
            name = panel.model.rig.springs[spring]
            st.session_state["refused pressure"] = f"{name} was not changed. {error}"

    text = f"{now:.6g}"
    control = _control(f"{panel.key} box {spring}", lambda shown: shown == text, text, take)
    st.text_input(_label(panel, spring), **control)


def _label(panel: Panel, spring: int) -> str:
    rig = panel.model.rig
    return plain_label(f"{rig.springs[spring]} [{rig.pressure_unit}]")
