"""Resizing images, one dimension after another.

A scale factor, where one is given, maps positions even though the output's size was rounded down.
"""

import math
from typing import List, Optional, Tuple

import torch
from taper.dims import along, any_below, product, replaced, require_images, require_rank
from taper.indexing import take_at
from taper.layout import in_format_of, is_channels_last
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


def weighted(x: Tensor, weights: Tensor, dtype: torch.dtype) -> Tuple[Tensor, Tensor]:
    """Weights as precise as PyTorch's for an image of `dtype`, and their bits after the point.

    For bytes, they are 16-bit fixed point.
    """
    if dtype != torch.uint8:
        return cast(cast(weights, dtype), x.dtype), prims.number(0)
    bits = torch.log2(32767.5 / weights.max()).floor()
    return cast(torch.round(weights * torch.exp2(bits)), torch.int32), cast(bits, torch.int32)


def rounded(total: Tensor, bits: Tensor) -> Tensor:
    if total.is_floating_point():
        return total
    return cast((((total >> (bits - 1)) + 1) >> 1).clamp(0, 255), torch.uint8)


def places(x: Tensor, count: int) -> Tensor:
    return cast(prims.iota(count), x.dtype if x.is_floating_point() else torch.float64)


def interpolation_taps(
    x: Tensor, dim: int, count: int, step: float, cubic: bool, align_corners: bool
) -> Tuple[List[Tensor], List[Tensor]]:
    place = places(x, count)
    position = place * step if align_corners else (place + 0.5) * step - 0.5
    points, weights = taps(position if cubic else position.clamp_min(0), cubic)
    return [cast(at, torch.int64).clamp(0, x.size(dim) - 1) for at in points], weights


def as_slices(x: Tensor, dim: int) -> Tensor:
    """With three dimensions: those before `dim`, it, and those after."""
    return x.reshape(product(x.shape[:dim]), x.size(dim), product(x.shape[dim + 1 :]))


def interpolate_along(
    x: Tensor, dim: int, points: List[Tensor], weights: List[Tensor], dtype: torch.dtype
) -> Tensor:
    bits, size = prims.number(0), replaced(x.size(), dim, points[0].size(0))
    if dtype != x.dtype or dtype == torch.uint8:
        stacked, bits = weighted(x, torch.stack(weights), dtype)
        weights = stacked.unbind()
    width = product(x.shape[dim + 1 :])
    if dim + 2 == x.dim() and width < 8:  # So few channels fill no vector.
        x = x.flatten(dim)
        points = [(at[:, None] * width + prims.iota(width)).flatten() for at in points]
        weights = [weight.repeat_interleave(width) for weight in weights]
    terms = [x.index_select(dim, at) * along(w, dim, x.dim()) for at, w in zip(points, weights)]
    return rounded(added(terms), bits).view(size)


def added(terms: List[Tensor]) -> Tensor:
    total = terms[0]
    for term in terms[1:]:
        total = total + term
    return total


def filter_kernel(distance: Tensor, mode: str) -> Tensor:
    if mode == "lanczos":
        return distance.sinc() * (distance / 3).sinc()
    return cubic_kernel(distance, -0.5) if mode == "cubic" else 1 - distance


def window_sums(
    x: Tensor, dim: int, index: Tensor, counts: Tensor, weights: Optional[Tensor]
) -> Tensor:
    """For each row of `index`, the weighted sum of those elements along `dim` that count."""
    shape = index.size() + [1] * (x.dim() - dim - 1)
    terms = take_at(x, dim, [index.clamp_max(x.size(dim) - 1)])
    if weights is not None:
        terms = terms * weights.view(shape)
    if terms.is_floating_point():
        terms = torch.where(counts.view(shape), terms, 0)
    return prims.reduce(terms, [dim + 1], "sum").squeeze(dim + 1)


def filter_along(
    x: Tensor, dim: int, count: int, step: float, mode: str, dtype: torch.dtype
) -> Tensor:
    """Interpolation with antialiasing: when shrinking, the kernel widens by the same factor."""
    stretch = max(step, 1.0)
    radius = 3.0 if mode == "lanczos" else 2.0 if mode == "cubic" else 1.0
    centre = ((places(x, count) + 0.5) * step).unsqueeze(1)
    first = cast(centre - radius * stretch + 0.5, torch.int64).clamp_min(0)
    index = first + prims.iota(2 * math.ceil(radius * stretch) + 1)
    distance = (index - centre + 0.5).abs() / stretch
    counts = (distance < radius) & (index < x.size(dim))
    weights = torch.where(counts, filter_kernel(distance, mode), 0)
    weights, bits = weighted(x, weights / weights.sum(1, keepdim=True), dtype)
    if dtype != torch.uint8:
        return window_sums(x, dim, index, counts, weights)
    # Bytes cannot be gathered into vectors, so whole slices are.
    slices = as_slices(x, dim)
    if slices.size(2) >= 8:
        result = rounded(window_sums(slices.contiguous(), 1, index, counts, weights), bits)
    else:
        rows = slices.flatten(1).t().contiguous().view(x.size(dim), slices.size(0) * slices.size(2))
        result = rounded(window_sums(rows, 0, index, counts, weights), bits)
        result = result.view(count * slices.size(2), slices.size(0)).t().contiguous()
    return result.view(replaced(x.size(), dim, count))


def in_memory_order(x: Tensor, rank: int) -> Tuple[Tensor, int]:
    """A view of images whose last dimension is their densest, and its first spatial dimension."""
    if x.dim() == rank + 2 and is_channels_last(x):
        return x.movedim(1, -1), 1
    return x, x.dim() - rank


def in_image_order(result: Tensor, first: int, rank: int) -> Tensor:
    return result if first + rank == result.dim() else result.movedim(-1, 1)


def resize_smoothly(
    x: Tensor,
    size: List[int],
    factors: List[Optional[float]],
    mode: str,
    align_corners: bool,
    antialias: bool,
) -> Tensor:
    cubic, rank = mode == "cubic", len(size)
    is_bytes = x.dtype == torch.uint8 and rank == 2
    result, first = in_memory_order(x if is_bytes else widen(require_floating(x)), rank)
    # Gathering along the last dimension costs most, so that is done on the fewest rows. Bytes are
    # rounded after each pass, which fixes their order.
    shrinks = not is_bytes and size[0] < x.size(2)
    for axis in list(range(rank)) if shrinks else list(range(rank - 1, -1, -1)):
        count, dim = size[axis], first + axis
        step = spacing(x.size(axis + 2), count, factors[axis], align_corners)
        # Only the plain cubic heeds a factor that leaves the size as it is, such as 1.3 for 2.
        if count == x.size(axis + 2) and (step == 1.0 or not cubic or antialias or is_bytes):
            continue
        if antialias:
            result = filter_along(result, dim, count, step, mode, x.dtype)
        else:
            points, weights = interpolation_taps(result, dim, count, step, cubic, align_corners)
            result = interpolate_along(result, dim, points, weights, x.dtype)
    return prims.convert(in_image_order(result, first, rank), x.dtype)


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
