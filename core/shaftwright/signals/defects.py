"""Naming a rolling bearing's defect from its orders alone, with no training.

A defect is named when its harmonics stand out of an envelope spectrum further than noise would
anywhere in the search, and nothing else on the machine explains them.
"""

import math
from dataclasses import replace

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.channels import Channel
from shaftwright.files.text import quoted
from shaftwright.signals import harmonics
from shaftwright.signals.defect_check import (
    SYMBOLS,
    Defect,
    DefectCheck,
    EnvelopeSpectrum,
    Finding,
    Line,
)
from shaftwright.signals.defect_search import LONG_SERIES, SAME_LINE, DefectCandidate, DefectSearch
from shaftwright.signals.envelope import PADDING, Floats, envelopes_of
from shaftwright.signals.harmonics import HARMONICS, LINE_CHANCE, HarmonicSeries
from shaftwright.signals.machine import Machine
from shaftwright.signals.orders import DefectOrders

FEWEST_TURNS = 5  # resolves a fifth of an order
_MODULATED = 0.06  # a sideband's share of power, at a modulation depth of a half
_FULLY_MODULATED = 0.25  # the same, at a depth of 1
_DRAWN_POINTS = 1_500  # about a chart's width in pixels


def find_defects(
    samples: Floats, rate_hz: float, speed_rpm: float, orders: DefectOrders
) -> DefectCheck:
    """Name a rolling bearing's damaged part from the envelope spectrum of one channel.

    Parameters
    ----------
    samples, rate_hz
        The vibration, over 5 turns of the shaft or more, and its sampling rate.
    speed_rpm
        The shaft's speed. It must be steady, and right within 3 %.
    orders
        The bearing's `DefectOrders`.

    Returns
    -------
    A result whose `verdict` is the part or "none", and whose `findings` hold the evidence.

    Examples
    --------
    >>> orders = sw.DefectOrders(bpfo=3.6, bpfi=5.4, bsf=2.35, ftf=0.4)
    >>> samples = np.random.default_rng(0).normal(size=24_000)
    >>> samples[::133] += 12  # an impact 3.6 times a turn
    >>> sw.find_defects(samples, 12_000, 1_500, orders).verdict
    'outer race'
    """
    orders_of: dict[Defect, float] = {
        "outer race": orders.bpfo,
        "inner race": orders.bpfi,
        "rolling element": 2 * orders.bsf,
        "cage": orders.ftf,
    }
    fastest, shaft_hz = max(orders_of.values()), speed_rpm / 60
    _check(samples, rate_hz, speed_rpm, fastest)
    envelopes = envelopes_of(samples, rate_hz, shaft_hz, fastest, 1.07 * HARMONICS * fastest + 2)
    machine = Machine(envelopes, shaft_hz)
    search = DefectSearch(envelopes, orders_of, machine)
    claims = _one_named(search, [search.claim(defect) for defect in orders_of])
    claims = [_unless_element(search, claim, claims) for claim in claims]
    leading = max(
        claims,
        key=lambda claim: (claim.outcome == "named", claim.outcome != "absent", claim.surprisal),
    )
    row = leading.series.row if leading.series and leading.outcome != "absent" else 0
    findings = tuple(_finding(search, claim) for claim in claims)
    return DefectCheck(
        verdict=leading.defect if leading.outcome == "named" else "none",
        findings=findings,
        spectrum=_thinned_spectrum(search, row),
        orders=orders,
        speed_rpm=speed_rpm,
        measured_rpm=machine.shaft and machine.shaft * speed_rpm,
        turns=envelopes.spectra.turns * envelopes.spectra.segments,
        notes=tuple(
            f"The {each.defect} was not checked. {each.remark}."
            for each in findings
            if each.outcome == "out of reach"
        ),
    )


def check_channel(
    source: str,
    channel: Channel,
    speed_rpm: float,
    orders: DefectOrders,
    warnings: tuple[str, ...] = (),
) -> DefectCheck:
    """As `find_defects`, with messages that name the file and the channel."""
    try:
        check = find_defects(channel.samples, channel.rate_hz, speed_rpm, orders)
    except InputError as error:
        raise InputError(f"{source}, channel {quoted(channel.name)}: {error}") from None
    return replace(check, channel=channel.name, warnings=warnings)


def _check(samples: Floats, rate_hz: float, speed_rpm: float, fastest: float) -> None:
    if not 0 < speed_rpm < 1e6:
        raise InputError(f"{speed_rpm:g} rpm is no shaft speed. Give a positive one.")
    turns, impact_hz = len(samples) / rate_hz * speed_rpm / 60, fastest * speed_rpm / 60
    if turns < FEWEST_TURNS:
        raise InputError(
            f"At {speed_rpm:g} rpm the recording covers {turns:.2g} turns of the shaft. Check the "
            f"speed and the rate, or record {FEWEST_TURNS} turns at least, and 100 if you can."
        )
    if not rate_hz >= 6 * impact_hz:
        raise InputError(
            f"{rate_hz:g} Hz is too slow for a defect that strikes at {impact_hz:.4g} Hz. Check "
            f"the speed and the rate, or record at {20 * impact_hz:,.0f} Hz or more."
        )
    if not 0 < np.ptp(samples) < np.inf:
        raise InputError("The channel is constant or has gaps. Check its sensor and cable.")


def _one_named(search: DefectSearch, claims: list[DefectCandidate]) -> list[DefectCandidate]:
    """Leave at most one claim named."""
    found = {c: c.series for c in claims if c.outcome in ("named", "ambiguous") and c.series}
    if not found:
        return claims
    best = _strongest(search, found)
    series = found[best]
    rivals = {
        defect: best if defect == best.defect else search.tested(defect, series)
        for defect in search.orders_of
        if search.window(defect)[0] < series.order < search.window(defect)[1]
    }
    winner = best.defect if len(rivals) < 2 else _by_sidebands(search, list(rivals), series)
    both = " and ".join(SYMBOLS[defect] for defect in rivals)

    def settled(claim: DefectCandidate) -> DefectCandidate:
        if claim.defect == winner:
            return rivals.get(claim.defect, claim)
        if claim.defect in rivals and winner is None:
            return DefectCandidate(claim.defect, "ambiguous", f"The lines fit {both} alike", series)
        if claim.outcome == "named":
            return replace(claim, outcome="weaker", remark="May share lines with a clearer series")
        return claim

    return list(map(settled, claims))


def _unless_element(
    search: DefectSearch, claim: DefectCandidate, claims: list[DefectCandidate]
) -> DefectCandidate:
    """A damaged element travels with the cage, and can mimic the other defects."""
    if claim.outcome != "named" or claim.series is None or claim.defect == "rolling element":
        return claim
    spectrum, series = search.spectrum(claim.series), claim.series
    if claim.defect == "cage":
        # A cage gives sharp impacts. An element's passage through the load zone has few harmonics.
        element = next(each for each in claims if each.defect == "rolling element")
        mimicked = not harmonics.has_high_harmonics(spectrum, series) or (
            element.outcome == "weak" and element.surprisal > claim.surprisal
        )
    else:
        # All elements strike a race's defect alike, so the cage's rate cannot modulate it.
        cage = search.orders_of["cage"]
        passing = cage if claim.defect == "outer race" else 1 - cage
        spacing = passing * series.order / search.orders_of[claim.defect]
        mimicked = harmonics.sideband_share(spectrum, series, spacing) > _FULLY_MODULATED
    remark = "A damaged rolling element gives these lines too"
    return replace(claim, outcome="ambiguous", remark=remark) if mimicked else claim


def _strongest(
    search: DefectSearch, found: dict[DefectCandidate, HarmonicSeries]
) -> DefectCandidate:
    # Without whitening, a defect's lines also beat with those of gears.
    whitened = [s.order for c, s in found.items() if search.is_whitened(s) and c.defect != "cage"]
    trusted = [
        claim
        for claim, series in found.items()
        if not whitened
        or claim.outcome == "ambiguous"
        or np.isclose(series.order, whitened, SAME_LINE).any()
    ]
    # A sideband is never higher than its own line. And a damaged element passes the load zone
    # at the cage's rate, so the cage comes last.
    clearest = search.spectrum(found[max(trusted, key=lambda claim: claim.surprisal)])
    return max(trusted, key=lambda c: (c.defect != "cage", harmonics.power(clearest, found[c])))


def _by_sidebands(
    search: DefectSearch, rivals: list[Defect], series: HarmonicSeries
) -> Defect | None:
    """Where two defects strike at nearly one rate, only their sidebands differ."""
    shares = {
        defect: harmonics.sideband_share(search.spectrum(series), series, spacing)
        for defect in rivals
        if (spacing := search.spacing(defect, series))
    }
    most = max(shares.values(), default=0.0)
    if most > _MODULATED:
        fitting = [defect for defect in shares if shares[defect] > most / 3]
    else:
        is_clear = most < _MODULATED / 3 and series.shown.sum() >= LONG_SERIES
        fitting = [defect for defect in rivals if is_clear and defect not in shares]
    return fitting[0] if len(fitting) == 1 else None


def _finding(search: DefectSearch, claim: DefectCandidate) -> Finding:
    shaft_hz, series = search.machine.shaft_hz, claim.series
    expected_hz = search.expected(claim.defect) * shaft_hz
    if series is None or claim.outcome == "absent":
        remark = claim.remark if series is None else "Nothing above the noise"
        return Finding(claim.defect, claim.outcome, remark, expected_hz)
    spectrum, spacing = search.spectrum(series), search.spacing(claim.defect, series)
    lines = []
    for harmonic in np.flatnonzero(series.shown) + 1:
        for side in range(-2, 3) if spacing and harmonic <= 3 else (0,):
            order = harmonic * series.order + side * spacing
            inside = 0 < order < spectrum.top_order
            if inside and spectrum.surprisal(order, series.spread)[0] > -math.log(LINE_CHANCE):
                around = order * (1 + series.spread * np.linspace(-0.5, 0.5, 41))
                height = float(np.sqrt(spectrum.ratio(around).max()))
                lines.append(Line(int(harmonic), side, float(order * shaft_hz), height))
    found = (series.order * shaft_hz, claim.surprisal / math.log(10), tuple(lines))
    return Finding(claim.defect, claim.outcome, claim.remark, expected_hz, *found)


def _thinned_spectrum(search: DefectSearch, row: int) -> EnvelopeSpectrum:
    spectrum, band = search.envelopes.spectra.row(row), search.envelopes.bands[row]
    orders = np.arange(3 / spectrum.turns, spectrum.top_order, 1 / spectrum.turns / PADDING)
    heights = np.sqrt(spectrum.ratio(orders)[0])
    group = math.ceil(len(orders) / _DRAWN_POINTS)
    whole = len(orders) // group * group
    kept = heights[:whole].reshape(-1, group).argmax(axis=1) + np.arange(0, whole, group)
    hz, heights = (orders[kept] * search.machine.shaft_hz).round(4), heights[kept].round(2)
    return EnvelopeSpectrum(
        band.low_hz, band.high_hz, band.whitened, tuple(hz.tolist()), tuple(heights.tolist())
    )
