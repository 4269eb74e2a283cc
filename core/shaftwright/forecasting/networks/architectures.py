"""The six networks. Each maps windows (batch, sample, feature) to forecasts (batch, step)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from torch import Tensor, nn
from torch.nn import functional

from shaftwright.forecasting.networks.attention import (
    DenseAttention,
    FlowAttention,
    MixtureOfSparseAttention,
    ProbSparseAttention,
)
from shaftwright.forecasting.networks.layers import (
    AttentionMaker,
    DecoderLayer,
    Embedding,
    encoder,
    patches,
)
from shaftwright.forecasting.networks.settings import Hyperparameters


@dataclass(frozen=True)
class InputShape:
    window: int
    features: int
    horizon: int


class EncoderDecoder(nn.Module):
    """Decodes in one pass, from the window's last third and a blank for each token to come."""

    def __init__(
        self,
        shape: InputShape,
        design: Hyperparameters,
        attention: AttentionMaker,
        masked: AttentionMaker,
        *,
        distil: bool,
    ) -> None:
        super().__init__()
        self.horizon = shape.horizon
        self.patch = design.patch
        self.embed_window = Embedding(shape.features * design.patch, design.width)
        self.embed_start = Embedding(shape.features * design.patch, design.width)
        self.encoder = encoder(design, attention, distil=distil)
        self.decoder = nn.ModuleList(
            DecoderLayer(design, masked()) for _ in range(design.decoder_layers)
        )
        self.head = nn.Sequential(nn.LayerNorm(design.width), nn.Linear(design.width, design.patch))

    def forward(self, windows: Tensor) -> Tensor:
        tokens = patches(windows, self.patch)
        memory = self.encoder(self.embed_window(tokens))
        blanks = math.ceil(self.horizon / self.patch)
        start = tokens[:, -math.ceil(tokens.shape[1] / 3) :]
        decoded = self.embed_start(functional.pad(start, (0, 0, 0, blanks)))
        for layer in self.decoder:
            decoded = layer(decoded, memory)
        forecasts: Tensor = self.head(decoded[:, -blanks:])
        return forecasts.flatten(1)[:, : self.horizon]


class InvertedTransformer(nn.Module):
    """iTransformer: each feature's whole window is one token."""

    def __init__(self, shape: InputShape, design: Hyperparameters) -> None:
        super().__init__()
        self.embed = nn.Linear(shape.window, design.width)
        self.encoder = encoder(design, _dense(design), distil=False)
        self.head = nn.Linear(design.width, shape.horizon)

    def forward(self, windows: Tensor) -> Tensor:
        forecasts: Tensor = self.head(self.encoder(self.embed(windows.transpose(1, 2)))[:, 0])
        return forecasts


class Lstm(nn.Module):
    def __init__(self, shape: InputShape, design: Hyperparameters) -> None:
        super().__init__()
        self.patch = design.patch
        self.cells = nn.LSTM(
            shape.features * design.patch,
            design.width,
            design.encoder_layers,
            batch_first=True,
            dropout=design.dropout if design.encoder_layers > 1 else 0.0,
        )
        self.head = nn.Linear(design.width, shape.horizon)

    def forward(self, windows: Tensor) -> Tensor:
        states, _ = self.cells(patches(windows, self.patch))
        forecasts: Tensor = self.head(states[:, -1])
        return forecasts


def _dense(design: Hyperparameters, *, causal: bool = False) -> AttentionMaker:
    return partial(DenseAttention, design.width, design.heads, causal=causal)


def _sparse(design: Hyperparameters, *, causal: bool = False) -> AttentionMaker:
    return partial(ProbSparseAttention, design.width, design.heads, design.factor, causal=causal)


def mixture(design: Hyperparameters) -> AttentionMaker:
    return partial(
        MixtureOfSparseAttention, design.width, design.heads, design.dense_heads, design.kept_share
    )


def mosa_informer(shape: InputShape, design: Hyperparameters) -> nn.Module:
    return EncoderDecoder(shape, design, mixture(design), _sparse(design, causal=True), distil=True)


def informer(shape: InputShape, design: Hyperparameters) -> nn.Module:
    return EncoderDecoder(shape, design, _sparse(design), _sparse(design, causal=True), distil=True)


def transformer(shape: InputShape, design: Hyperparameters) -> nn.Module:
    return EncoderDecoder(shape, design, _dense(design), _dense(design, causal=True), distil=False)


def flowformer(shape: InputShape, design: Hyperparameters) -> nn.Module:
    flow = partial(FlowAttention, design.width, design.heads)
    return EncoderDecoder(shape, design, flow, _dense(design, causal=True), distil=False)


ARCHITECTURES: dict[str, Callable[[InputShape, Hyperparameters], nn.Module]] = {
    "mosa-informer": mosa_informer,
    "informer": informer,
    "transformer": transformer,
    "itransformer": InvertedTransformer,
    "flowformer": flowformer,
    "lstm": Lstm,
}
