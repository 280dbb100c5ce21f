"""Quantising, and what takes a quantised tensor apart or joins several."""

from typing import List

import torch
from taper import register_decomposition, register_quantized
from taper.composite import wrap
from taper.dims import wrap_dim
from taper.factories import largest_integer, smallest_integer
from taper.promotion import constant, require_dtype
from taper.quantized import (
    as_floats,
    covering,
    integer_dtype,
    like,
    per_tensor,
    quantize,
    unpack,
    with_integers,
    with_scale,
)
from torch import Tensor

aten = torch.ops.aten


def require_float32(x: Tensor) -> Tensor:
    return require_dtype(x, torch.float32, "the tensor to quantise")


def along_channels(vector: Tensor, x: Tensor, axis: int) -> Tensor:
    dim = wrap_dim(axis, x.dim())
    if vector.shape != [x.size(dim)]:
        raise RuntimeError(
            f"expected {x.size(dim)} scales and zero points, but got shape {vector.shape}"
        )
    return vector.to(torch.float64, copy=True).view(vector.shape + [1] * (x.dim() - dim - 1))


@register_decomposition(aten.quantize_per_tensor.default)
def quantize_per_tensor(self: Tensor, scale: float, zero_point: int, dtype: torch.dtype) -> Tensor:
    return with_scale(require_float32(self), scale, zero_point, dtype)


@register_decomposition(aten.quantize_per_tensor.tensor_qparams)
def quantize_by_tensors(
    self: Tensor, scale: Tensor, zero_point: Tensor, dtype: torch.dtype
) -> Tensor:
    scale, zero_point = [x.to(torch.float64, copy=True).view([]) for x in [scale, zero_point]]
    return quantize(require_float32(self), scale, zero_point, dtype)


@register_decomposition(aten.quantize_per_channel.default)
def quantize_per_channel(
    self: Tensor, scales: Tensor, zero_points: Tensor, axis: int, dtype: torch.dtype
) -> Tensor:
    scale, zero_point = along_channels(scales, self, axis), along_channels(zero_points, self, axis)
    return quantize(require_float32(self), scale, zero_point, dtype)


@register_decomposition(aten.quantize_per_tensor_dynamic.default)
def quantize_to_fit(self: Tensor, dtype: torch.dtype, reduce_range: bool) -> Tensor:
    if dtype == torch.float16:
        return self.half().clone()
    least, most = smallest_integer(integer_dtype(dtype)), largest_integer(integer_dtype(dtype))
    elements = require_float32(self) if self.numel() > 0 else self.new_zeros([1])
    share = 2 if reduce_range else 1
    scale, zero_point = covering(elements.min(), elements.max(), least // share, most // share)
    return quantize(self, scale, zero_point, dtype)


def require_integers(x: Tensor) -> Tensor:
    if x.dtype not in [torch.uint8, torch.int8, torch.int32]:
        raise RuntimeError("a quantised tensor holds uint8, int8 or int32")
    return x.clone()


@register_decomposition(aten._make_per_tensor_quantized_tensor.default)
def from_integers(self: Tensor, scale: float, zero_point: int) -> Tensor:
    parts = [
        require_integers(self),
        constant(scale, torch.float64),
        constant(zero_point, torch.float64),
    ]
    return wrap("quantised", self.shape, parts)


@register_decomposition(aten._make_per_channel_quantized_tensor.default)
def from_integers_per_channel(self: Tensor, scale: Tensor, zero_point: Tensor, axis: int) -> Tensor:
    parts = [
        require_integers(self),
        along_channels(scale, self, axis),
        along_channels(zero_point, self, axis),
    ]
    return wrap("quantised", self.shape, parts)


@register_decomposition(aten.dequantize.self)
@register_quantized(aten.dequantize.self)
def dequantize(self: Tensor) -> Tensor:
    return as_floats(self) if self.is_quantized else self.to(torch.float32, copy=True)


@register_decomposition(aten.dequantize.tensors)
@register_quantized(aten.dequantize.tensors)
def dequantize_all(tensors: List[Tensor]) -> List[Tensor]:
    return [dequantize(x) for x in tensors]


@register_decomposition(aten.int_repr.default)
@register_quantized(aten.int_repr.default)
def int_repr(self: Tensor) -> Tensor:
    return unpack(self)[0].clone()


@register_decomposition(aten.q_scale.default)
@register_quantized(aten.q_scale.default)
def q_scale(self: Tensor) -> float:
    return float(unpack(per_tensor(self))[1])


@register_decomposition(aten.q_zero_point.default)
@register_quantized(aten.q_zero_point.default)
def q_zero_point(self: Tensor) -> int:
    return int(unpack(per_tensor(self))[2])


@register_decomposition(aten.q_per_channel_axis.default)
@register_quantized(aten.q_per_channel_axis.default)
def channel_axis(self: Tensor) -> int:
    if unpack(self)[1].dim() == 0:
        raise RuntimeError("expected a scale for each channel, but the tensor has only one")
    return self.dim() - unpack(self)[1].dim()


@register_decomposition(aten.q_per_channel_scales.default)
@register_quantized(aten.q_per_channel_scales.default)
def channel_scales(self: Tensor) -> Tensor:
    return unpack(self)[1].reshape(self.size(channel_axis(self))).clone()


@register_decomposition(aten.q_per_channel_zero_points.default)
@register_quantized(aten.q_per_channel_zero_points.default)
def channel_zero_points(self: Tensor) -> Tensor:
    return unpack(self)[2].reshape(self.size(channel_axis(self))).long()


@register_quantized(aten.cat.default)
def cat(tensors: List[Tensor], dim: int) -> Tensor:
    return like(per_tensor(tensors[0]), torch.cat([as_floats(x) for x in tensors], dim))


@register_quantized(aten.chunk.default)
def chunk(self: Tensor, chunks: int, dim: int) -> List[Tensor]:
    return [with_integers(self, x) for x in unpack(per_tensor(self))[0].chunk(chunks, dim)]
