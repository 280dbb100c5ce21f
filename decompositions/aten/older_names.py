"""Small operators that old archives and traces call, each in terms of a public one."""

from typing import Any, List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.promotion import cast
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


@register_decomposition(aten._cast_Byte.default)
def as_uint8(self: Tensor, non_blocking: bool) -> Tensor:
    return cast(self, torch.uint8)


@register_decomposition(aten._cast_Char.default)
def as_int8(self: Tensor, non_blocking: bool) -> Tensor:
    return cast(self, torch.int8)


@register_decomposition(aten._cast_Short.default)
def as_int16(self: Tensor, non_blocking: bool) -> Tensor:
    return cast(self, torch.int16)


@register_decomposition(aten._cast_Int.default)
def as_int32(self: Tensor, non_blocking: bool) -> Tensor:
    return cast(self, torch.int32)


@register_decomposition(aten._cast_Long.default)
def as_int64(self: Tensor, non_blocking: bool) -> Tensor:
    return cast(self, torch.int64)


@register_decomposition(aten._cast_Half.default)
def as_float16(self: Tensor, non_blocking: bool) -> Tensor:
    return cast(self, torch.float16)


@register_decomposition(aten._cast_Float.default)
def as_float32(self: Tensor, non_blocking: bool) -> Tensor:
    return cast(self, torch.float32)


@register_decomposition(aten._cast_Double.default)
def as_float64(self: Tensor, non_blocking: bool) -> Tensor:
    return cast(self, torch.float64)


@register_decomposition(aten._aminmax.default)
def extremes(self: Tensor) -> Tuple[Tensor, Tensor]:
    return self.min(), self.max()


@register_decomposition(aten._aminmax.dim)
def extremes_along(self: Tensor, dim: int, keepdim: bool) -> Tuple[Tensor, Tensor]:
    return self.amin(dim, keepdim), self.amax(dim, keepdim)


@register_decomposition(aten._assert_async.default)
def assert_nonzero(self: Tensor) -> None:
    assert_with_message(self, "expected a tensor with one element that is not 0")


@register_decomposition(aten._assert_async.msg)
def assert_with_message(self: Tensor, assert_msg: str) -> None:
    if not bool(self):
        raise RuntimeError(assert_msg)


@register_decomposition(aten._shape_as_tensor.default)
def shape_as_tensor(self: Tensor) -> Tensor:
    return torch.tensor(self.shape, dtype=torch.int64)


@register_decomposition(aten._reshape_from_tensor.default)
def reshape_from_tensor(self: Tensor, shape: Tensor) -> Tensor:
    size: List[int] = shape.tolist()
    return self.reshape(size).clone()


@register_decomposition(aten.flatten_dense_tensors.default)
def flatten_all(tensors: List[Tensor]) -> Tensor:
    return torch.cat([x.reshape(-1) for x in tensors])


@register_decomposition(aten.unflatten_dense_tensors.default)
def unflatten_all(flat: Tensor, tensors: List[Tensor]) -> List[Tensor]:
    counts = [x.numel() for x in tensors]
    return [piece.view(x.shape) for piece, x in zip(flat[: sum(counts)].split(counts), tensors)]


@register_decomposition(aten.lift.default)
def lift(self: Tensor) -> Tensor:
    return self


@register_decomposition(aten.slice_inverse.default)
def slice_inverse(
    self: Tensor, src: Tensor, dim: int, start: Optional[int], end: Optional[int], step: int
) -> Tensor:
    return self.as_strided(src.shape, src.stride(), src.storage_offset())


@register_decomposition(aten.linalg__powsum.default)
def sum_of_powers(
    self: Tensor, ord: Number, dim: Optional[List[int]], keepdim: bool, dtype: Optional[torch.dtype]
) -> Tensor:
    return (self if dtype is None else cast(self, dtype)).abs().pow(ord).sum(dim, keepdim)


@register_decomposition(aten.log_sigmoid_forward.default)
def log_sigmoid_forward(self: Tensor) -> Tuple[Tensor, Tensor]:
    return aten.log_sigmoid(self), torch.exp(-self.abs())


@register_decomposition(aten.rrelu_with_noise.default)
def rrelu_with_noise(
    self: Tensor,
    noise: Tensor,
    lower: Number,
    upper: Number,
    training: bool,
    generator: Optional[Any],
) -> Tensor:
    result, slopes = aten.rrelu_with_noise_functional(
        self, noise, lower, upper, training, generator
    )
    noise.copy_(slopes)
    return result


@register_decomposition(aten._unsafe_masked_index.default)
def masked_index(
    self: Tensor, mask: Tensor, indices: List[Optional[Tensor]], fill: Number
) -> Tensor:
    return aten.index(self, clamped(self, indices)).masked_fill(~mask, fill)


@register_decomposition(aten._unsafe_masked_index_put_accumulate.default)
def masked_index_put(
    self: Tensor, mask: Tensor, indices: List[Optional[Tensor]], values: Tensor
) -> Tensor:
    return aten.index_put(self, clamped(self, indices), values.masked_fill(~mask, 0), True)


def clamped(x: Tensor, indices: List[Optional[Tensor]]) -> List[Optional[Tensor]]:
    return [
        None if index is None else index.clamp(-size, size - 1)
        for index, size in zip(indices, x.shape)
    ]
