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
from shaftwright.forecasting.networks.layers import DecoderLayer, Embedding, encoder, patches
from shaftwright.forecasting.networks.settings import Hyperparameters


@dataclass(frozen=True)
class InputShape:
    window: int
    features: int
    horizon: int


class EncoderDecoder(nn.Module):
    """Decodes in one pass, from the window's last third and a blank for each token to come.

    `attention` is the encoder's. An Informer also distils, and decodes with ProbSparse attention.
    """

    def __init__(
        self,
        shape: InputShape,
        design: Hyperparameters,
        attention: type[DenseAttention],
        is_informer: bool = False,
    ) -> None:
        super().__init__()
        self.horizon = shape.horizon
        self.patch = design.patch
        self.embed_window = Embedding(shape.features * design.patch, design.width)
        self.embed_start = Embedding(shape.features * design.patch, design.width)
        self.encoder = encoder(design, attention, distil=is_informer)
        masked = ProbSparseAttention if is_informer else DenseAttention
        self.decoder = nn.ModuleList(
            DecoderLayer(design, masked) for _ in range(design.decoder_layers)
        )
        self.head = nn.Sequential(nn.LayerNorm(design.width), nn.Linear(design.width, design.patch))

    def forward(self, windows: Tensor) -> Tensor:
        tokens = patches(windows, self.patch)
        memory = self.encoder(self.embed_window(tokens))
        blanks = math.ceil(self.horizon / self.patch)
        start = tokens[:, -math.ceil(tokens.shape[1] / 3) :]
        decoded = self.embed_start(functional.pad(start, (0, 0, 0, blanks)))
        *inner, last = self.decoder
        for layer in inner:
            decoded = layer(decoded, memory, decoded.shape[1])
        forecasts: Tensor = self.head(last(decoded, memory, blanks))
        return forecasts.flatten(1)[:, : self.horizon]


class InvertedTransformer(nn.Module):
    """iTransformer: each feature's whole window is one token."""

    def __init__(self, shape: InputShape, design: Hyperparameters) -> None:
        super().__init__()
        self.embed = nn.Linear(shape.window, design.width)
        self.encoder = encoder(design, DenseAttention, distil=False)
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


ARCHITECTURES: dict[str, Callable[[InputShape, Hyperparameters], nn.Module]] = {
    "mosa-informer": partial(EncoderDecoder, attention=MixtureOfSparseAttention, is_informer=True),
    "informer": partial(EncoderDecoder, attention=ProbSparseAttention, is_informer=True),
    "transformer": partial(EncoderDecoder, attention=DenseAttention),
    "itransformer": InvertedTransformer,
    "flowformer": partial(EncoderDecoder, attention=FlowAttention),
    "lstm": Lstm,
}
