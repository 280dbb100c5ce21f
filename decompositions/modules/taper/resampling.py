"""Resizing images, one dimension after another.

A scale factor, where one is given, maps positions even though the output's size was rounded down.
"""

import math
from typing import List, Optional, Tuple

import torch
from taper.dims import along, any_below, require_images, require_rank
from taper.indexing import take_at
from taper.layout import in_format_of
from taper.promotion import cast, require_floating, widen
from torch import Tensor

prims = torch.ops.prims


def spacing(length: int, count: int, factor: Optional[float], align_corners: bool) -> float:
    """The distance in the input between neighbours in the output."""
    if align_corners:
        return (length - 1) / (count - 1) if count > 1 else 0.0
    if factor is not None:
        if factor > 0.0:
            return 1.0 / factor
    return length / count


def nearest_indices(length: int, count: int, step: float, exact: bool) -> Tensor:
    position = cast(prims.iota(count), torch.float32)
    return cast((position + 0.5 if exact else position) * step, torch.int64).clamp_max(length - 1)


def rounds_factors(x: Tensor, size: List[int]) -> bool:
    """Whether PyTorch picks the kernel that takes a size kept or doubled for a factor of 1 or 2."""
    has_wide_pixels = x.size(1) > 3 and x.movedim(1, -1).is_contiguous()
    return len(size) > 1 and (has_wide_pixels or (len(size) == 2 and sum(size) <= 128))


def resize_nearest(
    x: Tensor, size: List[int], factors: List[Optional[float]], exact: bool
) -> Tensor:
    result = x
    dims: List[int] = []
    indices: List[Tensor] = []
    for dim in range(2, x.dim()):
        length, count = x.size(dim), size[dim - 2]
        step = spacing(length, count, factors[dim - 2], False)
        is_rounded = not exact and count in [length, 2 * length] and rounds_factors(x, size)
        if is_rounded or (count % length == 0 and step == length / count):
            result = result.repeat_interleave(count // length, dim)
        else:
            dims.append(dim)
            indices.append(along(nearest_indices(length, count, step, exact), dim, x.dim()))
    return prims.gather(result, dims, indices) if len(dims) > 0 else result


def cubic_kernel(distance: Tensor, a: float) -> Tensor:
    """Keys's cubic convolution kernel, for distances from 0 to 2."""
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    far = ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a
    return torch.where(distance < 1, near, far)


def taps(position: Tensor, cubic: bool) -> Tuple[List[Tensor], List[Tensor]]:
    """The whole positions around each position, and their weights."""
    below = position.floor()
    fraction = position - below
    if not cubic:
        return [below, below + 1], [1 - fraction, fraction]
    offsets = [-1, 0, 1, 2]
    return [below + k for k in offsets], [
        cubic_kernel((fraction - k).abs(), -0.75) for k in offsets
    ]


def rounded_weights(weights: Tensor, dtype: torch.dtype) -> Tensor:
    """As precise as PyTorch's for an image of `dtype`. For bytes, that is 16-bit fixed point."""
    if dtype != torch.uint8:
        return cast(cast(weights, dtype), weights.dtype)
    unit = torch.exp2(torch.log2(32767.5 / weights.max()).floor())
    return torch.round(weights * unit) / unit


def interpolate_along(
    x: Tensor,
    dim: int,
    count: int,
    step: float,
    cubic: bool,
    align_corners: bool,
    dtype: torch.dtype,
) -> Tensor:
    place = cast(prims.iota(count), x.dtype)
    position = place * step if align_corners else (place + 0.5) * step - 0.5
    points, weights = taps(position if cubic else position.clamp_min(0), cubic)
    if dtype != x.dtype:
        weights = rounded_weights(torch.stack(weights), dtype).unbind()
    terms = [
        x.index_select(dim, cast(at, torch.int64).clamp(0, x.size(dim) - 1))
        * along(weight, dim, x.dim())
        for at, weight in zip(points, weights)
    ]
    return added(terms)


def filter_kernel(distance: Tensor, mode: str) -> Tensor:
    if mode == "lanczos":
        return distance.sinc() * (distance / 3).sinc()
    return cubic_kernel(distance, -0.5) if mode == "cubic" else 1 - distance


def filter_along(
    x: Tensor, dim: int, count: int, step: float, mode: str, dtype: torch.dtype
) -> Tensor:
    """Interpolation with antialiasing: when shrinking, the kernel widens by the same factor."""
    stretch = max(step, 1.0)
    radius = 3.0 if mode == "lanczos" else 2.0 if mode == "cubic" else 1.0
    centre = ((cast(prims.iota(count), x.dtype) + 0.5) * step).unsqueeze(1)
    first = cast(centre - radius * stretch + 0.5, torch.int64).clamp_min(0)
    index = first + prims.iota(2 * math.ceil(radius * stretch) + 1)
    distance = (index - centre + 0.5).abs() / stretch
    counts = (distance < radius) & (index < x.size(dim))
    weights = torch.where(counts, filter_kernel(distance, mode), 0)
    weights = rounded_weights(weights / weights.sum(1, keepdim=True), dtype)

    shape = index.size() + [1] * (x.dim() - dim - 1)
    terms = take_at(x, dim, [index.clamp_max(x.size(dim) - 1)]) * weights.view(shape)
    return torch.where(counts.view(shape), terms, 0).sum(dim + 1)


def added(terms: List[Tensor]) -> Tensor:
    total = terms[0]
    for term in terms[1:]:
        total = total + term
    return total


def resize_smoothly(
    x: Tensor,
    size: List[int],
    factors: List[Optional[float]],
    mode: str,
    align_corners: bool,
    antialias: bool,
) -> Tensor:
    cubic = mode == "cubic"
    is_bytes = x.dtype == torch.uint8 and len(size) == 2
    result = cast(x, torch.float64) if is_bytes else widen(require_floating(x))
    for dim in range(x.dim() - 1, 1, -1):
        count = size[dim - 2]
        step = spacing(x.size(dim), count, factors[dim - 2], align_corners)
        # Only the plain cubic heeds a factor that leaves the size as it is, such as 1.3 for 2.
        if count == x.size(dim) and (step == 1.0 or not cubic or antialias or is_bytes):
            continue
        if antialias:
            result = filter_along(result, dim, count, step, mode, x.dtype)
        else:
            result = interpolate_along(result, dim, count, step, cubic, align_corners, x.dtype)
        if is_bytes:
            result = (result + 0.5).floor().clamp(0, 255)
    return prims.convert(result, x.dtype)


def resize(
    x: Tensor,
    size: List[int],
    factors: List[Optional[float]],
    mode: str,
    align_corners: bool = False,
    antialias: bool = False,
) -> Tensor:
    """`mode` is "nearest", "nearest-exact", "linear", "cubic", or with antialiasing "lanczos".

    Each size has a factor.
    """
    rank = len(factors)
    require_images(require_rank(x, rank + 2, "the input"), rank)
    if len(size) != rank or any_below(size, 1):
        raise RuntimeError(f"expected an output size of {rank} positive numbers, but got {size}")
    if mode == "nearest" or mode == "nearest-exact":
        return in_format_of(resize_nearest(x, size, factors, mode != "nearest"), x)
    return in_format_of(resize_smoothly(x, size, factors, mode, align_corners, antialias), x)


def resize_either(
    x: Tensor,
    rank: int,
    size: Optional[List[int]],
    factors: Optional[List[float]],
    mode: str,
    align_corners: bool = False,
    antialias: bool = False,
) -> Tensor:
    """`resize` to a size or by factors, whichever is given."""
    given: List[Optional[float]] = []
    for dim in range(rank):
        given.append(None)
    if size is not None and factors is None:
        return resize(x, size, given, mode, align_corners, antialias)
    if factors is None or size is not None:
        raise ValueError("expected either a size or a scale factor")
    scaled = scaled_size(require_rank(x, rank + 2, "the input"), factors)
    for dim in range(rank):
        given[dim] = factors[dim]
    return resize(x, scaled, given, mode, align_corners, antialias)


def scaled_size(x: Tensor, factors: List[float]) -> List[int]:
    if len(factors) != x.dim() - 2:
        raise ValueError(f"shape {x.size()} needs {x.dim() - 2} scale factors, but got {factors}")
    return [math.floor(length * factor) for length, factor in zip(x.size()[2:], factors)]
