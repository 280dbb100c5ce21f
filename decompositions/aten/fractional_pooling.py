"""Max pooling over windows whose starts follow from a random number for each image and axis."""

from typing import List, Tuple

import torch
from taper import register_decomposition
from taper.dims import per_dim, require_images
from taper.pooling import window_maxima
from taper.promotion import require_dtype, require_floating
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def starts(samples: Tensor, length: int, kernel: int, count: int) -> Tensor:
    if count + kernel - 1 > length:
        raise RuntimeError(f"{count} windows of size {kernel} do not fit a length of {length}")
    step, steps = (length - kernel) / max(count - 1, 1), prims.iota(count)
    shift = samples.unsqueeze(-1)
    spread = ((steps + shift) * step).long() - (shift * step).long()
    return torch.where(steps == count - 1, length - kernel, spread)


def pool(
    x: Tensor, rank: int, kernel_size: List[int], output_size: List[int], samples: Tensor
) -> Tuple[Tensor, Tensor]:
    kernel, counts = (
        per_dim(kernel_size, rank, 1, "kernel_size"),
        per_dim(output_size, rank, 1, "output_size"),
    )
    outer = require_images(require_floating(x), rank).shape[:-rank]
    needed = [1] * (2 - len(outer)) + outer + [rank]
    if samples.dim() != 3 or samples.size(0) < needed[0] or samples.shape[1:] != needed[1:]:
        raise RuntimeError(f"expected random samples of shape {needed}, but got {samples.shape}")
    draws = require_dtype(samples, x.dtype, "the samples")[: needed[0]].reshape(outer + [rank])

    positions = torch.zeros([], dtype=torch.int64)
    for axis in range(rank):
        length = x.size(axis - rank)
        first = starts(draws[..., axis], length, kernel[axis], counts[axis])
        taps = first.unsqueeze(-1) + prims.iota(kernel[axis])
        sizes = (
            [1] * axis
            + [counts[axis]]
            + [1] * (rank - 1)
            + [kernel[axis]]
            + [1] * (rank - axis - 1)
        )
        positions = positions * length + taps.view(outer + sizes)
    windows = x.flatten(-rank).gather(-1, positions.flatten(-2 * rank)).view(positions.shape)
    return window_maxima(windows, positions, rank)


@register_decomposition(aten.fractional_max_pool2d.default)
def pool2d(
    self: Tensor, kernel_size: List[int], output_size: List[int], random_samples: Tensor
) -> Tuple[Tensor, Tensor]:
    """Here the first sample is for the width."""
    return pool(self, 2, kernel_size, output_size, random_samples.flip(-1))


@register_decomposition(aten.fractional_max_pool3d.default)
def pool3d(
    self: Tensor, kernel_size: List[int], output_size: List[int], random_samples: Tensor
) -> Tuple[Tensor, Tensor]:
    return pool(self, 3, kernel_size, output_size, random_samples)
