"""Making sparse tensors, reading their parts, and changing their layout."""

from typing import List, Optional

import torch
from taper import register_decomposition, register_sparse
from taper.composite import kind_of, parts_as, values_of, wrap
from taper.dims import require_rank
from taper.promotion import cast, require_integral
from taper.sparse import (
    added_to,
    coalesced,
    coo,
    elements_at,
    entries,
    in_layout,
    is_dense,
    sparse_parts,
)
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def bounded(indices: Tensor, size: int) -> Tensor:
    is_inside = (require_integral(indices) >= 0) & (indices < size)
    return prims.check(is_inside, indices, "the index {} lies outside the sparse tensor")


def in_dtype(values: Tensor, dtype: Optional[torch.dtype]) -> Tensor:
    return values if dtype is None else cast(values, dtype)


@register_decomposition(aten.sparse_coo_tensor.indices_size)
def coo_of_size(
    indices: Tensor,
    values: Tensor,
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    is_coalesced: Optional[bool],
) -> Tensor:
    count = require_rank(indices, 2, "indices").size(0)
    values = values.unsqueeze(0) if values.dim() == 0 else values
    if count > len(size) or values.shape != [indices.size(1)] + size[count:]:
        raise RuntimeError(
            f"indices of shape {indices.shape} and values of shape {values.shape} "
            f"do not fit the size {size}"
        )
    rows = [bounded(cast(indices[dim], torch.int64), size[dim]) for dim in range(count)]
    checked = torch.stack(rows) if count > 0 else indices.long().clone()
    is_sorted = values.size(0) < 2 if is_coalesced is None else is_coalesced
    return coo(checked, in_dtype(values, dtype), size, is_sorted)


@register_decomposition(aten.sparse_coo_tensor.indices)
def coo_to_fit(
    indices: Tensor,
    values: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    is_coalesced: Optional[bool],
) -> Tensor:
    size = [0] * require_rank(indices, 2, "indices").size(0)
    if indices.size(1) > 0:
        size = [int(row.max()) + 1 for row in indices.unbind(0)]
    return coo_of_size(
        indices, values, size + values.shape[1:], dtype, layout, device, None, is_coalesced
    )


@register_decomposition(aten.sparse_coo_tensor.size)
def empty_coo(
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return coo(
        torch.zeros([len(size), 0], dtype=torch.int64), torch.zeros([0], dtype=dtype), size, True
    )


@register_decomposition(aten.sparse_compressed_tensor.comp_plain_value_size)
def compressed(
    compressed_indices: Tensor,
    plain_indices: Tensor,
    values: Tensor,
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    is_csr = layout == torch.sparse_csr
    if not is_csr and layout != torch.sparse_csc:
        raise RuntimeError(f"layout {layout} is not supported: expected CSR or CSC")
    if (
        len(size) < 2
        or compressed_indices.shape != [size[0 if is_csr else 1] + 1]
        or values.shape != require_rank(plain_indices, 1, "the indices").shape + size[2:]
    ):
        raise RuntimeError(
            f"{compressed_indices.shape} starts, {plain_indices.shape} indices "
            f"and {values.shape} values do not fit the size {size}"
        )
    starts = require_integral(compressed_indices)
    limits = torch.cat([starts[1:], starts.new_full([1], values.size(0))])
    is_in_order = (starts <= limits) & (starts[0] == 0) & (starts[-1] == values.size(0))
    starts = prims.check(is_in_order, starts, "the starts must rise from 0 to the count of values")
    parts = [in_dtype(values, dtype), starts, bounded(plain_indices, size[1 if is_csr else 0])]
    return wrap("csr" if is_csr else "csc", size, parts)


@register_decomposition(aten.sparse_compressed_tensor.comp_plain_value)
def compressed_to_fit(
    compressed_indices: Tensor,
    plain_indices: Tensor,
    values: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    size = [
        compressed_indices.size(-1) - 1,
        int(plain_indices.max()) + 1 if plain_indices.numel() > 0 else 0,
    ]
    size = (size if layout == torch.sparse_csr else size[::-1]) + values.shape[1:]
    return compressed(compressed_indices, plain_indices, values, size, dtype, layout, device, None)


@register_decomposition(aten.sparse_csr_tensor.crow_col_value_size)
def csr_of_size(
    crow_indices: Tensor,
    col_indices: Tensor,
    values: Tensor,
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return compressed(
        crow_indices, col_indices, values, size, dtype, torch.sparse_csr, device, None
    )


@register_decomposition(aten.sparse_csr_tensor.crow_col_value)
def csr(
    crow_indices: Tensor,
    col_indices: Tensor,
    values: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return compressed_to_fit(
        crow_indices, col_indices, values, dtype, torch.sparse_csr, device, None
    )


@register_decomposition(aten.sparse_csc_tensor.ccol_row_value_size)
def csc_of_size(
    ccol_indices: Tensor,
    row_indices: Tensor,
    values: Tensor,
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return compressed(
        ccol_indices, row_indices, values, size, dtype, torch.sparse_csc, device, None
    )


@register_decomposition(aten.sparse_csc_tensor.ccol_row_value)
def csc(
    ccol_indices: Tensor,
    row_indices: Tensor,
    values: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return compressed_to_fit(
        ccol_indices, row_indices, values, dtype, torch.sparse_csc, device, None
    )


@register_decomposition(aten._spdiags.default)
def from_diagonals(
    diagonals: Tensor, offsets: Tensor, shape: List[int], layout: Optional[int]
) -> Tensor:
    values, shifts = torch.atleast_2d(diagonals), offsets.reshape(-1, 1)
    if len(shape) != 2 or values.dim() != 2 or values.size(0) != shifts.size(0):
        raise RuntimeError(
            f"{shifts.size(0)} offsets do not fit diagonals of shape {values.shape} in {shape}"
        )
    columns = prims.iota(values.size(1)).expand_as(values)
    rows = columns - shifts
    kept = (rows >= 0) & (rows < shape[0]) & (columns < shape[1])
    result = coo(torch.stack([rows[kept], columns[kept]]), values[kept], shape)
    return result if layout is None else in_layout(result, layout)


@register_decomposition(aten.to_sparse.sparse_dim)
@register_sparse(aten.to_sparse.sparse_dim)
def to_coo(self: Tensor, sparse_dim: int) -> Tensor:
    if not is_dense(self):
        if sparse_dim != self.sparse_dim():
            raise RuntimeError(
                f"cannot change {self.sparse_dim()} sparse dimensions to {sparse_dim}"
            )
        return in_layout(self, torch.sparse_coo).clone()
    if sparse_dim > self.dim() or sparse_dim < min(self.dim(), 1):
        raise RuntimeError(
            f"a tensor of shape {self.shape} cannot have {sparse_dim} sparse dimensions"
        )
    present = self != 0
    indices = (
        (present.flatten(sparse_dim).any(-1) if sparse_dim < self.dim() else present).nonzero().t()
    )
    return coo(indices, elements_at(self, indices).clone(), self.shape, True)


@register_decomposition(aten.to_sparse.default)
@register_sparse(aten.to_sparse.default)
def to_sparse(
    self: Tensor, layout: Optional[int], blocksize: Optional[List[int]], dense_dim: Optional[int]
) -> Tensor:
    if blocksize is not None:
        raise RuntimeError("sparse tensors in blocks are not supported")
    x = (
        to_coo(self, self.dim() - (0 if dense_dim is None else dense_dim))
        if is_dense(self)
        else self.clone()
    )
    return in_layout(x, torch.sparse_coo if layout is None else layout)


@register_decomposition(aten.to_sparse_csr.default)
@register_sparse(aten.to_sparse_csr.default)
def to_csr(self: Tensor, dense_dim: Optional[int]) -> Tensor:
    return to_sparse(self, torch.sparse_csr, None, dense_dim)


@register_decomposition(aten.to_sparse_csc.default)
@register_sparse(aten.to_sparse_csc.default)
def to_csc(self: Tensor, dense_dim: Optional[int]) -> Tensor:
    return to_sparse(self, torch.sparse_csc, None, dense_dim)


@register_decomposition(aten.to_dense.default)
@register_sparse(aten.to_dense.default)
def to_dense(self: Tensor, dtype: Optional[torch.dtype], masked_grad: Optional[bool]) -> Tensor:
    if is_dense(self):
        return in_dtype(self, dtype)
    return in_dtype(
        added_to(torch.zeros(self.shape, dtype=self.dtype), self, values_of(self)), dtype
    )


@register_decomposition(aten.sparse_mask.default)
@register_sparse(aten.sparse_mask.default)
def sparse_mask(self: Tensor, mask: Tensor) -> Tensor:
    if self.shape != mask.shape or not is_dense(self):
        raise RuntimeError(f"expected a dense tensor of the mask's shape {mask.shape}")
    values = elements_at(self, entries(mask)[0])
    return prims.wrap(prims.kind(mask), mask.shape, [values] + sparse_parts(mask)[1:])


@register_sparse(aten.zeros_like.default)
def zeros_like(
    self: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    indices, values = entries(self)
    nothing = coo(indices[:, :0].clone(), in_dtype(values[:0].clone(), dtype), self.shape, True)
    return nothing.to_dense() if layout == torch.strided else in_layout(nothing, self.layout)


@register_decomposition(aten.coalesce.default)
@register_sparse(aten.coalesce.default)
def coalesce(self: Tensor) -> Tensor:
    return self if is_coalesced(self) else coalesced(self)


@register_decomposition(aten.is_coalesced.default)
@register_sparse(aten.is_coalesced.default)
def is_coalesced(self: Tensor) -> bool:
    parts_as(self, ["coo", "coalesced"], "a sparse COO")
    return kind_of(self) == "coalesced"


@register_decomposition(aten.dense_dim.default)
@register_sparse(aten.dense_dim.default)
def dense_dim(self: Tensor) -> int:
    return self.dim() if is_dense(self) else sparse_parts(self)[0].dim() - 1


@register_decomposition(aten.sparse_dim.default)
@register_sparse(aten.sparse_dim.default)
def sparse_dim(self: Tensor) -> int:
    return self.dim() - dense_dim(self)


@register_decomposition(aten._nnz.default)
@register_sparse(aten._nnz.default)
def entry_count(self: Tensor) -> int:
    return sparse_parts(self)[0].size(0)


@register_decomposition(aten.values.default)
@register_sparse(aten.values.default)
def values(self: Tensor) -> Tensor:
    return parts_as(self, ["coalesced", "csr", "csc"], "a coalesced sparse")[0]


@register_decomposition(aten.indices.default)
@register_sparse(aten.indices.default)
def indices(self: Tensor) -> Tensor:
    return parts_as(self, ["coalesced"], "a coalesced sparse COO")[1]


@register_decomposition(aten._values.default)
@register_sparse(aten._values.default)
def stored_values(self: Tensor) -> Tensor:
    return parts_as(self, ["coo", "coalesced"], "a sparse COO")[0]


@register_decomposition(aten._indices.default)
@register_sparse(aten._indices.default)
def stored_indices(self: Tensor) -> Tensor:
    return parts_as(self, ["coo", "coalesced"], "a sparse COO")[1]


@register_decomposition(aten.crow_indices.default)
@register_sparse(aten.crow_indices.default)
def crow_indices(self: Tensor) -> Tensor:
    return parts_as(self, ["csr"], "a CSR")[1]


@register_decomposition(aten.col_indices.default)
@register_sparse(aten.col_indices.default)
def col_indices(self: Tensor) -> Tensor:
    return parts_as(self, ["csr"], "a CSR")[2]


@register_decomposition(aten.ccol_indices.default)
@register_sparse(aten.ccol_indices.default)
def ccol_indices(self: Tensor) -> Tensor:
    return parts_as(self, ["csc"], "a CSC")[1]


@register_decomposition(aten.row_indices.default)
@register_sparse(aten.row_indices.default)
def row_indices(self: Tensor) -> Tensor:
    return parts_as(self, ["csc"], "a CSC")[2]
