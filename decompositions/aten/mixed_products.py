"""Products whose result or weights have another dtype than their input."""

import torch
from taper import register_decomposition
from taper.dims import require_rank
from taper.matrices import require_same_dtype
from taper.promotion import cast, require_dtype, require_floating, widen
from taper.quantized import as_unsigned, in_words, totals_of
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


def as_result(x: Tensor, dtype: torch.dtype) -> Tensor:
    if dtype != x.dtype and dtype != widen(x).dtype:
        raise RuntimeError(
            "out_dtype must be that of the operands, or float32 for half and bfloat16"
        )
    return cast(x, dtype)


@register_decomposition(aten.mm.dtype)
def mm(self: Tensor, mat2: Tensor, out_dtype: torch.dtype) -> Tensor:
    require_same_dtype(self, mat2)
    return torch.mm(as_result(self, out_dtype), cast(mat2, out_dtype))


@register_decomposition(aten.addmm.dtype)
def addmm(
    self: Tensor, mat1: Tensor, mat2: Tensor, out_dtype: torch.dtype, beta: Number, alpha: Number
) -> Tensor:
    require_same_dtype(mat1, mat2)
    left, right = as_result(mat1, out_dtype), cast(mat2, out_dtype)
    return torch.addmm(cast(self, out_dtype), left, right, beta=beta, alpha=alpha)


@register_decomposition(aten.bmm.dtype)
def bmm(self: Tensor, mat2: Tensor, out_dtype: torch.dtype) -> Tensor:
    require_same_dtype(self, mat2)
    return torch.bmm(as_result(self, out_dtype), cast(mat2, out_dtype))


@register_decomposition(aten.baddbmm.dtype)
def baddbmm(
    self: Tensor,
    batch1: Tensor,
    batch2: Tensor,
    out_dtype: torch.dtype,
    beta: Number,
    alpha: Number,
) -> Tensor:
    require_same_dtype(batch1, batch2)
    left, right = as_result(batch1, out_dtype), cast(batch2, out_dtype)
    return torch.baddbmm(cast(self, out_dtype), left, right, beta=beta, alpha=alpha)


@register_decomposition(aten._int_mm.default)
def int_mm(self: Tensor, mat2: Tensor) -> Tensor:
    left, right = [
        require_rank(require_dtype(x, torch.int8, "an operand"), 2, "an operand")
        for x in [self, mat2]
    ]
    if self.is_cuda or left.size(1) != right.size(0) or left.numel() * right.numel() == 0:
        return left.int().mm(right.int())
    rows, shift = as_unsigned(left)
    return prims.matmul(in_words(rows), in_words(right.t()).t(), totals_of(right.t()) * -shift)


@register_decomposition(aten._weight_int8pack_mm.default)
def with_int8_weight(self: Tensor, mat2: Tensor, scales: Tensor) -> Tensor:
    """Bfloat16 holds each int8 exactly, and the product widens it as it reads."""
    x = widen(require_floating(require_rank(self, 2, "the input")))
    weight = require_rank(require_dtype(mat2, torch.int8, "the weight"), 2, "the weight").t()
    if x.is_cuda or x.dtype != torch.float32 or x.size(1) == 0:
        return cast(x.mm(cast(weight, x.dtype)) * scales, self.dtype)
    return cast(prims.matmul(x, weight.bfloat16(), None) * scales, self.dtype)
