"""The parts that the attention networks share: embedding, layers, distilling and the encoder."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from shaftwright.forecasting.networks.attention import DenseAttention
from shaftwright.forecasting.networks.settings import Hyperparameters


def patches(windows: Tensor, patch: int) -> Tensor:
    """(batch, sample, feature) as tokens of `patch` samples, padded at the old end."""
    missing = -windows.shape[1] % patch
    padded = functional.pad(windows, (0, 0, missing, 0)) if missing else windows
    return padded.reshape(len(windows), -1, patch * windows.shape[2])


class TokenConvolution(nn.Conv1d):
    """A convolution over three tokens, as one matrix product. That needs no transposed copies."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width, 3, padding=1)

    def forward(self, tokens: Tensor) -> Tensor:
        taps = self.weight.permute(2, 0, 1).flatten(0, 1)
        earlier, own, later = functional.linear(tokens, taps).chunk(3, -1)
        shifted = functional.pad(earlier, (0, 0, 1, -1)) + functional.pad(later, (0, 0, -1, 1))
        return own + shifted + cast(Tensor, self.bias)


class Embedding(nn.Module):
    """A convolution over three tokens, plus the sinusoidal position code."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.convolution = TokenConvolution(inputs, width)

    def forward(self, tokens: Tensor) -> Tensor:
        embedded: Tensor = self.convolution(tokens)
        _, count, width = embedded.shape
        rates = 10_000 ** (-torch.arange(0, width, 2, device=tokens.device) / width)
        angles = torch.outer(torch.arange(count, device=tokens.device), rates)
        return embedded + torch.stack([angles.sin(), angles.cos()], -1).flatten(1)[:, :width]


class Residual(nn.Module):
    """A sublayer with its shortcut and layer norm. Normalising first needs less warm-up."""

    def __init__(self, sublayer: nn.Module, design: Hyperparameters) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(design.width)
        self.sublayer = sublayer
        self.dropout = nn.Dropout(design.dropout)

    def forward(self, tokens: Tensor, *memory: Tensor) -> Tensor:
        change: Tensor = self.dropout(self.sublayer(self.norm(tokens), *memory))
        return tokens + change


def feed_forward(design: Hyperparameters) -> Residual:
    width = design.width
    perceptron = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
    return Residual(perceptron, design)


class Distilling(nn.Module):
    """Informer's convolution and pooling, which halves the tokens between two layers."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.steps = nn.Sequential(TokenConvolution(width, width), nn.ELU())

    def forward(self, tokens: Tensor) -> Tensor:
        # As an image with its channels last, for which PyTorch's pooling is vectorised.
        image = self.steps(tokens).unsqueeze(1).permute(0, 3, 1, 2)
        return functional.max_pool2d(image, (1, 3), (1, 2), (0, 1)).squeeze(2).transpose(1, 2)


def encoder(
    design: Hyperparameters, attention: type[DenseAttention], distil: bool
) -> nn.Sequential:
    layers: list[nn.Module] = []
    for depth in range(design.encoder_layers):
        if distil and depth:
            layers.append(Distilling(design.width))
        layers += [Residual(attention(design), design), feed_forward(design)]
    return nn.Sequential(*layers, nn.LayerNorm(design.width))


class DecoderLayer(nn.Module):
    def __init__(self, design: Hyperparameters, attention: type[DenseAttention]) -> None:
        super().__init__()
        self.masked = Residual(attention(design, causal=True), design)
        self.cross = Residual(DenseAttention(design), design)
        self.feed_forward = feed_forward(design)

    def forward(self, tokens: Tensor, memory: Tensor, wanted: int) -> Tensor:
        """The last `wanted` tokens. The others are needed only in the masked attention."""
        decoded: Tensor = self.feed_forward(self.cross(self.masked(tokens)[:, -wanted:], memory))
        return decoded
