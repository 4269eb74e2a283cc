"""The table of forecasting methods, and what to train."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field, field_validator

from shaftwright.errors import InputError, validated
from shaftwright.files.text import listed
from shaftwright.forecasting.networks import settings as nets
from shaftwright.learning.methods import Method, MethodTable, Options

MAX_HORIZON = 8192
MAX_FURTHER_CHANNELS = 31


@dataclass(frozen=True)
class ForecastMethod(Method):
    """Its `path` names a `Forecaster`."""

    architecture: str = ""
    reads_further_channels: bool = False


def _network(
    title: str, summary: str, architecture: str, options: type[Options] = nets.NetworkOptions
) -> ForecastMethod:
    path = "forecasting.networks.forecaster:NetworkForecaster"
    return ForecastMethod(title, summary, path, options, True, architecture)


_BASELINE = "One of the paper's five baselines."
METHODS = MethodTable(
    {
        "auto": ForecastMethod(
            "Auto",
            "Linear prediction, ridge regression and the signal's own repeats, weighted together.",
            "forecasting.auto:AutoForecaster",
            reads_further_channels=True,
        ),
        "ridge": ForecastMethod(
            "Ridge",
            "Ridge regression on the last samples.",
            "forecasting.ridge:RidgeForecaster",
            reads_further_channels=True,
        ),
        "neighbours": ForecastMethod(
            "Nearest neighbours",
            "The mean of what followed the most similar past windows.",
            "forecasting.baselines:Neighbours",
        ),
        "pso-informer": _network(
            "PSO-Informer",
            "The paper's method: MoSA-Informer, tuned by a particle swarm.",
            "mosa-informer",
            nets.TunedOptions,
        ),
        "mosa-informer": _network("MoSA-Informer", "The paper's network.", "mosa-informer"),
        "informer": _network("Informer", _BASELINE, "informer"),
        "transformer": _network("Transformer", _BASELINE, "transformer"),
        "itransformer": _network(
            "iTransformer", _BASELINE, "itransformer", nets.ITransformerOptions
        ),
        "flowformer": _network("Flowformer", _BASELINE, "flowformer"),
        "lstm": _network("LSTM", _BASELINE, "lstm", nets.LstmOptions),
    }
)
USUAL_RIVALS = ("mosa-informer", "lstm")
"""What a comparison starts with, beside the default."""


class Training(Options):
    """What to train. `preset`, `tune` and `settings` together are the method's own options."""

    method: str = "auto"
    horizon: int = Field(default=256, ge=1, le=MAX_HORIZON)
    channel: str | None = None
    further_channels: tuple[str, ...] = Field(default=(), max_length=MAX_FURTHER_CHANNELS)
    seed: int = Field(default=0, ge=0, lt=2**32)
    preset: nets.Preset = "quick"
    tune: bool = False
    settings: dict[str, Any] = Field(default_factory=dict)

    @field_validator("method", "preset", mode="before")
    @classmethod
    def _in_any_case(cls, name: object) -> object:
        return name.strip().lower() if isinstance(name, str) else name

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Training":
        """A checked training. The options that are not among its fields are `settings`."""
        fields = {name: value for name, value in options.items() if name in cls.model_fields}
        settings = {name: value for name, value in options.items() if name not in fields}
        settings = fields.get("settings", {}) | settings
        training = validated(cls, fields | {"settings": settings}, "Options")
        training.method_options()
        return training

    @property
    def title(self) -> str:
        return METHODS[self.method].title + " + swarm" * self.tune

    def method_options(self) -> Any:
        """The method's typed options, once it is clear that it can honour each of them."""
        method = METHODS[self.method]
        given = self.model_dump(include={"preset", "tune"}, exclude_defaults=True) | self.settings
        if given and not method.options.model_fields:
            raise InputError(
                f"{method.title} has no preset, swarm or settings: it sets itself on the "
                f"validation part. Leave out {listed(list(given))}, or choose a network."
            )
        if self.further_channels and not method.reads_further_channels:
            raise InputError(
                f"{method.title} reads one channel. Leave the others out, or use auto."
            )
        return METHODS.checked_options(self.method, given)
