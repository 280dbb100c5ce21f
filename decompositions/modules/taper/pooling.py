"""Images, and windows that slide over them. Their last `rank` dimensions are the spatial ones."""

import math
from typing import List, NamedTuple, Optional, Tuple

import torch
from taper.dims import along, per_dim, product, replaced, require_images
from taper.factories import largest_integer, smallest_integer
from taper.layout import in_format_of
from taper.promotion import cast, require_floating, require_not_bool, require_real, widen
from torch import Tensor
from torch.types import Number

prims = torch.ops.prims


class Sliding(NamedTuple):
    """How a window slides, with a number for each spatial dimension."""

    kernel: List[int]
    stride: List[int]
    padding: List[int]
    dilation: List[int]
    counts: List[int]
    overhang: List[int]  # The padding that the last window needs after the image.


def sliding(
    size: List[int],
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Sliding:
    """Checks the arguments against the spatial `size`. An empty `stride` is the kernel's size."""
    rank = len(size)
    kernel = per_dim(kernel_size, rank, 1, "kernel_size")
    steps = per_dim(stride, rank, 1, "stride") if len(stride) > 0 else kernel
    pads = per_dim(padding, rank, 0, "padding")
    gaps = per_dim(dilation, rank, 1, "dilation")

    counts: List[int] = []
    overhang: List[int] = []
    for dim in range(rank):
        extent = (kernel[dim] - 1) * gaps[dim] + 1
        room = size[dim] + 2 * pads[dim] - extent
        last = -(-room // steps[dim]) if ceil_mode else room // steps[dim]
        # Rounding up must not add a window that starts after the image.
        if ceil_mode and last * steps[dim] >= size[dim] + pads[dim]:
            last -= 1
        if last < 0:
            raise RuntimeError(
                f"kernel {kernel} with dilation {gaps} does not fit size {size} with padding {pads}"
            )
        counts.append(last + 1)
        overhang.append(max(last * steps[dim] + extent - size[dim] - pads[dim], 0))
    return Sliding(kernel, steps, pads, gaps, counts, overhang)


def sliding_windows(x: Tensor, geometry: Sliding, fill: Number) -> Tensor:
    """A view whose last dimensions count the windows, and then the elements of each."""
    rank = len(geometry.kernel)
    amounts: List[int] = []
    for dim in range(rank):
        amounts = [geometry.padding[dim], geometry.overhang[dim]] + amounts
    padded = torch.constant_pad_nd(x, amounts, fill) if max(amounts) > 0 else x
    spatial = padded.stride()[-rank:]
    between = [stride * step for stride, step in zip(spatial, geometry.stride)]
    within = [stride * gap for stride, gap in zip(spatial, geometry.dilation)]
    sizes = x.size()[:-rank] + geometry.counts + geometry.kernel
    return prims.view(padded, sizes, padded.stride()[:-rank] + between + within, 0)


def flat_positions(size: List[int]) -> Tensor:
    """0, 1, 2, ... in this shape."""
    return prims.iota(product(size)).view(size)


def reduce_windows(windows: Tensor, rank: int, combine: str) -> Tensor:
    dims = list(range(windows.dim() - rank, windows.dim()))
    return prims.reduce(windows, dims, combine).view(windows.size()[:-rank])


def where_maxima(windows: Tensor, best: Tensor, positions: Tensor, rank: int) -> Tensor:
    """The position of each window's first maximum, or of its last NaN. Padding has position -1."""
    is_best = (windows == best.view(best.size() + [1] * rank)) & (positions >= 0)
    where = reduce_windows(
        torch.where(is_best, positions, largest_integer(torch.int64)), rank, "min"
    )
    if windows.is_floating_point():
        last_nan = reduce_windows(torch.where(windows.isnan(), positions, -1), rank, "max")
        where = torch.where(best.isnan(), last_nan, where)
    return where


def window_maxima(windows: Tensor, positions: Tensor, rank: int) -> Tuple[Tensor, Tensor]:
    best = reduce_windows(windows, rank, "max")
    return best, where_maxima(windows, best, positions, rank)


def window_means(x: Tensor, windows: Tensor, divisor: Tensor) -> Tensor:
    """The sum of each window of `x` over an int64 divisor. Integers round towards zero."""
    if x.dtype != torch.int64:
        require_floating(x)
    rank = windows.dim() - x.dim()
    totals = reduce_windows(widen(windows), rank, "sum")
    means = cast(prims.div(totals, cast(divisor, totals.dtype)), x.dtype)
    return in_format_of(means, x) if rank == 2 else means.contiguous()


def as_columns(x: Tensor, geometry: Sliding, fill: int) -> Tensor:
    """A view of 2-d windows whose last dimensions are the kernel's, and then the counts."""
    return sliding_windows(x, geometry, fill).movedim([-2, -1], [-4, -3])


def pooling(
    x: Tensor,
    rank: int,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Sliding:
    size = require_images(x, rank).size()[-rank:]
    geometry = sliding(size, kernel_size, stride, padding, dilation, ceil_mode)
    for kernel, pad in zip(geometry.kernel, geometry.padding):
        if pad > kernel // 2:
            raise RuntimeError(f"padding {padding} is more than half of kernel {kernel_size}")
    return geometry


def max_windows(x: Tensor, geometry: Sliding) -> Tensor:
    if require_not_bool(require_real(x)).is_floating_point():
        return sliding_windows(x, geometry, -math.inf)
    return sliding_windows(x, geometry, smallest_integer(x.dtype))


def along_one_axis(geometry: Sliding, axis: int, size: List[int]) -> Sliding:
    ones, zeros = [1] * len(size), [0] * len(size)
    kernel, stride, padding, dilation, counts, overhang = geometry
    return Sliding(
        replaced(ones, axis, kernel[axis]),
        replaced(ones, axis, stride[axis]),
        replaced(zeros, axis, padding[axis]),
        replaced(ones, axis, dilation[axis]),
        replaced(size, axis, counts[axis]),
        replaced(zeros, axis, overhang[axis]),
    )


def max_pool(x: Tensor, geometry: Sliding) -> Tensor:
    """Large windows that overlap are taken one axis at a time."""
    rank = len(geometry.kernel)
    if product(geometry.kernel) <= 2 * sum(geometry.kernel) * product(geometry.stride):
        return in_format_of(reduce_windows(max_windows(x, geometry), rank, "max"), x)
    best = x
    for axis in range(rank - 1, -1, -1):
        windows = max_windows(best, along_one_axis(geometry, axis, best.shape[-rank:]))
        best = in_format_of(reduce_windows(windows, rank, "max"), x)
    return best


def first_taps(size: List[int], geometry: Sliding) -> Tensor:
    """The flat position of each window's first element that does not lie before the image."""
    flat = prims.number(0)
    for dim, length in enumerate(size):
        start = prims.iota(geometry.counts[dim]) * geometry.stride[dim] - geometry.padding[dim]
        first = torch.where(start < 0, start % geometry.dilation[dim], start)
        flat = flat * length + along(first, dim, len(size))
    return flat


def max_pool_with_indices(x: Tensor, geometry: Sliding) -> Tuple[Tensor, Tensor]:
    rank = len(geometry.kernel)
    positions = sliding_windows(flat_positions(x.size()[-rank:]), geometry, -1)
    values, indices = window_maxima(max_windows(x, geometry), positions, rank)
    if max(geometry.dilation) > 1 and max(geometry.padding) > 0:
        # A dilated window may step over the whole image.
        is_all_padding = indices == largest_integer(torch.int64)
        indices = torch.where(is_all_padding, first_taps(x.size()[-rank:], geometry), indices)
    return in_format_of(values, x), in_format_of(indices, x)


def window_sizes(x: Tensor, geometry: Sliding, count_include_pad: bool) -> Tensor:
    """How many elements count in each window. What overhangs the padding never does."""
    rank = len(geometry.kernel)
    sizes = prims.number(1)
    for dim, length in enumerate(x.size()[-rank:]):
        counted = geometry.padding[dim] if count_include_pad else 0
        if max(geometry.padding[dim], geometry.overhang[dim]) <= counted:
            sizes = prims.mul(sizes, prims.number(geometry.kernel[dim]))
        else:
            start = prims.iota(geometry.counts[dim]) * geometry.stride[dim] - geometry.padding[dim]
            end = (start + geometry.kernel[dim]).clamp_max(length + counted)
            sizes = prims.mul(sizes, along(end - start.clamp_min(-counted), dim, rank))
    return sizes


def avg_pool(
    x: Tensor, geometry: Sliding, count_include_pad: bool, divisor_override: Optional[int]
) -> Tensor:
    if divisor_override is None:
        divisor = window_sizes(x, geometry, count_include_pad)
    elif divisor_override == 0:
        raise RuntimeError("divisor_override must not be zero")
    else:
        divisor = prims.number(divisor_override)
    return window_means(x, sliding_windows(x, geometry, 0), divisor)
