"""The paper's modified multi-feature fusion network, after its table 1."""

import math
from functools import partial

import torch
from torch import Tensor, nn

from shaftwright.diagnosis.networks.layers import (
    Chain,
    Layers,
    Network,
    convolution,
    dense,
    dense_width,
)

# Kernel and channels of the main branch, then of the spanning branch.
_STAGES = ((11, 28, 2, 14), (5, 56, 4, 28), (5, 112, 8, 56))


class SqueezeExcitation(nn.Module):
    """Weighs the sensors against each other."""

    def __init__(self, sensors: int) -> None:
        super().__init__()
        hidden = max(4, sensors // 2)
        self.gate = nn.Sequential(
            nn.Linear(sensors, hidden), nn.ReLU(), nn.Linear(hidden, sensors), nn.Sigmoid()
        )

    def weights(self, images: Tensor) -> Tensor:
        # The plain mean of a vibration is its offset, whatever the bearing does.
        return self.gate(images.abs().mean(dim=(2, 3)))

    def forward(self, images: Tensor) -> Tensor:
        return images * self.weights(images)[:, :, None, None]


def depthwise_by_fft(images: Tensor, kernels: Tensor) -> Tensor:
    """Unpadded cross-correlation of (batch, channels, n, n) with (channels, k, k).

    The transform needs no padding: the outputs that wrap round are the ones cut off.
    """
    shape = images.shape[-2:]
    spectrum = torch.fft.rfft2(images) * torch.fft.rfft2(kernels, s=shape).conj()
    size = shape[-1] - kernels.shape[-1] + 1
    return torch.fft.irfft2(spectrum, s=shape)[..., :size, :size]


class LargeDepthwise(nn.Module):
    """Halves an image, with a kernel that is one more than half its size."""

    def __init__(self, channels: int, size: int) -> None:
        super().__init__()
        kernel = size // 2 + 1
        self.kernels = nn.Parameter(torch.empty(channels, kernel, kernel).uniform_(-1, 1) / kernel)

    def forward(self, images: Tensor) -> Tensor:
        return depthwise_by_fft(images, self.kernels)


class InverseAdd(nn.Module):
    """Adds an image to its mirror image, each through a 1 × 1 kernel, and spans the sum."""

    def __init__(self, sensors: int, size: int) -> None:
        super().__init__()
        self.straight = nn.Conv2d(sensors, sensors, 1)
        self.mirrored = nn.Conv2d(sensors, sensors, 1)
        self.span = nn.Sequential(LargeDepthwise(sensors, size), nn.BatchNorm2d(sensors), nn.ReLU())

    def forward(self, images: Tensor) -> Tensor:
        return self.span(self.straight(images).relu() + self.mirrored(images.flip(-1)).relu())


class MMFCNN(Network):
    """With one branch it is the main one alone. The second spans, and the third inverse-adds."""

    def __init__(self, sensors: int, classes: int, size: int, branches: int = 3) -> None:
        super().__init__()
        self.excitation = SqueezeExcitation(sensors)
        self.main, self.spanning, self.inverse = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        joined = sensors
        for depth, (kernel, channels, stride, spanning_channels) in enumerate(_STAGES):
            self.main.append(convolution(joined, channels, kernel, pooled=True))
            joined = channels
            if branches >= 2:
                self.spanning.append(convolution(sensors, spanning_channels, stride, stride))
                joined += spanning_channels
            if branches == 3:
                self.inverse.append(InverseAdd(sensors, size >> depth))
                joined += sensors
        width = dense_width(2048, size)
        self.tail = Chain(
            {
                "Convolution 4": convolution(joined, 112, 3),
                "Convolution 5": convolution(112, 56, 3, pooled=True),
                "Dense 1": dense(56 * math.ceil(size / 16) ** 2, width),
                "Dense 2": dense(width, width),
                "Output": nn.Linear(width, classes),
            }
        )

    def layers(self, images: Tensor) -> Layers:
        weighted = joined = periodic = self.excitation(images)
        for depth, main in enumerate(self.main):
            parts = [main(joined)]
            if self.spanning:
                parts.append(self.spanning[depth](weighted))
            if self.inverse:
                periodic = self.inverse[depth](periodic)
                parts.append(periodic.contiguous(memory_format=torch.channels_last))
            joined = torch.cat(parts, dim=1)
            yield f"Convolution {depth + 1}", joined
        yield from self.tail.layers(joined)


one_branch, two_branches = partial(MMFCNN, branches=1), partial(MMFCNN, branches=2)
