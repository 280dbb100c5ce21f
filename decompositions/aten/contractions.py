"""Sums of products over chosen dimensions: tensordot, inner and einsum."""

from typing import List, Optional

import torch
from taper import register_decomposition, register_lowering
from taper.dims import other_dims, product, wrap_dims
from taper.matrices import matrix_product, require_same_dtype
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def sizes_at(x: Tensor, dims: List[int]) -> List[int]:
    return [x.size(dim) for dim in dims]


def as_matrices(x: Tensor, batch: List[int], rows: List[int], columns: List[int]) -> Tensor:
    """`x` with the dimensions `rows` merged into one, and likewise `columns`."""
    sizes = sizes_at(x, batch) + [product(sizes_at(x, rows)), product(sizes_at(x, columns))]
    return x.permute(batch + rows + columns).reshape(sizes)


def paired(
    self: Tensor, other: Tensor, dims_self: List[int], dims_other: List[int], by_mm: bool
) -> Tensor:
    require_same_dtype(self, other)
    if len(dims_self) != len(dims_other):
        raise RuntimeError(f"cannot pair the dimensions {dims_self} with {dims_other}")

    a, b = self, other
    inner_a, inner_b = wrap_dims(dims_self, a.dim()), wrap_dims(dims_other, b.dim())
    for i, j in zip(inner_a, inner_b):
        if a.size(i) == b.size(j):
            continue
        if b.size(j) == 1:
            a = a.sum(i, keepdim=True, dtype=a.dtype)
        elif a.size(i) == 1:
            b = b.sum(j, keepdim=True, dtype=b.dtype)
        else:
            raise RuntimeError(
                f"cannot contract dimension {i} of {self.shape} with dimension {j} of {other.shape}"
            )

    rows, columns = other_dims(inner_a, a.dim()), other_dims(inner_b, b.dim())
    left, right = as_matrices(a, [], rows, inner_a), as_matrices(b, [], inner_b, columns)
    result = torch.mm(left, right) if by_mm else matrix_product(left, right)
    return result.view(sizes_at(a, rows) + sizes_at(b, columns))


@register_decomposition(aten.tensordot.default)
def tensordot(self: Tensor, other: Tensor, dims_self: List[int], dims_other: List[int]) -> Tensor:
    return paired(self, other, dims_self, dims_other, False)


@register_lowering(aten.tensordot.default)
def tensordot_by_mm(
    self: Tensor, other: Tensor, dims_self: List[int], dims_other: List[int]
) -> Tensor:
    return paired(self, other, dims_self, dims_other, True)


@register_decomposition(aten.inner.default)
def inner(self: Tensor, other: Tensor) -> Tensor:
    if self.dim() == 0 or other.dim() == 0:
        return self * other
    if self.size(-1) != other.size(-1):
        raise RuntimeError(f"the last sizes of {self.shape} and {other.shape} differ")
    return aten.tensordot(self, other, [-1], [-1])


def parse_labels(term: str, ellipsis_rank: int) -> List[int]:
    """A label is a letter's code, or a dimension's negative place under the ellipsis."""
    labels: List[int] = []
    parts = term.split("...")
    if len(parts) > 2:
        raise RuntimeError(f"'{term}' has more than one ellipsis")
    for index, part in enumerate(parts):
        if index == 1:
            labels += list(range(-ellipsis_rank, 0))
        for letter in part:
            if not ("a" <= letter <= "z" or "A" <= letter <= "Z"):
                raise RuntimeError(f"subscripts must be letters, but '{term}' has '{letter}'")
            labels.append(ord(letter))
    return labels


def operand_labels(term: str, x: Tensor) -> List[int]:
    labels = parse_labels(term, x.dim() - len(term.replace("...", "")))
    if len(labels) != x.dim():
        raise RuntimeError(f"the subscripts '{term}' do not fit an operand of shape {x.shape}")
    return labels


def output_labels(term: Optional[str], inputs: List[int]) -> List[int]:
    """Without a term: the ellipsis, and then the letters that appear once, in order."""
    ellipsis_rank = -min(inputs + [0])
    if term is None:
        labels = list(range(-ellipsis_rank, 0))
        for label in sorted(inputs):
            if label > 0 and inputs.count(label) == 1:
                labels.append(label)
        return labels

    labels = parse_labels(term, ellipsis_rank)
    for label in labels:
        if label not in inputs:
            raise RuntimeError(f"the output subscript '{chr(label)}' is in no operand")
        if labels.count(label) > 1:
            raise RuntimeError(f"the output subscript '{chr(label)}' appears more than once")
    return labels


def aligned(x: Tensor, labels: List[int], order: List[int]) -> Tensor:
    """A view of `x` with one dimension for each label in `order`, of size 1 if `x` lacks it.

    Stepping along a repeated label steps along all of its dimensions, which takes their diagonal.
    """
    sizes, strides = [1] * len(order), [0] * len(order)
    for dim, label in enumerate(labels):
        if x.size(dim) != x.size(labels.index(label)):
            raise RuntimeError(
                f"the subscript '{chr(label)}' repeats over different sizes of shape {x.shape}"
            )
        sizes[order.index(label)] = x.size(dim)
        strides[order.index(label)] += x.stride(dim)
    return prims.view(x, sizes, strides, 0)


def require_broadcast(operands: List[Tensor], order: List[int]) -> None:
    for dim, label in enumerate(order):
        size = 1
        for x in operands:
            if size != 1 and x.size(dim) != 1 and x.size(dim) != size:
                name = chr(label) if label > 0 else "..."
                raise RuntimeError(f"the subscript '{name}' has both size {size} and {x.size(dim)}")
            if size == 1:
                size = x.size(dim)


def contract(a: Tensor, b: Tensor, dims: List[int], by_bmm: bool) -> Tensor:
    """`(a * b).sum(dims, keepdim=True)` for operands of one rank, without forming `a * b`."""
    inner: List[int] = []
    for dim in dims:
        if a.size(dim) != 1 and b.size(dim) != 1:
            inner.append(dim)
        elif a.size(dim) != 1:
            a = a.sum(dim, keepdim=True)
        elif b.size(dim) != 1:
            b = b.sum(dim, keepdim=True)
    if len(inner) == 0:
        return a * b

    batch: List[int] = []
    rows: List[int] = []
    columns: List[int] = []
    for dim in other_dims(inner, a.dim()):
        if b.size(dim) == 1:
            rows.append(dim)
        elif a.size(dim) == 1:
            columns.append(dim)
        else:
            batch.append(dim)

    # The dimensions of size 1 ride along with the inner ones.
    left = as_matrices(a, batch, rows, inner + columns)
    right = as_matrices(b, batch, inner + rows, columns)
    if by_bmm:
        result = torch.bmm(left.unsqueeze(0).flatten(0, -3), right.unsqueeze(0).flatten(0, -3))
    else:
        result = matrix_product(left, right)
    order = batch + rows + columns + inner
    sizes = sizes_at(a, batch + rows) + sizes_at(b, columns) + [1] * len(inner)
    return result.view(sizes).permute([order.index(dim) for dim in range(len(order))])


def unshared_dims(others: List[Tensor], dims: List[int]) -> List[int]:
    """Those of `dims` along which none of `others` varies."""
    unshared: List[int] = []
    for dim in dims:
        if all([x.size(dim) == 1 for x in others]):
            unshared.append(dim)
    return unshared


def contract_all(
    operands: List[Tensor], dims: List[int], path: Optional[List[int]], by_bmm: bool
) -> Tensor:
    """Goes from left to right, or takes the pairs that `path` lists and puts each result last."""
    steps = len(operands) - 1
    if path is not None and len(path) != 2 * steps:
        raise RuntimeError(f"the path {path} does not fit {len(operands)} operands")

    for step in range(steps):
        pair = [0, 1] if path is None else sorted(path[2 * step : 2 * step + 2])
        if pair[0] < 0 or pair[0] == pair[1] or pair[1] >= len(operands):
            raise RuntimeError(f"cannot contract the operands {pair} of {len(operands)}")
        b = operands.pop(pair[1])
        a = operands.pop(pair[0])
        result = contract(a, b, unshared_dims(operands, dims), by_bmm)
        operands.insert(0 if path is None else len(operands), result)
    return operands[0]


def evaluated(
    equation: str, tensors: List[Tensor], path: Optional[List[int]], by_bmm: bool
) -> Tensor:
    sides = equation.replace(" ", "").split("->")
    terms = sides[0].split(",")
    if len(sides) > 2 or len(terms) != len(tensors):
        raise RuntimeError(f"the equation '{equation}' does not fit {len(tensors)} operands")

    labels = [operand_labels(term, x) for term, x in zip(terms, tensors)]
    inputs: List[int] = []
    for each in labels:
        inputs += each

    order = output_labels(sides[1] if len(sides) == 2 else None, inputs)
    rank = len(order)
    for label in sorted(inputs):
        if label not in order:
            order.append(label)

    operands = [aligned(x, each, order) for x, each in zip(tensors, labels)]
    require_broadcast(operands, order)
    summed = list(range(rank, len(order)))
    result = contract_all(operands, summed, path, by_bmm)
    if len(summed) == 0:
        return result
    return result.sum(summed) if len(tensors) == 1 else result.squeeze(summed)


@register_decomposition(aten.einsum.default)
def einsum(equation: str, tensors: List[Tensor], path: Optional[List[int]]) -> Tensor:
    return evaluated(equation, tensors, path, False)


@register_lowering(aten.einsum.default)
def einsum_by_bmm(equation: str, tensors: List[Tensor], path: Optional[List[int]]) -> Tensor:
    return evaluated(equation, tensors, path, True)
