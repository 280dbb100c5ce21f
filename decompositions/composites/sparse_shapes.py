"""Rearranging sparse tensors."""

from typing import List

import torch
from taper import register_sparse
from taper.composite import wrap
from taper.dims import inserted, removed, replaced, wrap_dim, wrap_dims
from taper.sparse import coo, entries, in_layout, matches, sparse_parts
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_sparse(aten.permute.default)
def permute(self: Tensor, dims: List[int]) -> Tensor:
    order, count = wrap_dims(dims, self.dim()), self.sparse_dim()
    if len(order) != self.dim() or sorted(order[:count]) != list(range(count)):
        raise RuntimeError(f"{dims} is no order that keeps the {count} sparse dimensions first")
    size, parts = [self.size(dim) for dim in order], sparse_parts(self)
    values = parts[0].permute([0] + [dim - count + 1 for dim in order[count:]])
    if self.is_sparse:
        return coo(torch.stack([parts[1][dim] for dim in order[:count]]), values, size)
    return wrap(
        "csr" if self.is_sparse_csr == (order[0] == 0) else "csc", size, [values] + parts[1:]
    )


@register_sparse(aten.transpose.int)
def transpose(self: Tensor, dim0: int, dim1: int) -> Tensor:
    first, second = wrap_dim(dim0, self.dim()), wrap_dim(dim1, self.dim())
    return permute(self, replaced(replaced(list(range(self.dim())), first, second), second, first))


@register_sparse([aten.t.default, aten.numpy_T.default])
def t(self: Tensor) -> Tensor:
    if self.dim() > 2:
        raise RuntimeError(f"expected at most two dimensions, but got shape {self.shape}")
    return transpose(self, 0, -1)


@register_sparse(aten.mT.default)
def matrix_transpose(self: Tensor) -> Tensor:
    return transpose(self, -2, -1)


@register_sparse(aten.unsqueeze.default)
def unsqueeze(self: Tensor, dim: int) -> Tensor:
    indices, values = entries(self)
    axis, count = wrap_dim(dim, self.dim() + 1), indices.size(0)
    size = inserted(self.shape, axis, 1)
    if axis > count:
        return coo(indices, values.unsqueeze(axis - count + 1), size)
    return coo(
        torch.cat([indices[:axis], indices.new_zeros([1, values.size(0)]), indices[axis:]]),
        values,
        size,
    )


def with_row(indices: Tensor, axis: int, row: Tensor) -> Tensor:
    return torch.cat([indices[:axis], row.unsqueeze(0), indices[axis + 1 :]])


@register_sparse(aten.cat.default)
def cat(tensors: List[Tensor], dim: int) -> Tensor:
    first = tensors[0]
    axis, length = wrap_dim(dim, first.dim()), 0
    all_indices: List[Tensor] = []
    all_values: List[Tensor] = []
    for x in tensors:
        indices, values = entries(x)
        if removed(x.shape, axis) != removed(first.shape, axis) or axis >= indices.size(0):
            raise RuntimeError(
                f"cannot join shapes {first.shape} and {x.shape} along sparse dimension {dim}"
            )
        all_indices.append(with_row(indices, axis, indices[axis] + length))
        all_values.append(values)
        length += x.size(axis)
    return coo(
        torch.cat(all_indices, 1), torch.cat(all_values), replaced(first.shape, axis, length)
    )


@register_sparse(aten.stack.default)
def stack(tensors: List[Tensor], dim: int) -> Tensor:
    return cat([unsqueeze(x, dim) for x in tensors], dim)


@register_sparse(aten.index_select.default)
def index_select(self: Tensor, dim: int, index: Tensor) -> Tensor:
    indices, values = entries(self)
    axis, count = wrap_dim(dim, self.dim()), indices.size(0)
    size, length = replaced(self.shape, axis, index.numel()), self.size(axis)
    wanted = index.flatten().long()
    wanted = prims.check(
        (wanted >= -length) & (wanted < length), wanted, "index {} is out of range"
    )
    wanted = torch.where(wanted < 0, wanted + length, wanted)
    if axis >= count:
        return coo(indices, values.index_select(axis - count + 1, wanted), size)
    keys, order = wanted.sort()
    left, right = matches(indices[axis], keys)
    return in_layout(
        coo(with_row(indices[:, left], axis, order[right]), values[left], size), self.layout
    )


@register_sparse(aten.select.int)
def select(self: Tensor, dim: int, index: int) -> Tensor:
    axis = wrap_dim(dim, self.dim())
    indices, values = entries(index_select(self, axis, torch.full([1], index)))
    count, size = indices.size(0), removed(self.shape, axis)
    if axis >= count:
        return coo(indices, values.squeeze(axis - count + 1), size)
    if count == 1:
        return values.sum(0, dtype=values.dtype)
    return coo(torch.cat([indices[:axis], indices[axis + 1 :]]), values, size)
