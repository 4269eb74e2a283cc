"""Naming a rolling bearing's defect from its orders alone, with no training.

A defect is named when its harmonics stand out of an envelope spectrum further than noise would
anywhere in the search, modulate it deeply, and nothing else on the machine explains them.
"""

import math
from dataclasses import replace

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.channels import Channel, Recording
from shaftwright.files.text import quoted
from shaftwright.signals.defect_check import (
    Defect,
    DefectCheck,
    DefectVerdict,
    EnvelopeSpectrum,
    Finding,
    Line,
    Severity,
    leading_of,
)
from shaftwright.signals.defect_search import DefectCandidate, DefectSearch
from shaftwright.signals.envelope import PADDING, Floats, envelopes_of
from shaftwright.signals.harmonics import HARMONICS, LINE_CHANCE, HarmonicSeries
from shaftwright.signals.orders import DefectOrders
from shaftwright.signals.speed import ShaftSpeed, shaft_speed

FEWEST_TURNS = 5  # resolves a fifth of an order
_MODERATE, _SEVERE = 0.4, 0.7  # depths of modulation. They divide the range, and are no standard
_DRAWN_POINTS = 1_500  # about a chart's width in pixels


def find_defects(
    samples: Floats,
    rate_hz: float,
    speed_rpm: float | Channel,
    orders: DefectOrders,
    pulses_per_turn: float = 1,
) -> DefectCheck:
    """Name a rolling bearing's damaged part from the envelope spectrum of one channel.

    Parameters
    ----------
    samples, rate_hz
        The vibration, over 5 turns of the shaft or more, and its sampling rate.
    speed_rpm
        The shaft's steady speed, right within 3 %. Where it varies, give the recording's channel
        of rpm or tacho pulses instead.
    orders
        The bearing's `DefectOrders`.
    pulses_per_turn
        Of a tacho channel.

    Returns
    -------
    A result whose `verdict` is the part, "damaged" where the part is uncertain, or "none".
    Its `findings` hold each defect's `severity`, `depth` and other evidence.

    Examples
    --------
    >>> orders = sw.DefectOrders(bpfo=3.6, bpfi=5.4, bsf=2.35, ftf=0.4)
    >>> samples = np.random.default_rng(0).normal(size=24_000)
    >>> samples[::133] += 12  # an impact 3.6 times a turn
    >>> sw.find_defects(samples, 12_000, 1_500, orders).verdict
    'outer race'
    """
    samples = np.asarray(samples)
    if not 0 < rate_hz < np.inf:
        raise InputError(f"{rate_hz:g} Hz is no sampling rate. Give a positive one.")
    if isinstance(speed_rpm, Channel):
        speed = shaft_speed(speed_rpm, pulses_per_turn)
    else:
        speed = steady_speed(speed_rpm, len(samples) / rate_hz)
    search = search_of(samples, rate_hz, speed, orders)
    envelopes, candidates = search.envelopes, search.judged()
    findings = tuple(_finding(search, candidate) for candidate in candidates)
    drawn = candidates[findings.index(leading_of(findings))].series
    mean_rpm = 60 * envelopes.shaft_hz if isinstance(speed_rpm, Channel) else speed_rpm
    return DefectCheck(
        verdict=verdict_of(candidates),
        findings=findings,
        spectrum=_thinned_spectrum(search, drawn.row if drawn else 0),
        orders=orders,
        speed_rpm=mean_rpm,
        measured_rpm=search.shaft and search.shaft * mean_rpm,
        turns=envelopes.spectra.turns * envelopes.spectra.segments,
        notes=tuple(
            f"The {each.defect} was not checked. {each.remark}."
            for each in findings
            if each.outcome == "out of reach"
        ),
        speed_warnings=speed.warnings,
        speed_source=speed.source,
        speed_range_rpm=speed.range_rpm if speed.source else None,
    )


def check_recording(
    recording: Recording,
    channel: str | None,
    speed: float | str,
    orders: DefectOrders,
    pulses_per_turn: float = 1,
) -> DefectCheck:
    """As `find_defects`, with channels by name, and messages that name the file and the channel."""
    given = recording.channel(speed) if isinstance(speed, str) else speed
    chosen = vibration_of(recording, channel, given)
    try:
        check = find_defects(chosen.samples, chosen.rate_hz, given, orders, pulses_per_turn)
    except InputError as error:
        place = f"{recording.name}, channel {quoted(chosen.name)}"
        raise InputError(f"{place}: {error}", option=error.option) from None
    return replace(check, channel=chosen.name, warnings=recording.warnings)


def vibration_of(
    recording: Recording, channel: str | None, speed: Channel | float | None
) -> Channel:
    """The named channel, or else the first that is not the speed."""
    others = tuple(each for each in recording.channels if each is not speed)
    if channel is None and others:
        channel = replace(recording, channels=others).channel().name
    chosen = recording.channel(channel)
    if chosen is speed:
        raise InputError(
            f"{recording.name}: {quoted(chosen.name)} cannot be both the vibration and the speed. "
            "Choose the vibration's channel.",
            option="--channel",
        )
    return chosen


def steady_speed(speed_rpm: float, seconds: float) -> ShaftSpeed:
    if not 0 < speed_rpm < 1e6:
        raise InputError(f"{speed_rpm:g} rpm is no shaft speed. Give a positive one.")
    return ShaftSpeed(np.array([0, seconds]), np.array([0, seconds * speed_rpm / 60]), "")


def search_of(
    samples: Floats, rate_hz: float, speed: ShaftSpeed, orders: DefectOrders
) -> DefectSearch:
    orders_of: dict[Defect, float] = {
        "outer race": orders.bpfo,
        "inner race": orders.bpfi,
        "rolling element": 2 * orders.bsf,
        "cage": orders.ftf,
    }
    fastest = max(orders_of.values())
    _check(samples, rate_hz, speed, fastest)
    # Room for the last harmonic at the end of its search, and for its sidebands.
    top_order = 1.07 * HARMONICS * fastest + 2
    return DefectSearch(envelopes_of(samples, rate_hz, speed, fastest, top_order), orders_of)


def verdict_of(candidates: list[DefectCandidate]) -> DefectVerdict:
    for each in candidates:
        if each.outcome in ("named", "uncertain"):
            return each.defect if each.outcome == "named" else "damaged"
    return "none"


def _check(samples: Floats, rate_hz: float, speed: ShaftSpeed, fastest: float) -> None:
    turns = float(np.ptp(speed.turns_at([0, len(samples) / rate_hz])))
    if turns < FEWEST_TURNS:
        raise InputError(
            f"The recording covers {turns:.2g} turns of the shaft. Check the speed and the rate, "
            f"or record {FEWEST_TURNS} turns at least, and 100 if you can."
        )
    if rate_hz < 6 * (impact_hz := fastest * speed.mean_rpm / 60):
        raise InputError(
            f"{rate_hz:g} Hz is too slow for a defect that strikes at {impact_hz:.4g} Hz. Check "
            f"the speed and the rate, or record at {20 * impact_hz:,.0f} Hz or more."
        )
    if not 0 < float(samples.max()) - float(samples.min()) < np.inf:
        raise InputError("The channel is constant or has gaps. Check its sensor and cable.")


def _finding(search: DefectSearch, candidate: DefectCandidate) -> Finding:
    shaft_hz, series, defect = search.envelopes.shaft_hz, candidate.series, candidate.defect
    expected_hz = search.expected(defect) * shaft_hz
    finding = Finding(defect, candidate.outcome, candidate.remark, expected_hz, severity="none")
    if series is None:
        return finding
    band, is_own = search.envelopes.bands[series.row], candidate.outcome != "other source"
    return replace(
        finding,
        found_hz=series.order * shaft_hz,
        evidence=series.surprisal / math.log(10),
        lines=_lines(search, defect, series),
        depth=min(candidate.depth, 1.0) * is_own,
        severity=_severity(candidate) if is_own else "none",
        band_hz=(band.low_hz, band.high_hz),
    )


def _severity(candidate: DefectCandidate) -> Severity:
    if candidate.outcome in ("weak", "absent"):
        return "faint"
    if candidate.depth < _MODERATE:
        return "slight"
    return "moderate" if candidate.depth < _SEVERE else "severe"


def _lines(search: DefectSearch, defect: Defect, series: HarmonicSeries) -> tuple[Line, ...]:
    """The harmonics that stand out, and the sidebands of the first three."""
    spectrum, spacing = search.spectrum(series), search.spacing(defect, series)
    least, lines = -math.log(LINE_CHANCE), []
    for harmonic in np.flatnonzero(series.surprisals > least) + 1:
        for side in range(-2, 3) if spacing and harmonic <= 3 else (0,):
            order = float(harmonic * series.order + side * spacing)
            if order > 0 and spectrum.surprisal(order, series.spread)[0] > least:
                around = order * (1 + series.spread * np.linspace(-0.5, 0.5, 41))
                height = float(np.sqrt(spectrum.ratio(around).max()))
                lines.append(Line(int(harmonic), side, order * search.envelopes.shaft_hz, height))
    return tuple(lines)


def _thinned_spectrum(search: DefectSearch, row: int) -> EnvelopeSpectrum:
    spectrum, band = search.envelopes.spectra.row(row), search.envelopes.bands[row]
    orders = np.arange(3 / spectrum.turns, spectrum.top_order, 1 / spectrum.turns / PADDING)
    heights = np.sqrt(spectrum.ratio(orders)[0])
    group = math.ceil(len(orders) / _DRAWN_POINTS)
    whole = len(orders) // group * group
    kept = heights[:whole].reshape(-1, group).argmax(axis=1) + np.arange(0, whole, group)
    hz, heights = (orders[kept] * search.envelopes.shaft_hz).round(4), heights[kept].round(2)
    return EnvelopeSpectrum(
        band.low_hz, band.high_hz, band.whitened, tuple(hz.tolist()), tuple(heights.tolist())
    )
