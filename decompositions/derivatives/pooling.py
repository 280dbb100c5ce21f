"""Derivatives of max pooling, whose gradient goes to the first of equal elements."""

from typing import List

import torch
from taper import register_derivative
from taper.dims import product
from taper.factories import filled
from taper.pooling import max_pool_with_indices, pooling
from torch import Tensor

aten = torch.ops.aten


def to_positions(grad: Tensor, image: Tensor, indices: Tensor, rank: int) -> Tensor:
    totals = filled(image.size()[:-rank] + [product(image.size()[-rank:])], 0, grad.dtype)
    return totals.scatter_add_(-1, indices.flatten(-rank), grad.flatten(-rank)).view(image.size())


@register_derivative([aten.max_pool1d_with_indices.default, aten.adaptive_max_pool1d.default])
def with_indices1d(grad: Tensor, self: Tensor, result1: Tensor) -> Tensor:
    return to_positions(grad, self, result1, 1)


@register_derivative(aten.max_pool1d.default)
def max_pool1d(
    grad: Tensor,
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tensor:
    geometry = pooling(self, 1, kernel_size, stride, padding, dilation, ceil_mode)
    return to_positions(grad, self, max_pool_with_indices(self.detach(), geometry)[1], 1)


@register_derivative([aten.max_pool2d_with_indices.default, aten.adaptive_max_pool2d.default])
def with_indices2d(grad: Tensor, self: Tensor, result1: Tensor) -> Tensor:
    return to_positions(grad, self, result1, 2)


@register_derivative(aten.max_pool2d.default)
def max_pool2d(
    grad: Tensor,
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tensor:
    geometry = pooling(self, 2, kernel_size, stride, padding, dilation, ceil_mode)
    return to_positions(grad, self, max_pool_with_indices(self.detach(), geometry)[1], 2)


@register_derivative([aten.max_pool3d_with_indices.default, aten.adaptive_max_pool3d.default])
def with_indices3d(grad: Tensor, self: Tensor, result1: Tensor) -> Tensor:
    return to_positions(grad, self, result1, 3)


@register_derivative(aten.max_pool3d.default)
def max_pool3d(
    grad: Tensor,
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tensor:
    geometry = pooling(self, 3, kernel_size, stride, padding, dilation, ceil_mode)
    return to_positions(grad, self, max_pool_with_indices(self.detach(), geometry)[1], 3)
