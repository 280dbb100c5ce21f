"""Reductions and products over runs of rows."""

import math
from typing import Optional

import torch
from taper import register_decomposition
from taper.dims import replaced, require_rank, wrap_dim
from taper.matrices import matrix_product
from taper.promotion import cast, require_floating, require_integral
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.segment_reduce.default)
def segment_reduce(
    data: Tensor,
    reduce: str,
    lengths: Optional[Tensor],
    indices: Optional[Tensor],
    offsets: Optional[Tensor],
    axis: int,
    unsafe: bool,
    initial: Optional[Number],
) -> Tensor:
    kinds, starts = ["sum", "mean", "prod", "max", "min"], [0.0, 0.0, 1.0, -math.inf, math.inf]
    if reduce not in kinds or indices is not None:
        raise RuntimeError(f"expected one of {kinds}, with lengths or offsets")
    dim = wrap_dim(axis, require_floating(data).dim())
    if offsets is not None:
        bounds = require_integral(offsets).long()
    elif lengths is not None:
        ends = prims.check(lengths >= 0, require_integral(lengths), "a length is {}").cumsum(-1)
        bounds = aten.constant_pad_nd(ends, [1, 0])
        fits = bounds[..., -1:] == data.size(dim)
        bounds = (
            bounds if unsafe else prims.check(fits, bounds, "the lengths do not add up to the size")
        )
    else:
        raise RuntimeError("expected lengths or offsets")
    count = require_rank(bounds, dim + 1, "the lengths or offsets").size(-1) - 1

    # What lies before the first segment and after the last goes to spare ones.
    positions = prims.iota(data.size(dim)).expand(data.shape[: dim + 1])
    trailing = [1] * (data.dim() - dim - 1)
    slots = torch.searchsorted(bounds, positions, right=True).view(positions.shape + trailing)
    start = starts[kinds.index(reduce)] if initial is None else float(initial)
    totals = data.new_full(replaced(data.shape, dim, count + 2), start)
    how = "a" + reduce if reduce in ["max", "min"] else "sum" if reduce == "mean" else reduce
    result = totals.scatter_reduce(dim, slots.expand_as(data), data, how).narrow(dim, 1, count)
    if reduce != "mean":
        return result.contiguous()
    counts = bounds.diff().view(result.shape[: dim + 1] + trailing)
    return result / (counts if initial is None else counts.clamp_min(1))


@register_decomposition(aten._grouped_mm.default)
def grouped_mm(
    self: Tensor,
    mat2: Tensor,
    offs: Optional[Tensor],
    bias: Optional[Tensor],
    out_dtype: Optional[torch.dtype],
) -> Tensor:
    """`offs` ends the groups: of the rows, the columns, or if both are matrices, the inner axis."""
    if (
        bias is not None
        or self.dim() not in [2, 3]
        or mat2.dim() not in [2, 3]
        or (offs is None) != (self.dim() + mat2.dim() == 6)
    ):
        raise RuntimeError("expected two batches, or a matrix and offsets, and no bias")
    dtype = self.dtype if out_dtype is None else out_dtype
    if offs is None:
        return cast(torch.bmm(self, mat2), dtype)
    count = require_rank(offs, 1, "offs").size(0)
    if any([x.dim() == 3 and x.size(0) != count for x in [self, mat2]]):
        raise RuntimeError(f"{count} offsets do not fit shapes {self.shape} and {mat2.shape}")
    size = [self.size(-2), mat2.size(-1)]
    result = self.new_zeros([count] + size if self.dim() == mat2.dim() else size, dtype=dtype)
    first = 0
    for group in range(count):
        length = int(offs[group]) - first
        if self.dim() == mat2.dim():
            result[group] = matrix_product(
                self.narrow(1, first, length), mat2.narrow(0, first, length)
            )
        elif self.dim() == 2:
            result.narrow(0, first, length).copy_(
                matrix_product(self.narrow(0, first, length), mat2[group])
            )
        else:
            result.narrow(1, first, length).copy_(
                matrix_product(self[group], mat2.narrow(1, first, length))
            )
        first += length
    return result
