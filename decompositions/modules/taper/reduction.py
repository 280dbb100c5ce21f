"""The `dim`, `keepdim` and `dtype` arguments of reductions, on top of `prims.reduce`."""

from typing import List, Optional

import torch
from taper.dims import wrap_dims
from taper.promotion import (
    cast,
    dtype_name,
    is_complex_dtype,
    is_integral,
    require_floating_or_complex,
)
from torch import Tensor

prims = torch.ops.prims


def reduction_dims(x: Tensor, dim: Optional[List[int]]) -> List[int]:
    """The wrapped dimensions to reduce. None and an empty list both mean all of them."""
    rank = x.dim()
    if rank > 64:
        raise RuntimeError(f"at most 64 dimensions are supported, but got {rank}")
    if dim is None or len(dim) == 0:
        return list(range(rank))
    dims = wrap_dims(dim, rank)
    return dims if rank > 0 else dims[:0]


def optional_dims(x: Tensor, dim: Optional[int]) -> List[int]:
    """`reduction_dims` for an operator that takes one dimension or none."""
    if dim is None:
        return reduction_dims(x, None)
    return reduction_dims(x, [dim])


def reduced_count(x: Tensor, dims: List[int]) -> int:
    """How many elements go into each result."""
    count = 1
    for dim in dims:
        count *= x.size(dim)
    return count


def require_elements(x: Tensor, dims: List[int]) -> Tensor:
    """For a reduction, such as a maximum, that has no answer over nothing."""
    for dim in dims:
        if x.size(dim) == 0:
            raise IndexError(f"cannot reduce dimension {dim} of shape {x.shape}, which is empty")
    return x


def drop_dims(x: Tensor, dims: List[int], keepdim: bool) -> Tensor:
    """A view of `x` without `dims`, which have size 1, unless they are to be kept."""
    if keepdim:
        return x
    size: List[int] = []
    stride: List[int] = []
    for dim in range(x.dim()):
        if dim not in dims:
            size.append(x.size(dim))
            stride.append(x.stride(dim))
    return prims.view(x, size, stride, 0)


def reduce_dims(x: Tensor, dims: List[int], combine: str, keepdim: bool) -> Tensor:
    return drop_dims(prims.reduce(x, dims, combine), dims, keepdim)


def accumulator_dtype(x: Tensor, dtype: Optional[torch.dtype]) -> torch.dtype:
    """The dtype of a sum or product: the one asked for, or int64 for integers and bool."""
    if dtype is not None:
        return dtype
    return torch.int64 if is_integral(x) else x.dtype


def norm_operand(x: Tensor, dtype: Optional[torch.dtype]) -> Tensor:
    """`x` in the dtype that a norm is asked for, which may only be a wider one of the same kind."""
    require_floating_or_complex(x)
    if dtype is None:
        return x
    if is_complex_dtype(dtype) != x.is_complex() or torch.promote_types(x.dtype, dtype) != dtype:
        raise RuntimeError(f"cannot widen {dtype_name(x.dtype)} to dtype={dtype_name(dtype)}")
    return cast(x, dtype)
