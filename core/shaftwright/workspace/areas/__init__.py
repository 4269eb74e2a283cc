"""What each job stores in a project, and its background work."""

from importlib import import_module
from types import ModuleType

NAMES = (
    "shaft",
    "offsets",
    "vibration",
    "measurements",
    "alignment",
    "loads",
    "raft",
    "load_limits",
    "load_logs",
    "pressure_advice",
    "sea_trial",
    "signals",
    "forecasts",
    "trends",
    "defects",
    "diagnosis",
    "feeds",
)
"""In the order of a vessel's life. An area may have `TOPICS` and `add_example`."""


def load_all() -> list[ModuleType]:
    return [import_module(f"{__name__}.{name}") for name in NAMES]
