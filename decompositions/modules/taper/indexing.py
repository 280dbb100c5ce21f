"""Index tensors: their checks, and reads and writes through them."""

from typing import List

import torch
from taper.dims import along
from taper.layout import broadcast_size, contiguous_strides
from taper.promotion import cast, dtype_name
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def as_index(index: Tensor) -> Tensor:
    """An int32 or int64 tensor as int64."""
    if index.dtype != torch.int64 and index.dtype != torch.int32:
        raise RuntimeError(f"expected int32 or int64 indices, but got {dtype_name(index.dtype)}")
    return cast(index, torch.int64)


def wrap_index(index: Tensor, size: int) -> Tensor:
    """Counts negative indices from the end. One that is out of range is left for the error."""
    length, zero = prims.number(size), prims.number(0)
    wrapped = prims.add(index, length)
    wraps = prims.bitwise_and(prims.lt(index, zero), prims.le(zero, wrapped))
    return prims.where(wraps, wrapped, index)


def indexed_size(x: Tensor, first: int, indices: List[Tensor]) -> List[int]:
    return x.size()[:first] + broadcast_size(indices) + x.size()[first + len(indices) :]


def take_at(x: Tensor, first: int, indices: List[Tensor]) -> Tensor:
    """`x[:, ..., i, j]` with `i` at dimension `first`, for int64 indices that are not negative."""
    size = indexed_size(x, first, indices)

    # The indices' own dimensions go after those that they index, so that none is flattened.
    end = first + len(indices)
    rank = len(size) - x.dim() + len(indices)
    sizes, strides = x.size(), x.stride()
    table = prims.view(
        x, sizes[:end] + [1] * rank + sizes[end:], strides[:end] + [0] * rank + strides[end:], 0
    )
    after = [1] * (x.dim() - end)
    aligned = [i.view([1] * (end + rank - i.dim()) + i.size() + after) for i in indices]
    result = prims.gather(table, list(range(first, end)), aligned)
    return prims.view(result, size, contiguous_strides(size), 0)


def put_at_(x: Tensor, first: int, indices: List[Tensor], values: Tensor, combine: str) -> None:
    """Combines `values`, which broadcast, into the elements that `take_at` would read."""
    end = first + len(indices)
    aligned = [along(i.reshape([-1]), first, x.dim()) for i in aten.broadcast_tensors(indices)]
    flat_size = x.size()[:first] + aligned[0].size()[first:end] + x.size()[end:]
    source = values.expand(indexed_size(x, first, indices)).reshape(flat_size)
    prims.scatter_(x, list(range(first, end)), aligned, source, combine_for(x, combine))


def combine_for(x: Tensor, combine: str) -> str:
    """Bool adds by `or`, and multiplies by `and`."""
    if x.dtype == torch.bool and (combine == "sum" or combine == "prod"):
        return "max" if combine == "sum" else "min"
    return combine


def compacted(values: Tensor, mask: Tensor) -> Tensor:
    """The elements of a vector where a bool vector is true. It reads their count on the host."""
    if mask.numel() == 0:
        return values.new_empty([0])
    counts = prims.scan(prims.convert(mask, torch.int64), 0, "sum")
    count = int(counts[-1])
    if mask.is_cuda:  # There, a search for each element is cheaper than a scatter.
        ranks = torch.arange(count, device=mask.device)
        return prims.gather(values, [0], [torch.searchsorted(counts, ranks, right=True)])
    # Elements that are not wanted all land in one spare slot.
    slots = torch.where(mask, counts - 1, count)
    result = prims.scatter_(values.new_empty([count + 1]), [0], [slots], values, "set")
    return prims.view(result, [count], [1], 0)


def passed_bounds(bounds: Tensor, count: int) -> Tensor:
    """For each position below `count`, how many of the rising `bounds` are at or before it."""
    if bounds.is_cuda:  # There, a search for each position is cheaper than a scatter.
        return torch.searchsorted(bounds, torch.arange(count, device=bounds.device), right=True)
    marks = bounds.new_zeros([count + 1])
    prims.scatter_(marks, [0], [bounds.clamp(0, count)], torch.ones_like(bounds), "sum")
    return prims.scan(marks[:count], 0, "sum")


def unraveled(positions: Tensor, size: List[int]) -> List[Tensor]:
    """The coordinates of positions that count through this size in row-major order."""
    coordinates: List[Tensor] = []
    for dim, stride in enumerate(contiguous_strides(size)):
        whole = positions if stride == 1 else prims.div(positions, prims.number(stride))
        coordinates.append(whole if dim == 0 else prims.rem(whole, prims.number(max(size[dim], 1))))
    return coordinates


def true_coordinates(mask: Tensor) -> List[Tensor]:
    """For each dimension of a bool tensor, the coordinates of its true elements."""
    return unraveled(compacted(prims.iota(mask.numel()), mask.reshape([-1])), mask.size())


def index_vector(index: Tensor) -> Tensor:
    """A 0-d or 1-d index as an int64 vector."""
    if index.dim() > 1:
        raise IndexError(f"expected a vector of indices, but got shape {index.size()}")
    return aten.atleast_1d(as_index(index))


def covered_part(x: Tensor, index: Tensor, dim: int, name: str) -> Tensor:
    """The corner of `x` that has the sizes of `index`, except in `dim` (-1 for none)."""
    whole = aten.atleast_1d(x)
    sizes = index.size()
    if whole.dim() != index.dim():
        raise RuntimeError(f"the index has shape {sizes}, but {name} has another rank: {x.size()}")
    if dim >= 0:
        sizes[dim] = whole.size(dim)
    for axis in range(len(sizes)):
        if sizes[axis] > whole.size(axis):
            raise RuntimeError(
                f"the index of shape {index.size()} exceeds {name} of shape {x.size()} "
                f"in dimension {axis}"
            )
    return prims.view(whole, sizes, whole.stride(), 0)


def padding_row(weight: Tensor, padding_idx: int) -> int:
    """The row of an embedding table that `padding_idx` names."""
    rows = weight.size(0)
    if padding_idx < -rows or padding_idx >= rows:
        raise RuntimeError(f"padding_idx {padding_idx} is out of range for {rows} embeddings")
    return padding_idx % rows
