"""Sparse tensors as lists of entries. Nothing here costs more than the entries and the rows do."""

from typing import List, Tuple

import torch
from taper.composite import kind_of, parts_as, wrap
from taper.dims import along
from taper.indexing import passed_bounds
from taper.promotion import cast
from torch import Tensor

prims = torch.ops.prims


def is_dense(x: Tensor) -> bool:
    return kind_of(x) == "dense"


def sparse_parts(x: Tensor) -> List[Tensor]:
    return parts_as(x, ["coo", "coalesced", "csr", "csc"], "a sparse")


def coo(indices: Tensor, values: Tensor, size: List[int], is_coalesced: bool = False) -> Tensor:
    return wrap("coalesced" if is_coalesced else "coo", size, [values, indices])


def owners(starts: Tensor, count: int) -> Tensor:
    """Which run each of `count` entries lies in."""
    return passed_bounds(cast(starts[1:], torch.int64), count)


def starts_of(runs: Tensor, count: int) -> Tensor:
    """The reverse, for sorted `runs` below `count`."""
    lengths = torch.zeros([count + 1], dtype=torch.int64)
    return lengths.index_add_(0, runs + 1, torch.ones_like(runs)).cumsum(0)


def entries(x: Tensor) -> Tuple[Tensor, Tensor]:
    """The indices and the values. An index may come twice."""
    parts = sparse_parts(x)
    if x.is_sparse:
        return parts[1], parts[0]
    outer, inner = owners(parts[1], parts[0].size(0)), cast(parts[2], torch.int64)
    return torch.stack([outer, inner] if x.is_sparse_csr else [inner, outer]), parts[0]


def places(indices: Tensor, size: List[int]) -> Tensor:
    """Where each entry comes in row-major order."""
    total = torch.zeros([indices.size(1)], dtype=torch.int64)
    for dim in range(indices.size(0)):
        total = total * size[dim] + indices[dim]
    return total


def groups(keys: Tensor) -> Tuple[Tensor, Tensor]:
    """The rank of each key among the distinct ones, and where one of each of those is."""
    distinct, ranks = torch.unique(keys, return_inverse=True)
    return ranks, torch.zeros_like(distinct).scatter_(0, ranks, prims.iota(keys.size(0)))


def summed(values: Tensor, slots: Tensor, count: int) -> Tensor:
    return values.new_zeros([count] + values.shape[1:]).index_add_(0, slots, values)


def coalesced(x: Tensor) -> Tensor:
    if kind_of(x) == "coalesced":
        return x
    indices, values = entries(x)
    if x.is_sparse_csr:
        return coo(indices, values, x.shape, True)
    ranks, chosen = groups(places(indices, x.shape))
    return coo(
        indices.index_select(1, chosen), summed(values, ranks, chosen.size(0)), x.shape, True
    )


def without_duplicates(x: Tensor) -> Tensor:
    return coalesced(x) if x.is_sparse else x


def in_layout(x: Tensor, layout: int) -> Tensor:
    if layout == x.layout:
        return x
    if layout == torch.sparse_coo:
        return coalesced(x)
    if layout != torch.sparse_csr and layout != torch.sparse_csc:
        raise RuntimeError(f"layout {layout} is not supported: sparse tensors are COO, CSR or CSC")
    indices, values = entries(x)
    if indices.size(0) != 2:
        raise RuntimeError(f"CSR and CSC have two sparse dimensions here, not {indices.size(0)}")
    if layout == torch.sparse_csr:
        indices, values = entries(coalesced(x))
        return wrap("csr", x.shape, [values, starts_of(indices[0], x.size(0)), indices[1]])
    size = [x.size(1), x.size(0)] + x.shape[2:]
    indices, values = entries(coalesced(coo(indices.flip(0), values, size)))
    return wrap("csc", x.shape, [values, starts_of(indices[0], x.size(1)), indices[1]])


def elements_at(dense: Tensor, indices: Tensor) -> Tensor:
    if indices.size(0) == 0:
        return dense.expand([indices.size(1)] + dense.shape)
    return torch.ops.aten.index(dense, [row for row in indices.unbind(0)])


def added_to(dense: Tensor, x: Tensor, values: Tensor) -> Tensor:
    """Adds `values` in place, at the entries of `x`. `dense` is row-major."""
    indices = entries(x)[0]
    count = indices.size(0)
    rows = dense.unsqueeze(0) if count == 0 else dense.flatten(0, count - 1)
    rows.index_add_(0, places(indices, x.shape), cast(values, dense.dtype))
    return dense


def matches(keys: Tensor, sorted_keys: Tensor) -> Tuple[Tensor, Tensor]:
    """The positions of each pair of equal keys."""
    first = torch.searchsorted(sorted_keys, keys)
    counts = torch.searchsorted(sorted_keys, keys, right=True) - first
    left = torch.repeat_interleave(counts)
    return left, prims.iota(left.size(0)) + (first + counts - counts.cumsum(0))[left]


def scaled_rows(values: Tensor, dense: Tensor, rows: Tensor) -> Tensor:
    return along(values, 0, dense.dim()) * dense.index_select(0, rows)
