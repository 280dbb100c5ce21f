"""Gradients through views and writes to them, from sizes, strides and offsets alone."""

from typing import List, NamedTuple, Tuple

import torch
from taper.dims import along, product
from taper.factories import filled
from taper.layout import span, with_strides
from torch import Tensor

prims = torch.ops.prims


class Strided(NamedTuple):
    size: List[int]
    stride: List[int]
    offset: int


def _strided(x: Tensor, offset: int) -> Strided:
    return Strided(x.size(), x.stride(), offset)


def _as_pairs(x: Tensor, offset: int) -> Strided:
    """In real numbers, so a complex tensor gains an axis."""
    if not x.is_complex():
        return _strided(x, offset)
    return Strided(x.size() + [2], [2 * step for step in x.stride()] + [1], offset)


def _inner_first(layout: Strided, dims: List[int]) -> List[int]:
    order: List[int] = []
    for dim in dims:
        place = 0
        while place < len(order) and layout.stride[order[place]] < layout.stride[dim]:
            place += 1
        order.insert(place, dim)
    return order


def _long_dims(layout: Strided) -> List[int]:
    return [dim for dim in range(len(layout.size)) if layout.size[dim] != 1]


def _overlapping_dims(layout: Strided) -> List[int]:
    """Short dimensions without which no two elements share an address."""
    order = _inner_first(layout, _long_dims(layout))
    removed: List[int] = []
    place, reach = 0, 1
    while place < len(order):
        dim = order[place]
        if layout.stride[dim] >= reach:
            reach += layout.stride[dim] * (layout.size[dim] - 1)
            place += 1
        else:
            # Of a window and the axis that it slides along, the window's usually comes later.
            takes_inner = place > 0 and order[place - 1] > dim
            removed.append(order.pop(place - 1 if takes_inner else place))
            place, reach = 0, 1
    return removed


def _matching_dims(part: Strided, whole: Strided) -> List[int]:
    """For each long dimension of the whole, the part's with that stride, or -1. Empty unless that
    accounts for all of the part."""
    matches: List[int] = []
    for dim in _long_dims(whole):
        found = [at for at in _long_dims(part) if part.stride[at] == whole.stride[dim]]
        matches.append(found[0] if len(found) > 0 else -1)
    is_whole = all([matches.count(at) == 1 for at in _long_dims(part)])
    return matches if is_whole else matches[:0]


def _added_to_memory(grad: Tensor, part: Strided, length: int) -> Tensor:
    memory = filled([length], 0, grad.dtype)
    repeated = _overlapping_dims(part)
    counts = [part.size[dim] for dim in repeated]
    if len(repeated) == 0:
        prims.copy_(prims.view(memory, part.size, part.stride, part.offset), grad)
    elif product(counts) <= 32:
        for tap in range(product(counts)):
            piece, offset = grad, part.offset
            for index, dim in enumerate(repeated):
                position = tap // product(counts[index + 1 :]) % counts[index]
                piece, offset = piece.narrow(dim, position, 1), offset + position * part.stride[dim]
            prims.view(memory, piece.size(), part.stride, offset).add_(piece)
    else:
        places = prims.number(part.offset)
        for dim, count in enumerate(part.size):
            places = places + along(prims.iota(count) * part.stride[dim], dim, grad.dim())
        prims.scatter_(memory, [0], [places.flatten()], grad.flatten(), "sum")
    return memory


def _forwards(grad: Tensor, part: Strided) -> Strided:
    """The part as it is once `grad` has been summed over repeats and flipped."""
    offset = part.offset
    for count, step in zip(grad.size(), part.stride):
        offset += (count - 1) * step if step < 0 else 0
    return Strided(grad.size(), [-step if step < 0 else step for step in part.stride], offset)


def _spread(grad: Tensor, view: Strided, whole: Strided) -> Tensor:
    """Of the whole's size. The view may reach outside that, and either may overlap itself."""
    if grad.numel() == 0 or 0 in whole.size:
        return filled(whole.size, 0, grad.dtype)
    repeats = [dim for dim in _long_dims(view) if view.stride[dim] == 0]
    backwards = [dim for dim in _long_dims(view) if view.stride[dim] < 0]
    grad = prims.reduce(grad, repeats, "sum") if len(repeats) > 0 else grad
    grad = grad.flip(backwards) if len(backwards) > 0 else grad
    part = _forwards(grad, view)

    is_simple = len(_overlapping_dims(whole)) == 0
    if is_simple and part.offset == 0 and grad.numel() == product(whole.size):
        matches = _matching_dims(part, whole)
        long_dims = _long_dims(whole)
        if [part.size[at] if at >= 0 else 0 for at in matches] == [
            whole.size[d] for d in long_dims
        ]:
            strides = [1] * len(whole.size)
            for dim, at in zip(long_dims, matches):
                strides[dim] = grad.stride(at)
            return prims.view(grad, whole.size, strides, 0)
        length = span(whole.size, whole.stride)
        if length == grad.numel() == span(part.size, part.stride):
            if len(_overlapping_dims(part)) == 0:
                dense = [step if count != 1 else 1 for count, step in zip(part.size, part.stride)]
                return prims.view(with_strides(grad, dense), whole.size, whole.stride, 0)

    first = max(-part.offset, 0)
    length = first + max(span(whole.size, whole.stride), part.offset + span(part.size, part.stride))
    memory = _added_to_memory(grad, Strided(part.size, part.stride, first + part.offset), length)
    if not is_simple:  # Elements at one address share its gradient equally.
        ones = filled(whole.size, 1, grad.dtype)
        memory = memory / _added_to_memory(ones, Strided(whole.size, whole.stride, first), length)
    return prims.view(memory, whole.size, whole.stride, first)


def _in_one_unit(base: Tensor, view: Tensor, offset: int) -> Tuple[Strided, Strided]:
    if base.is_complex() and view.is_complex():
        return _strided(base, 0), _strided(view, offset // 2)
    return _as_pairs(base, 0), _as_pairs(view, offset)


def view_gradient(grad: Tensor, base: Tensor, view: Tensor, offset: int) -> Tensor:
    """`offset` counts the real numbers from the base's first element to the view's."""
    whole, part = _in_one_unit(base, view, offset)
    if base.is_complex() == view.is_complex():
        return _spread(grad, part, whole)
    if view.is_complex():
        return _spread(torch.view_as_real(grad), part, whole)
    pairs = _spread(grad, part, whole)
    return prims.complex(pairs[..., 0], pairs[..., 1])


def write_gradient(grad: Tensor, base: Tensor, view: Tensor, offset: int) -> Tuple[Tensor, Tensor]:
    """For the base as it was before a write to the view, and for what was written."""
    rest = prims.view(
        prims.empty([span(base.size(), base.stride())], base.dtype), base.size(), base.stride(), 0
    )
    prims.copy_(rest, grad)
    if base.is_complex() == view.is_complex():
        start = offset // 2 if base.is_complex() else offset
        written = prims.view(rest, view.size(), view.stride(), start)
    else:
        part = _as_pairs(view, offset)
        reals = torch.view_as_real(rest) if base.is_complex() else rest
        written = prims.view(reals, part.size, part.stride, offset)
    taken = prims.contiguous(written)
    written.zero_()
    return rest, taken if taken.dtype == view.dtype else torch.view_as_complex(taken)
