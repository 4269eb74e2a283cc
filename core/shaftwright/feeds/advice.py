"""The pressure advice that goes with a load's alarm."""

from dataclasses import replace

import numpy as np

from shaftwright.errors import InputError
from shaftwright.feeds.feed_file import Feed
from shaftwright.feeds.snapshot import LiveAdvice
from shaftwright.loads.advice import advise
from shaftwright.loads.watch import LoadWatch
from shaftwright.mechanics.beam import Array
from shaftwright.results import Verdict


def live_advice(
    feed: Feed, watch: LoadWatch, pressures_mpa: Array, strains_ue: Array, time: str
) -> LiveAdvice:
    """It aims past the dead bands where it can, so that the alarm clears soon after."""
    limits = watch.limits
    low, high = np.array([rule.dead_band for _, rule in watch.rules]).reshape(-1, 2).T
    narrowed = replace(limits, low=limits.low + low, high=limits.high - high)
    known = {"strains_ue": strains_ue, "raft": feed.raft, "ranges": feed.ranges}
    try:
        for aim in (narrowed, limits) if (narrowed.low < narrowed.high).all() else (limits,):
            advice = advise(watch.model, pressures_mpa, aim, **known)  # type: ignore[arg-type]
            if advice.reaches_limits:
                break
    except InputError as error:
        return LiveAdvice(Verdict("There is no advice", "bad", str(error)), time)
    verdict = advice.conclusion
    detail = " ".join([verdict.detail, *advice.warnings])
    return LiveAdvice(replace(verdict, detail=detail), time, advice.to_dict())
