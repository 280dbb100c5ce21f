"""Lookups in a table of row vectors."""

from typing import Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import require_rank
from taper.factories import filled
from taper.indexing import as_index, padding_row, passed_bounds, put_at_, take_at, wrap_index
from taper.promotion import cast, require_dtype, require_floating, widen
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.embedding.default)
def embedding(
    weight: Tensor, indices: Tensor, padding_idx: int, scale_grad_by_freq: bool, sparse: bool
) -> Tensor:
    return take_at(require_rank(weight, 2, "weight"), 0, [as_index(indices)])


@register_decomposition(aten.embedding_renorm_.default)
def embedding_renorm_(self: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> Tensor:
    positions = [wrap_index(as_index(indices), require_rank(self, 2, "weight").size(0))]
    rows = widen(take_at(self, 0, positions))
    norms = torch.linalg.vector_norm(rows, norm_type, [-1], True)
    scaled = torch.where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows)
    put_at_(self, 0, positions, cast(scaled, self.dtype), "set")
    return self


@register_decomposition(aten._no_grad_embedding_renorm_.default)
def no_grad_embedding_renorm_(
    weight: Tensor, input: Tensor, max_norm: float, norm_type: float
) -> Tensor:
    return embedding_renorm_(weight, input, max_norm, norm_type)


def bag_numbers(count: int, offsets: Tensor) -> Tensor:
    """Which bag each of `count` indices is in, given where the bags start."""
    starts = require_rank(as_index(offsets), 1, "offsets")
    valid = (starts <= count) & ((starts == 0) | (prims.iota(starts.numel()) > 0))
    message = f"offsets must start at 0 and be at most {count}, but got " + "{}"
    return passed_bounds(prims.check(valid, starts, message), count) - 1


def rows_of_maxima(rows: Tensor, maxima: Tensor, targets: Tensor, indices: Tensor) -> Tensor:
    """In each column, a bag's first index whose row has its maximum, or 0 if it is empty."""
    count = indices.numel()
    is_best = (rows == maxima.gather(0, targets)) | rows.isnan()
    places = torch.where(is_best, prims.iota(count)[:, None], count)
    first = filled(maxima.size(), count, torch.int64).scatter_reduce_(0, targets, places, "amin")
    return torch.cat([as_index(indices), filled([1], 0, torch.int64)])[first]


@register_decomposition(aten.embedding_bag.padding_idx)
def embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool,
    mode: int,
    sparse: bool,
    per_sample_weights: Optional[Tensor],
    include_last_offset: bool,
    padding_idx: Optional[int],
) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    """`mode` is 0 for sum, 1 for mean and 2 for max. Beside the bags themselves, it gives
    the bag of each index, the bags' sizes, and for max the row that each maximum came from.
    """
    if mode < 0 or mode > 2:
        raise RuntimeError(f"mode must be 0, 1 or 2, but got {mode}")
    words = require_rank(indices, 1, "indices")
    rows = widen(torch.embedding(require_floating(weight), words, -1, scale_grad_by_freq))
    if per_sample_weights is not None:
        if mode != 0 or per_sample_weights.size() != indices.size():
            raise RuntimeError(f"per_sample_weights needs mode 'sum' and shape {indices.size()}")
        rows = rows * require_dtype(per_sample_weights, weight.dtype, "per_sample_weights")[:, None]

    # Rows that belong to no bag go to a spare one at the end.
    count = offsets.numel() - int(include_last_offset)
    numbers = bag_numbers(indices.numel(), offsets)
    bags = numbers.masked_fill(numbers < 0, count)
    if padding_idx is not None:
        bags = bags.masked_fill(indices == padding_row(weight, padding_idx), count)

    totals = filled([count + 1, weight.size(1)], 0, rows.dtype)
    targets = bags[:, None].expand_as(rows)
    totals.scatter_reduce_(0, targets, rows, ["sum", "mean", "amax"][mode], include_self=mode == 0)
    result = cast(totals[:count], weight.dtype)

    dtype = torch.promote_types(indices.dtype, offsets.dtype)
    if mode == 0:
        # PyTorch counts nothing for a sum, and numbers no bags where its kernel needs none.
        is_direct = weight.dtype != torch.float64 and weight.stride(1) == 1 and padding_idx is None
        if per_sample_weights is not None:
            is_direct = is_direct and per_sample_weights.stride(0) == 1
        zeros = filled(offsets.size(), 0, dtype)
        return result, cast(numbers[:0] if is_direct else numbers, dtype), zeros, zeros.clone()

    sizes = filled([count + 1], 0, torch.int64).index_add_(0, bags, torch.ones_like(bags))[:count]
    last = sizes.clone() if mode == 1 else rows_of_maxima(rows, totals, targets, indices)[:count]
    return result, cast(numbers, dtype), cast(sizes, dtype), cast(last, dtype)


@register_decomposition(aten.embedding_bag.default)
def embedding_bag_unpadded(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool,
    mode: int,
    sparse: bool,
    per_sample_weights: Optional[Tensor],
    include_last_offset: bool,
) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    return embedding_bag(
        weight,
        indices,
        offsets,
        scale_grad_by_freq,
        mode,
        False,
        per_sample_weights,
        include_last_offset,
        None,
    )


@register_decomposition([aten._embedding_bag.default, aten._embedding_bag_forward_only.default])
def embedding_bag_with_row(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool,
    mode: int,
    sparse: bool,
    per_sample_weights: Optional[Tensor],
    include_last_offset: bool,
    padding_idx: int,
) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    """A negative `padding_idx` names no row."""
    row = padding_idx if padding_idx >= 0 else None
    return embedding_bag(
        weight,
        indices,
        offsets,
        scale_grad_by_freq,
        mode,
        False,
        per_sample_weights,
        include_last_offset,
        row,
    )
