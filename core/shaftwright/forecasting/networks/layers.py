"""The parts that the attention networks share: embedding, layers, distilling and the encoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from shaftwright.forecasting.networks.attention import DenseAttention
from shaftwright.forecasting.networks.settings import Hyperparameters


def patches(windows: Tensor, patch: int) -> Tensor:
    """(batch, sample, feature) as tokens of `patch` samples, padded at the old end."""
    padded = functional.pad(windows, (0, 0, -windows.shape[1] % patch, 0))
    return padded.reshape(len(windows), -1, patch * windows.shape[2])


class Embedding(nn.Module):
    """A convolution over three tokens, plus the sinusoidal position code."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(inputs, width, 3, padding=1)

    def forward(self, tokens: Tensor) -> Tensor:
        embedded: Tensor = self.convolution(tokens.transpose(1, 2)).transpose(1, 2)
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
        self.steps = nn.Sequential(
            nn.Conv1d(width, width, 3, padding=1), nn.ELU(), nn.MaxPool1d(3, 2, padding=1)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        halved: Tensor = self.steps(tokens.transpose(1, 2))
        return halved.transpose(1, 2).contiguous()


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

    def forward(self, tokens: Tensor, memory: Tensor) -> Tensor:
        decoded: Tensor = self.feed_forward(self.cross(self.masked(tokens), memory))
        return decoded
