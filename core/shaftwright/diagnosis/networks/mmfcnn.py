"""The paper's modified multi-feature fusion network, after its table 1 and section 2.3."""

import math
from collections.abc import Callable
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


def depthwise(
    inputs: int, outputs: int, kernel: int, stride: int = 1, *, pooled: bool = False
) -> nn.Sequential:
    """Each kernel reads one channel, as in the paper's figure 3.

    Where the outputs are no multiple of the inputs, a 1 × 1 convolution gives the table's width.
    """
    width, padding = inputs * max(1, outputs // inputs), kernel // 2 if kernel % 2 else 0
    spatial = nn.Conv2d(inputs, width, kernel, stride, padding, groups=inputs, bias=False)
    if stride == 1:
        # Random kernels bury a channel's mean in its noise. These start as noisy averages.
        spatial.weight.data += 1 / kernel
    return nn.Sequential(
        spatial,
        *([nn.Conv2d(width, outputs, 1, bias=False)] if width != outputs else []),
        # Pooling first leaves a quarter of the work to the normalisation and the ReLU.
        *([nn.MaxPool2d(2, ceil_mode=True)] if pooled else []),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


@torch.no_grad()
def _start_as_filter_bank(kernels: Tensor, sensors: int, size: int) -> None:
    """Each sensor's kernels start as band-passes that divide its spectrum.

    An image is a folded signal, so a kernel's next row is `size` samples later. A wave that goes
    on through the rows makes a far narrower band than one row could.
    """
    count, _, side, _ = kernels.shape
    bands, offsets = count // sensors, torch.arange(side) - side // 2
    radians = math.pi * (torch.arange(count) % bands + torch.rand(count)) / bands
    lags, phases = offsets + size * offsets[:, None], math.tau * torch.rand(count, 1, 1)
    along = torch.hann_window(side + 6, periodic=False)[3:-3]
    waves = torch.cos(radians[:, None, None] * lags + phases) * along
    waves *= torch.exp(-(offsets[:, None] ** 2) / 2)
    kernels[:, 0] = waves / waves.norm(dim=(1, 2), keepdim=True)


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


def on_weighted(block: nn.Module, images: Tensor, weights: Tensor) -> Tensor:
    """`block(images * weights)`, with the weights applied after a depthwise convolution.

    The values are the same, but it saves the images' gradient, which is over a third of a step.
    """
    first, *rest = block.children()
    if first.groups != images.shape[1]:
        return block(images * weights)
    maps = first(images)
    maps = maps * weights.repeat_interleave(maps.shape[1] // images.shape[1], dim=1)
    return nn.Sequential(*rest)(maps)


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
    """With one branch it is the main one alone. The second spans, and the third inverse-adds.

    Models stored in `format_1` have ordinary convolutions, and no pooling before the dense layers.
    """

    def __init__(
        self, sensors: int, classes: int, size: int, branches: int = 3, *, format_1: bool = False
    ) -> None:
        super().__init__()
        block: Callable[..., nn.Sequential] = convolution if format_1 else depthwise
        self.excitation = SqueezeExcitation(sensors)
        self.main, self.spanning, self.inverse = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        joined = sensors
        for depth, (kernel, channels, stride, spanning_channels) in enumerate(_STAGES):
            self.main.append(block(joined, channels, kernel, pooled=True))
            joined = channels
            if branches >= 2:
                self.spanning.append(block(sensors, spanning_channels, stride, stride))
                joined += spanning_channels
            if branches == 3:
                self.inverse.append(InverseAdd(sensors, size >> depth))
                joined += sensors
        width, side = dense_width(2048, size), math.ceil(size / 16)
        if format_1:
            first, second = dense(56 * side**2, width), dense(width, width)
        else:
            _start_as_filter_bank(self.get_parameter("main.0.0.weight"), sensors, size)
            # A small image holds part of a turn, so the place of a feature in it means nothing.
            side = side if size >= 128 else 1
            # A fault shifts a map's mean by far less than the map varies, so the means are scaled.
            means = nn.AdaptiveAvgPool2d(side), nn.BatchNorm2d(56)
            first = nn.Sequential(*means, *dense(56 * side**2, width, 0))
            second = dense(width, width, 0)
        self.tail = Chain(
            {
                "Convolution 4": block(joined, 112, 3),
                "Convolution 5": block(112, 56, 3, pooled=True),
                "Dense 1": first,
                "Dense 2": second,
                "Output": nn.Linear(width, classes),
            }
        )

    def layers(self, images: Tensor) -> Layers:
        weights = self.excitation.weights(images)[:, :, None, None]
        joined = periodic = images * weights
        for depth, main in enumerate(self.main):
            parts = [main(joined) if depth else on_weighted(main, images, weights)]
            if self.spanning:
                parts.append(on_weighted(self.spanning[depth], images, weights))
            if self.inverse:
                periodic = self.inverse[depth](periodic)
                parts.append(periodic.contiguous(memory_format=torch.channels_last))
            joined = torch.cat(parts, dim=1)
            yield f"Convolution {depth + 1}", joined
        yield from self.tail.layers(joined)


one_branch, two_branches = partial(MMFCNN, branches=1), partial(MMFCNN, branches=2)
