"""Pooling over sliding windows, and undoing a max pool."""

from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import per_dim, product, require_images
from taper.factories import filled
from taper.layout import in_format_of
from taper.pooling import avg_pool, max_pool, max_pool_with_indices, pooling
from taper.promotion import require_dtype
from torch import Tensor

aten = torch.ops.aten


@register_decomposition(aten.max_pool1d.default)
def max_pool1d(
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tensor:
    geometry = pooling(self, 1, kernel_size, stride, padding, dilation, ceil_mode)
    return max_pool(self, geometry)


@register_decomposition(aten.max_pool2d.default)
def max_pool2d(
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tensor:
    geometry = pooling(self, 2, kernel_size, stride, padding, dilation, ceil_mode)
    return max_pool(self, geometry)


@register_decomposition(aten.max_pool3d.default)
def max_pool3d(
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tensor:
    geometry = pooling(self, 3, kernel_size, stride, padding, dilation, ceil_mode)
    return max_pool(self, geometry)


@register_decomposition(aten.max_pool1d_with_indices.default)
def max_pool1d_with_indices(
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tuple[Tensor, Tensor]:
    geometry = pooling(self, 1, kernel_size, stride, padding, dilation, ceil_mode)
    return max_pool_with_indices(self, geometry)


@register_decomposition(aten.max_pool2d_with_indices.default)
def max_pool2d_with_indices(
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tuple[Tensor, Tensor]:
    geometry = pooling(self, 2, kernel_size, stride, padding, dilation, ceil_mode)
    return max_pool_with_indices(self, geometry)


@register_decomposition(aten.max_pool3d_with_indices.default)
def max_pool3d_with_indices(
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tuple[Tensor, Tensor]:
    geometry = pooling(self, 3, kernel_size, stride, padding, dilation, ceil_mode)
    return max_pool_with_indices(self, geometry)


@register_decomposition(aten.avg_pool1d.default)
def avg_pool1d(
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    ceil_mode: bool,
    count_include_pad: bool,
) -> Tensor:
    geometry = pooling(self, 1, kernel_size, stride, padding, [1], ceil_mode)
    return avg_pool(self, geometry, count_include_pad, None)


@register_decomposition(aten.avg_pool2d.default)
def avg_pool2d(
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: Optional[int],
) -> Tensor:
    geometry = pooling(self, 2, kernel_size, stride, padding, [1], ceil_mode)
    return avg_pool(self, geometry, count_include_pad, divisor_override)


@register_decomposition(aten.avg_pool3d.default)
def avg_pool3d(
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: Optional[int],
) -> Tensor:
    geometry = pooling(self, 3, kernel_size, stride, padding, [1], ceil_mode)
    return avg_pool(self, geometry, count_include_pad, divisor_override)


def max_unpool(x: Tensor, indices: Tensor, output_size: List[int], rank: int) -> Tensor:
    if require_dtype(indices, torch.int64, "the indices").size() != require_images(x, rank).size():
        raise RuntimeError(f"expected indices of shape {x.size()}, but got {indices.size()}")
    planes, size = x.size()[:-rank], per_dim(output_size, rank, 0, "output_size")
    result = filled(planes + [product(size)], 0, x.dtype)
    result.scatter_(-1, indices.flatten(-rank), x.flatten(-rank))
    return result.view(planes + size)


@register_decomposition(aten.max_unpool2d.default)
def max_unpool2d(self: Tensor, indices: Tensor, output_size: List[int]) -> Tensor:
    return in_format_of(max_unpool(self, indices, output_size, 2), self)


@register_decomposition(aten.max_unpool3d.default)
def max_unpool3d(
    self: Tensor, indices: Tensor, output_size: List[int], stride: List[int], padding: List[int]
) -> Tensor:
    return max_unpool(self, indices, output_size, 3)
