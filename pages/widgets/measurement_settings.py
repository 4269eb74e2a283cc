"""The settings of each kind of sheet, as form fields."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from pages.widgets.drafts import KeptEdits
from shaftwright.alignment.fitting.gap_sag import temporary_names
from shaftwright.alignment.measurements.bedplate import BedplateLimits
from shaftwright.alignment.measurements.crank_limits import service_limits
from shaftwright.errors import InputError
from shaftwright.files.numbers import parse_number
from shaftwright.files.units import join_header
from shaftwright.mechanics.line import ShaftLine

_WIDTH = 205


class Fields:
    """Draws fields for stored settings, and reads them back.

    A path such as "wire.from_mm" names a nested setting. An empty field leaves its setting out.
    `keeper` is a `KeptEdits`, which keeps what was typed, or else just a key for the widgets.
    """

    def __init__(self, stored: Mapping[str, Any], keeper: KeptEdits | str) -> None:
        self._stored, self._keeper = stored, keeper
        self._values: dict[str, Any] = {}
        self._faults: list[str] = []

    def stored(self, path: str) -> Any:
        group, _, name = path.rpartition(".")
        return ((self._stored.get(group) or {}) if group else self._stored).get(name)

    def put(self, path: str, value: Any) -> None:
        self._values[path] = value

    def number(self, path: str, label: str, unit: str | None, empty: str = "") -> None:
        stored = self.stored(path)
        text = "" if stored is None else f"{stored:.12g}"
        typed = self._input(
            st.text_input, join_header(label, unit), text, placeholder=empty, width=_WIDTH
        )
        try:
            self.put(path, parse_number(typed, unit) if typed.strip() else None)
        except InputError as error:
            self._faults.append(f"{label}: {error}")

    def text(self, path: str, label: str) -> None:
        self.put(path, self._input(st.text_input, label, self.stored(path) or "").strip() or None)

    def tick(self, path: str, label: str) -> None:
        self.put(path, self._input(st.checkbox, label, bool(self.stored(path))) or None)

    def choice(
        self, path: str, label: str, options: Sequence[str] | Mapping[str, str], empty: str
    ) -> Any:
        self._values[path] = chosen = self._input(
            st.selectbox,
            label,
            self.stored(path) if self.stored(path) in options else None,
            options=list(options),
            index=None,
            format_func=options.__getitem__ if isinstance(options, Mapping) else str,
            placeholder=empty,
            width=_WIDTH,
        )
        return chosen

    def several(
        self, path: str, label: str, options: Sequence[str], empty: str, most: int | None = None
    ) -> None:
        stored = [name for name in self.stored(path) or () if name in options]
        chosen = self._input(
            st.multiselect, label, stored, options=options, max_selections=most, placeholder=empty
        )
        self.put(path, chosen or None)

    def _input(self, widget: Callable[..., Any], label: str, start: Any, **options: Any) -> Any:
        if isinstance(self._keeper, KeptEdits):
            return self._keeper.field(widget, label, start, label, **options)
        key = f"{self._keeper} {label}"
        st.session_state.setdefault(key, start)
        return widget(label, key=key, persist_state="session", **options)

    def read(self) -> dict[str, Any]:
        if self._faults:
            raise InputError(" ".join(self._faults))
        settings: dict[str, Any] = {}
        for path, value in self._values.items():
            group, _, name = path.rpartition(".")
            if value is not None:
                (settings.setdefault(group, {}) if group else settings)[name] = value
        return settings


def _row(caption: str = "") -> Any:
    if caption:
        st.caption(caption)
    return st.container(horizontal=True)


def _condition(fields: Fields, line: ShaftLine | None) -> None:
    if line and line.conditions:
        fields.choice("condition", "Measured in the condition", line.condition_names, "As drawn")


def _jack_up(fields: Fields, line: ShaftLine | None, points: Sequence[str]) -> None:
    with _row():
        if line:
            fields.choice("bearing", "Bearing", line.bearing_names, "Choose the bearing")
        else:
            fields.text("bearing", "Bearing's name")
        fields.number("piston_diameter_mm", "Piston diameter", "mm", "For a sheet of pressures")
        fields.number("piston_area_mm2", "Or piston area", "mm²")
        if line:
            fields.number("jack_x_mm", "Jack, from the aft end", "mm", "As the shaft line says")
        fields.number("factor", "Correction factor", None, "From the shaft line" if line else "")
        _condition(fields, line)
    with st.expander("More settings"), _row():
        fields.number("gauge_error_percent", "Gauge's standard error", "%", "1")
        if line:
            fields.number("dial_x_mm", "Dial, from the aft end", "mm", "At the jack")
            fields.number("tolerance_percent", "Allowed from the calculation", "%", "20")
    for window in ("lifting_mm", "lowering_mm"):
        fields.put(window, fields.stored(window))


def _crank(fields: Fields, line: ShaftLine | None, points: Sequence[str]) -> None:
    with _row():
        whose = {"crankpin": "The crankpin", "dial": "The dial (opposite)"}
        fields.choice("positions", "The positions are those of", whose, "Choose: it sets the signs")
        signs = {"negative": "Negative", "positive": "Positive"}
        fields.choice("closing", "Closing webs read", signs, "Negative")
        ends = {"free end": "The free end", "driving end": "The driving end"}
        fields.choice("numbered_from", "Cylinder 1 is at", ends, "The free end")
        fields.number("sum_check_mm", "Sum check", "mm", "0.02")
        _condition(fields, line)
    with st.expander("Limits, if not those of the shaft line"):
        with _row():
            fields.number("limits.vertical_mm", "Vertical, either way", "mm")
            fields.number("limits.horizontal_mm", "Horizontal, either way", "mm")
            fields.number("limits.driving_end_vertical_mm", "Vertical at the driving end", "mm")
        fields.tick("limits.loaded_free_end", "The free end has a damper or a power take-off")
        fields.text("limits.source", "Source of the limits")
        label, empty = "Or fill in a maker's limits", "In service only"
        maker = fields.choice("maker", label, list(service_limits()), empty)
        st.caption("Limits in service are too wide for a new installation.")
    fields.put("maker", None)
    for name, value in service_limits().get(maker, {}).items():
        fields.put(f"limits.{name}", value)


def _sighting(fields: Fields, line: ShaftLine | None, points: Sequence[str]) -> None:
    with _row():
        senses = {"higher": "Higher", "lower": "Lower (read downwards)"}
        fields.choice(
            "larger_reading", "A larger reading lies", senses, "Choose: it sets the signs"
        )
        surfaces = {"top": "The top", "bottom": "The bottom"}
        fields.choice("surface", "With diameters, the reading is at", surfaces, "No diameters")
        fields.number("tolerance_mm", "Allowed from the design", "mm", "0.1")
    fields.several("reference", "The reference line runs through", points, "The outermost", 2)
    with _row("Piano wire. Leave these empty for a laser."):
        fields.number("wire.from_mm", "Aft rest, x", "mm")
        fields.number("wire.to_mm", "Forward rest, x", "mm")
        fields.number("wire.diameter_mm", "Wire's diameter", "mm")
        fields.number("wire.tension_kg", "Hanging mass", "kg")
        fields.number("wire.density_kg_m3", "Wire's density", "kg/m³", "7850")
    with st.expander("The bedplate's limits"):
        with _row():
            for name, label in (
                ("sag_low_mm", "Least sag"),
                ("sag_high_mm", "Greatest sag"),
                ("flatness_mm", "Flatness"),
                ("twist_mm", "Twist"),
            ):
                fields.number(
                    f"bedplate.{name}", label, "mm", f"{getattr(BedplateLimits(), name):g}"
                )
        fields.text("bedplate.source", "Source of the limits")


def _strain(fields: Fields, line: ShaftLine | None, points: Sequence[str]) -> None:
    with _row():
        bridges = {"quarter": "Quarter: one gauge", "half": "Half: two", "full": "Full: four"}
        fields.choice("bridge", "Bridge", bridges, "Choose: it sets the size")
        sides = {"port": "To port", "starboard": "To starboard"}
        fields.choice("at_90", "At 90° the top gauge lies", sides, "Choose: it sets a sign")
        fields.number("gauge_factor", "Gauge factor", None, "For readings in mV/V")
        _condition(fields, line)
    with (
        st.expander("More settings"),
        _row("If the indicator divides by the gauges, choose Quarter."),
    ):
        fields.number("indicator_factor", "Indicator was set to", None, "The gauge factor")
        signs = {"positive": "Positive", "negative": "Negative"}
        fields.choice("tension", "Tension in the top gauge reads", signs, "Positive")


def _reverse(fields: Fields, line: ShaftLine | None, points: Sequence[str]) -> None:
    names = line.bearing_names if line else ()
    fields.several("reference", "Count offsets from the bearings", names, "The two aftmost", 2)
    with _row():
        fields.number("spread_mm", "A bearing may well be out by", "mm", "1")
        _condition(fields, line)


def opening_fields(fields: Fields, line: ShaftLine) -> None:
    fields.several("flanges", "Open flanges", [at.name for at in line.flanges], "All")
    fields.several(
        "without", "Temporary supports and loads taken away", temporary_names(line), "None"
    )
    _condition(fields, line)


def _gap_sag(fields: Fields, line: ShaftLine | None, points: Sequence[str]) -> None:
    with _row():
        fields.number("tolerance_mm", "Tolerance", "mm", "0.05")
        fields.number("roll_mrad", "Engine's roll, port side high", "mrad", "0")
    if line:
        opening_fields(fields, line)


SETTINGS: dict[str, Callable[[Fields, ShaftLine | None, Sequence[str]], None]] = {
    "jack-up": _jack_up,
    "crank": _crank,
    "sighting": _sighting,
    "strain": _strain,
    "reverse": _reverse,
    "gap-sag": _gap_sag,
}
