"""Pooling to a given size. Of `m` windows over `n` elements, the i-th covers `i n / m` to
`(i + 1) n / m`, rounded outwards."""

from typing import List, Tuple

import torch
from taper import register_decomposition
from taper.dims import along, any_below, product, replaced
from taper.indexing import take_at
from taper.layout import in_format_of
from taper.pooling import (
    flat_positions,
    reduce_windows,
    sliding,
    sliding_windows,
    where_maxima,
    window_means,
)
from taper.promotion import cast, require_floating, widen
from taper.resampling import in_image_order, in_memory_order, window_sums
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def target_size(x: Tensor, output_size: List[int], rank: int) -> List[int]:
    if len(output_size) != rank or any_below(output_size, 0):
        raise RuntimeError(f"output_size must hold {rank} sizes, but got {output_size}")
    if (x.dim() != rank + 1 and x.dim() != rank + 2) or 0 in x.size()[-rank:]:
        raise RuntimeError(
            f"expected {rank + 1} or {rank + 2} dimensions, the last {rank} not empty, "
            f"but got shape {x.size()}"
        )
    return output_size


def divides_evenly(x: Tensor, size: List[int]) -> bool:
    return all(
        [count > 0 and length % count == 0 for length, count in zip(x.size()[-len(size) :], size)]
    )


def window_bounds(length: int, count: int) -> Tuple[Tensor, Tensor]:
    scaled, parts = prims.iota(count) * length, max(count, 1)
    return scaled // parts, (scaled + (length + parts - 1)) // parts


def longest_window(length: int, count: int) -> int:
    return min(length // max(count, 1) + 2, length)


def even_windows(x: Tensor, size: List[int]) -> Tensor:
    lengths = x.size()[-len(size) :]
    kernel = [length // count for length, count in zip(lengths, size)]
    return sliding_windows(x, sliding(lengths, kernel, [], [0], [1], False), 0)


def window_indices(length: int, count: int) -> Tensor:
    """A row for each window. A short one repeats its last element."""
    start, end = window_bounds(length, count)
    return torch.minimum(
        start[:, None] + prims.iota(longest_window(length, count)), end[:, None] - 1
    )


def adaptive_windows(x: Tensor, size: List[int]) -> Tensor:
    if divides_evenly(x, size):
        return even_windows(x, size)
    rank = len(size)
    indices: List[Tensor] = []
    for dim, length in enumerate(x.size()[-rank:]):
        index, ones = window_indices(length, size[dim]), [1] * rank
        shape = replaced(ones, dim, index.size(0)) + replaced(ones, dim, index.size(1))
        indices.append(index.view(shape))
    return take_at(x, x.dim() - rank, indices)


def adaptive_avg_pool(x: Tensor, output_size: List[int], rank: int) -> Tensor:
    size = target_size(require_floating(x), output_size, rank)
    if divides_evenly(x, size):
        windows = even_windows(x, size)
        return window_means(x, windows, prims.number(product(windows.size()[-rank:])))

    totals, first = in_memory_order(widen(x), rank)
    divisor = prims.number(1)
    for axis, count in enumerate(size):
        length = totals.size(first + axis)
        start, end = window_bounds(length, count)
        index = start[:, None] + prims.iota(longest_window(length, count))
        totals = window_sums(totals, first + axis, index, index < end[:, None], None)
        divisor = divisor * along(end - start, first + axis, totals.dim())
    means = cast(in_image_order(totals / cast(divisor, totals.dtype), first, rank), x.dtype)
    return in_format_of(means, x) if rank == 2 else means.contiguous()


def adaptive_maxima(x: Tensor, size: List[int]) -> Tensor:
    rank = len(size)
    if divides_evenly(x, size):
        return reduce_windows(even_windows(x, size), rank, "max")
    best, first = in_memory_order(x, rank)
    for dim, count in enumerate(size, first):
        windows = take_at(best, dim, [window_indices(best.size(dim), count)])
        best = prims.reduce(windows, [dim + 1], "max").squeeze(dim + 1)
    return in_image_order(best, first, rank)


def adaptive_max_pool(x: Tensor, output_size: List[int], rank: int) -> Tuple[Tensor, Tensor]:
    size = target_size(require_floating(x), output_size, rank)
    positions = adaptive_windows(flat_positions(x.size()[-rank:]), size)
    values = adaptive_maxima(x, size)
    indices = where_maxima(adaptive_windows(x, size), values, positions, rank)
    return in_format_of(values, x), in_format_of(indices, x)


@register_decomposition(aten.adaptive_avg_pool1d.default)
def adaptive_avg_pool1d(self: Tensor, output_size: List[int]) -> Tensor:
    return adaptive_avg_pool(self, output_size, 1)


@register_decomposition([aten.adaptive_avg_pool2d.default, aten._adaptive_avg_pool2d.default])
def adaptive_avg_pool2d(self: Tensor, output_size: List[int]) -> Tensor:
    return adaptive_avg_pool(self, output_size, 2)


@register_decomposition([aten.adaptive_avg_pool3d.default, aten._adaptive_avg_pool3d.default])
def adaptive_avg_pool3d(self: Tensor, output_size: List[int]) -> Tensor:
    return adaptive_avg_pool(self, output_size, 3)


@register_decomposition(aten.adaptive_max_pool1d.default)
def adaptive_max_pool1d(self: Tensor, output_size: List[int]) -> Tuple[Tensor, Tensor]:
    return adaptive_max_pool(self, output_size, 1)


@register_decomposition(aten.adaptive_max_pool2d.default)
def adaptive_max_pool2d(self: Tensor, output_size: List[int]) -> Tuple[Tensor, Tensor]:
    return adaptive_max_pool(self, output_size, 2)


@register_decomposition(aten.adaptive_max_pool3d.default)
def adaptive_max_pool3d(self: Tensor, output_size: List[int]) -> Tuple[Tensor, Tensor]:
    return adaptive_max_pool(self, output_size, 3)
