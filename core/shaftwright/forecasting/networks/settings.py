"""What a user may set for a network: its pipeline, its design and its training."""

from typing import Any, ClassVar, Literal, Self, TypeVar

from pydantic import Field, field_validator, model_validator
from pydantic_core import to_json

from shaftwright.learning.methods import Options
from shaftwright.signals.denoising import WAVELETS

Group = TypeVar("Group", bound=Options)
Preset = Literal["quick", "full", "paper"]
PAPER_WINDOW, LONGEST_WINDOW, LONGEST_PATCH = 768, 16_384, 256
USUAL_STEPS = 5000
"""What the quick preset trains for. A network's error still falls for most of them."""
Feature = Literal["mean", "variance", "peak", "slope"]
FEATURES: tuple[Feature, ...] = ("mean", "variance", "peak", "slope")


class Pipeline(Options):
    """How a window of samples becomes a network's input."""

    window: int = Field(default=PAPER_WINDOW, ge=16, le=LONGEST_WINDOW)
    wavelet: str = Field(
        default="db4", title="Denoising wavelet", json_schema_extra={w: w for w in WAVELETS}
    )
    levels: int = Field(default=3, ge=0, le=8, title="Denoising levels (0 for none)")
    features: tuple[Feature, ...] = Field(default=(), title="Further features")
    feature_span: int = Field(default=16, ge=2, le=1024)

    @field_validator("features", mode="before")
    @classmethod
    def _from_text(cls, features: object) -> object:
        return features.replace(",", " ").split() if isinstance(features, str) else features


class Hyperparameters(Options):
    """The swarm tunes most of these."""

    width: int = Field(default=64, ge=4, le=1024)
    heads: int = Field(default=4, ge=2, le=32)
    encoder_layers: int = Field(default=2, ge=1, le=8)
    decoder_layers: int = Field(default=1, ge=1, le=8)
    patch: int = Field(default=32, ge=1, le=LONGEST_PATCH)
    """Samples in a token. The paper has 1, which needs a GPU."""
    dense_heads: int = Field(default=1, ge=1)
    kept_share: float = Field(default=0.25, gt=0, le=1)
    """The share of the tokens that each of MoSA's sparse heads keeps."""
    factor: int = Field(default=5, ge=1)
    """ProbSparse attention keeps this many queries for each unit of ln(tokens)."""
    dropout: float = Field(default=0.0, ge=0, lt=1)
    learning_rate: float = Field(default=3e-3, gt=0, le=1)
    batch_size: int = Field(default=32, ge=1, le=1024)

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} must be a multiple of heads, {self.heads}")
        if self.dense_heads >= self.heads:
            raise ValueError("dense_heads must be below heads, to leave a sparse head")
        return self


_PRESETS: Any = {
    "quick": "Quick: a few minutes each",
    "full": "Full: hours without a GPU",
    "paper": "Quick, with the paper's 768 samples and five features",
}
_PAPER = {"window": PAPER_WINDOW, "features": FEATURES, "speed_wander": 0}
_FULL = {
    **{"width": 128, "heads": 8, "dense_heads": 2, "dropout": 0.1},
    **{"learning_rate": 1e-3, "epochs": 40, "steps": 1000},
    **{"particles": 20, "iterations": 30, "trial_steps": 200, "widest": 512},
    "swarm_seconds": 4 * 3600,
}


class NetworkOptions(Hyperparameters, Pipeline):
    """A preset, with changes to any of its settings."""

    window: int | None = Field(  # type: ignore[assignment]
        default=None,
        ge=16,
        le=LONGEST_WINDOW,
        title="Input window [samples]",
        description="By default it reaches back to where the signal repeats. The paper has 768.",
    )
    patch: int | None = Field(default=None, ge=1, le=LONGEST_PATCH)  # type: ignore[assignment]
    """`window` and `patch` are chosen from the training part where they are None."""
    epochs: int = Field(default=USUAL_STEPS // 250, ge=1, le=10_000)
    steps: int = Field(default=250, ge=1, le=1_000_000)
    """The batches in an epoch. Their windows are drawn at stride 1."""
    seconds: float | None = Field(default=None, gt=0, title="Training budget [s]")
    speed_wander: float = Field(default=2e-4, ge=0, le=0.05)
    """Training windows are played up to this share faster or slower."""
    particles: int = Field(default=6, ge=2, le=1000)
    iterations: int = Field(default=4, ge=1, le=1000)
    trial_epochs: int = Field(default=5, ge=1, le=1000)
    trial_steps: int = Field(default=40, ge=1, le=1_000_000)
    widest: int = Field(default=128, ge=16, le=1024)
    swarm_seconds: float | None = Field(default=None, gt=0, title="Swarm budget [s]")
    preset: Preset = Field(default="quick", title="Preset", json_schema_extra=_PRESETS)
    tune: bool = Field(default=False, title="Tune with the particle swarm")
    quick: ClassVar[dict[str, Any]] = {}
    """Where this network's quick preset differs from the fields' defaults."""
    unused: ClassVar[tuple[str, ...]] = ()
    """The hyperparameters that this network does not have."""

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, values: dict[str, Any]) -> dict[str, Any]:
        presets: dict[str, dict[str, Any]] = {"full": _FULL, "paper": cls.quick | _PAPER}
        return presets.get(str(values.get("preset")), cls.quick) | values

    def only(self, group: type[Group]) -> Group:
        return group(**self.model_dump(include=set(group.model_fields)))

    def search_settings(self) -> bytes:
        """All that decides a swarm's trials. A larger budget may carry a search on."""
        return to_json(self, exclude={"epochs", "steps", "seconds", "swarm_seconds", "tune"})


class TunedOptions(NetworkOptions):
    tune: bool = True


# These two have few tokens or none, so they can afford twice the width.
class LstmOptions(NetworkOptions):
    quick: ClassVar = {"width": 128, "encoder_layers": 1}
    unused = ("heads", "decoder_layers")


class ITransformerOptions(NetworkOptions):
    quick: ClassVar = {"width": 128, "learning_rate": 1e-3, "dropout": 0.1}
    unused = ("decoder_layers", "patch")
