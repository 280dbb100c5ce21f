"""The primitives, in Core ATen."""

from typing import List, Optional

import torch
from taper import register_lowering
from taper.dims import along
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_lowering(prims.add.default)
def add_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.add(self, other)


@register_lowering(prims.sub.default)
def sub_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.sub(self, other)


@register_lowering(prims.mul.default)
def mul_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.mul(self, other)


@register_lowering(prims.pow.default)
def pow_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.pow(self, other)


@register_lowering(prims.atan2.default)
def atan2_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.atan2(self, other)


@register_lowering(prims.maximum.default)
def maximum_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.maximum(self, other)


@register_lowering(prims.minimum.default)
def minimum_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.minimum(self, other)


@register_lowering(prims.bitwise_and.default)
def bitwise_and_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.bitwise_and(self, other)


@register_lowering(prims.bitwise_or.default)
def bitwise_or_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.bitwise_or(self, other)


@register_lowering(prims.bitwise_xor.default)
def bitwise_xor_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.bitwise_xor(self, other)


@register_lowering(prims.eq.default)
def eq_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.eq(self, other)


@register_lowering(prims.ne.default)
def ne_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.ne(self, other)


@register_lowering(prims.lt.default)
def lt_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.lt(self, other)


@register_lowering(prims.le.default)
def le_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.le(self, other)


@register_lowering(prims.rem.default)
def rem_of(self: Tensor, other: Tensor) -> Tensor:
    return aten.fmod(self, other)


@register_lowering(prims.div.default)
def div_of(self: Tensor, other: Tensor) -> Tensor:
    return self / other if self.is_floating_point() else self.div(other, rounding_mode="trunc")


@register_lowering(prims.neg.default)
def neg_of(self: Tensor) -> Tensor:
    return aten.neg(self)


@register_lowering(prims.abs.default)
def abs_of(self: Tensor) -> Tensor:
    return aten.abs(self)


@register_lowering(prims.floor.default)
def floor_of(self: Tensor) -> Tensor:
    return aten.floor(self)


@register_lowering(prims.trunc.default)
def trunc_of(self: Tensor) -> Tensor:
    return aten.trunc(self)


@register_lowering(prims.round.default)
def round_of(self: Tensor) -> Tensor:
    return aten.round(self)


@register_lowering(prims.sqrt.default)
def sqrt_of(self: Tensor) -> Tensor:
    return aten.sqrt(self)


@register_lowering(prims.exp.default)
def exp_of(self: Tensor) -> Tensor:
    return aten.exp(self)


@register_lowering(prims.expm1.default)
def expm1_of(self: Tensor) -> Tensor:
    return aten.expm1(self)


@register_lowering(prims.log.default)
def log_of(self: Tensor) -> Tensor:
    return aten.log(self)


@register_lowering(prims.log1p.default)
def log1p_of(self: Tensor) -> Tensor:
    return aten.log1p(self)


@register_lowering(prims.log2.default)
def log2_of(self: Tensor) -> Tensor:
    return aten.log2(self)


@register_lowering(prims.log10.default)
def log10_of(self: Tensor) -> Tensor:
    return aten.log10(self)


@register_lowering(prims.sin.default)
def sin_of(self: Tensor) -> Tensor:
    return aten.sin(self)


@register_lowering(prims.cos.default)
def cos_of(self: Tensor) -> Tensor:
    return aten.cos(self)


@register_lowering(prims.tan.default)
def tan_of(self: Tensor) -> Tensor:
    return aten.tan(self)


@register_lowering(prims.asin.default)
def asin_of(self: Tensor) -> Tensor:
    return aten.asin(self)


@register_lowering(prims.acos.default)
def acos_of(self: Tensor) -> Tensor:
    return aten.acos(self)


@register_lowering(prims.atan.default)
def atan_of(self: Tensor) -> Tensor:
    return aten.atan(self)


@register_lowering(prims.tanh.default)
def tanh_of(self: Tensor) -> Tensor:
    return aten.tanh(self)


@register_lowering(prims.erf.default)
def erf_of(self: Tensor) -> Tensor:
    return aten.erf(self)


@register_lowering(prims.where.default)
def where(condition: Tensor, self: Tensor, other: Tensor) -> Tensor:
    return aten.where(condition, self, other)


@register_lowering(prims.check.default)
def check(condition: Tensor, self: Tensor, message: str) -> Tensor:
    """What an invalid index does is left to the operator that uses it."""
    return self


@register_lowering(prims.convert.default)
def convert(self: Tensor, dtype: torch.dtype) -> Tensor:
    return aten._to_copy(self, dtype=dtype)


@register_lowering(prims.contiguous.default)
def contiguous(self: Tensor) -> Tensor:
    return self.clone(memory_format=torch.contiguous_format)


@register_lowering(prims.empty.default)
def empty(size: List[int], dtype: torch.dtype) -> Tensor:
    return torch.empty(size, dtype=dtype)


@register_lowering(prims.iota.default)
def iota(size: int) -> Tensor:
    return aten.arange.start_step(0, size, 1)


@register_lowering(prims.view.default)
def view(self: Tensor, size: List[int], stride: List[int], offset: int) -> Tensor:
    backwards = [dim for dim, step in enumerate(stride) if step < 0]
    start = offset + sum([(size[dim] - 1) * stride[dim] for dim in backwards])
    result = self.as_strided(
        size, [abs(step) for step in stride], None if start == 0 else self.storage_offset() + start
    )
    return result.flip(backwards) if len(backwards) > 0 else result


@register_lowering(prims.concatenate.default)
def concatenate(tensors: List[Tensor], dim: int) -> Tensor:
    return torch.cat(tensors, dim)


@register_lowering(prims.reduce.default)
def reduce(self: Tensor, dims: List[int], combine: str) -> Tensor:
    if len(dims) == 0:
        return self.clone()
    if combine == "sum":
        return self.sum(dims, keepdim=True, dtype=self.dtype)
    if combine != "prod":
        return self.amax(dims, True) if combine == "max" else self.amin(dims, True)
    for dim in dims:
        self = self.prod(dim, True, dtype=self.dtype)
    return self


@register_lowering(prims.gather.default)
def gather(self: Tensor, dims: List[int], indices: List[Tensor]) -> Tensor:
    every: List[Optional[Tensor]] = []
    for dim in range(self.dim()):
        every.append(
            indices[dims.index(dim)]
            if dim in dims
            else along(prims.iota(self.size(dim)), dim, self.dim())
        )
    return aten.index(self, every)


@register_lowering(prims.matmul.default)
def matmul(self: Tensor, other: Tensor, bias: Optional[Tensor]) -> Tensor:
    result = self @ other.to(self.dtype)
    return result if bias is None else result + bias


@register_lowering(prims.copy_.default)
def copy(self: Tensor, source: Tensor) -> Tensor:
    return self.copy_(source)


@register_lowering(prims.select_ranks.default)
def select_ranks(self: Tensor, dim: int, descending: bool, ranks: Tensor) -> Tensor:
    return argsort(self, dim, descending).gather(dim, ranks)


@register_lowering(prims.argsort.default)
def argsort(self: Tensor, dim: int, descending: bool) -> Tensor:
    return aten.sort.stable(self, stable=True, dim=dim, descending=descending)[1]
