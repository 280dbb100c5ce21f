"""Computing a convolution: a library call, a sum over windows, or patches times the weight."""

import math
from typing import List, NamedTuple, Optional

import torch
from taper.dims import along, any_below, per_dim, product
from taper.layout import channels_last_strides, contiguous_strides, is_channels_last, with_strides
from taper.matrices import matrix_product, require_same_dtype
from taper.promotion import cast, require_not_bool, widen
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


class Geometry(NamedTuple):
    """Each list has one item for each spatial dimension."""

    stride: List[int]
    before: List[int]  # Padding. A transposed convolution cuts it from its result.
    after: List[int]
    dilation: List[int]
    transposed: bool
    groups: int


def geometry_of(
    stride: List[int],
    before: List[int],
    after: List[int],
    dilation: List[int],
    transposed: bool,
    groups: int,
) -> Geometry:
    return Geometry(stride, before, after, dilation, transposed, groups)


def reaches(weight: Tensor, dilation: List[int]) -> List[int]:
    """How far the kernel's last element lies from its first, along each axis."""
    return [step * (size - 1) for size, step in zip(weight.shape[2:], dilation)]


def result_sizes(x: Tensor, weight: Tensor, geometry: Geometry) -> List[int]:
    """Checks that the shapes fit together."""
    groups = geometry.groups
    inputs = weight.size(0) if geometry.transposed else weight.size(1) * groups
    outputs = weight.size(1) * groups if geometry.transposed else weight.size(0)
    if groups < 1 or weight.size(0) < groups or weight.size(0) % groups != 0:
        raise RuntimeError(f"cannot split a weight of shape {weight.shape} into {groups} groups")
    if x.size(1) != inputs:
        raise RuntimeError(
            f"a weight of shape {weight.shape} in {groups} groups takes {inputs} channels, "
            f"but the input has {x.size(1)}"
        )
    if 0 in weight.shape[2:] or (0 in x.shape[2:] and 0 not in x.shape[:2]):
        raise RuntimeError(f"cannot convolve shape {x.shape} with a weight of shape {weight.shape}")

    sizes: List[int] = []
    for axis, reach in enumerate(reaches(weight, geometry.dilation)):
        padding = geometry.before[axis] + geometry.after[axis]
        if geometry.transposed:
            sizes.append((x.size(axis + 2) - 1) * geometry.stride[axis] + reach - padding + 1)
        else:
            sizes.append((x.size(axis + 2) + padding - reach - 1) // geometry.stride[axis] + 1)
    if any_below(sizes, 1):
        raise RuntimeError(
            f"an input of size {x.shape[2:]} is too small for a kernel of size {weight.shape[2:]} "
            f"with dilation {geometry.dilation} and padding {geometry.before}"
        )
    return [x.size(0), outputs if inputs > 0 else 0] + sizes


def channels_last(x: Tensor) -> Tensor:
    return x.movedim(1, -1).contiguous().movedim(-1, 1)


def with_bias(x: Tensor, bias: Optional[Tensor]) -> Tensor:
    return x if bias is None else x + along(bias, 1, x.dim())


def with_library(x: Tensor, weight: Tensor, bias: Optional[Tensor], geometry: Geometry) -> Tensor:
    """Changing layout here lets the copy fuse with whatever computes `x`."""
    if x.is_cuda or x.size(1) > 4:  # A kernel is slow to interleave so few.
        x = channels_last(x)
    stride, before, after, dilation, transposed, groups = geometry
    return prims.convolution(x, weight, bias, stride, before, after, dilation, transposed, groups)


def with_padding(x: Tensor, geometry: Geometry) -> Tensor:
    padding: List[int] = []
    for before, after in zip(geometry.before, geometry.after):
        padding = [before, after] + padding
    return torch.constant_pad_nd(x, padding)


def windows_of(x: Tensor, weight: Tensor, geometry: Geometry) -> Tensor:
    """A view whose axes are the batch, the channels, the kernel's and the result's."""
    padded = with_padding(x, geometry)
    steps = padded.stride()[2:]
    within = [step * dilation for step, dilation in zip(steps, geometry.dilation)]
    between = [step * stride for step, stride in zip(steps, geometry.stride)]
    sizes = x.shape[:2] + weight.shape[2:] + result_sizes(x, weight, geometry)[2:]
    return prims.view(padded, sizes, padded.stride()[:2] + within + between, 0)


def with_patches(x: Tensor, weight: Tensor, geometry: Geometry) -> Tensor:
    depth = product(weight.shape[1:])
    filters = weight.reshape(geometry.groups, -1, depth)
    columns = windows_of(x, weight, geometry).reshape(x.size(0), geometry.groups, depth, -1)
    return matrix_product(filters, columns).view(result_sizes(x, weight, geometry))


def with_sum(x: Tensor, weight: Tensor, geometry: Geometry) -> Tensor:
    """A generated kernel, whose vectors run along the image and not across the channels."""
    windows = windows_of(x, weight, geometry).unflatten(1, [geometry.groups, 1, -1])
    filters = weight.view(weight.shape + [1] * (x.dim() - 2)).unflatten(0, [geometry.groups, -1])
    total = prims.reduce(windows * filters, list(range(3, x.dim() + 2)), "sum")
    return total.view(result_sizes(x, weight, geometry))


def fills_few_lanes(weight: Tensor, groups: int) -> bool:
    outputs = weight.size(0) // groups
    if weight.size(1) == 1 and outputs == 1:
        return groups <= 4
    return (outputs <= 2 and weight.size(1) <= 4) or (outputs <= 4 and weight.size(1) == 1)


def convolve_plain(x: Tensor, weight: Tensor, bias: Optional[Tensor], geometry: Geometry) -> Tensor:
    if x.dtype != torch.float32 and (x.dtype != torch.float64 or x.is_cuda):
        return with_bias(with_patches(x, weight, geometry), bias)
    # A few taps along a dense signal cost less than changing its layout twice.
    is_light = x.dim() == 3 and x.stride(2) == 1 and weight.size(2) <= 4
    is_light = is_light and weight.size(1) == 1 and weight.size(0) == geometry.groups
    if not x.is_cuda and (fills_few_lanes(weight, geometry.groups) or is_light):
        return with_bias(with_sum(x, weight, geometry), bias)
    return with_library(x, weight, bias, geometry)


def convolve_fully(x: Tensor, kernel: Tensor, dilation: List[int], groups: int) -> Tensor:
    """Each element of `x` adds the whole kernel, times itself, to the result."""
    reach = reaches(kernel, dilation)
    plain = Geometry([1] * len(reach), reach, reach, dilation, False, groups)
    return convolve_plain(x, kernel.flip(list(range(2, x.dim()))), None, plain)


def interleave_phases(x: Tensor, kernel: Tensor, geometry: Geometry) -> Tensor:
    """With as many taps in each phase of the stride, the phases are channels of one convolution."""
    stride, rank = geometry.stride, x.dim() - 2
    split = kernel.shape[:2]
    for size, step in zip(kernel.shape[2:], stride):
        split += [size // step, step]
    taps = list(range(2, 2 + 2 * rank, 2))
    by_phase = kernel.reshape(split).permute([0] + [axis + 1 for axis in taps] + [1] + taps)
    phases = convolve_fully(x, by_phase.flatten(0, rank), [1] * rank, geometry.groups)

    order, sizes = [0, 1], [x.size(0), kernel.size(0)]
    for axis in range(2, 2 + rank):
        order += [axis + rank, axis]
        sizes.append(phases.size(axis) * stride[axis - 2])
    return phases.unflatten(1, [kernel.size(0)] + stride).permute(order).reshape(sizes)


def add_phases(x: Tensor, kernel: Tensor, geometry: Geometry) -> Tensor:
    """The taps that reach one phase of the stride are a convolution of their own."""
    stride, dilation = geometry.stride, geometry.dilation
    shared = [math.gcd(step, gap) for step, gap in zip(stride, dilation)]
    periods = [step // factor for step, factor in zip(stride, shared)]
    counts = [min(period, size) for period, size in zip(periods, kernel.shape[2:])]
    gaps = [gap // factor for gap, factor in zip(dilation, shared)]
    sizes = [x.size(0), kernel.size(0)]
    for size, step, reach in zip(x.shape[2:], stride, reaches(kernel, dilation)):
        sizes.append((size - 1) * step + reach + 1)

    result = x.new_zeros(sizes)
    for phase in range(product(counts)):
        taps, target = kernel, result
        for axis in range(len(counts)):
            first = phase // product(counts[axis + 1 :]) % counts[axis]
            taps = aten.slice(taps, axis + 2, first, None, periods[axis])
            target = aten.slice(target, axis + 2, first * dilation[axis], None, stride[axis])
        part = convolve_fully(x, taps, gaps, geometry.groups)
        prims.view(target, part.shape, target.stride(), 0).copy_(part)
    return result


def convolve_transposed(
    x: Tensor, weight: Tensor, bias: Optional[Tensor], geometry: Geometry
) -> Tensor:
    if x.is_cuda and x.dtype == torch.float32 and min(geometry.after) >= 0:
        return with_library(x, weight, bias, geometry)

    kernel = weight.unflatten(0, [geometry.groups, -1]).transpose(1, 2).flatten(0, 1)
    remainders = [size % step for size, step in zip(kernel.shape[2:], geometry.stride)]
    if max(remainders) == 0 and max(geometry.dilation) == 1:
        whole = interleave_phases(x, kernel, geometry)
    else:
        whole = add_phases(x, kernel, geometry)

    extra = [max(-cut, 0) for cut in geometry.after]
    if max(extra) > 0:
        whole = with_padding(whole, Geometry([], [0] * len(extra), extra, [], False, 1))
    sizes = result_sizes(x, weight, geometry)
    for axis, cut in enumerate(geometry.before):
        whole = whole.narrow(axis + 2, cut, sizes[axis + 2])
    return with_bias(whole, bias)


def gradient_of_input(grad: Tensor, input: Tensor, weight: Tensor, forward: Geometry) -> Tensor:
    stride, before, after, dilation, transposed, groups = forward
    if transposed:
        return convolve_plain(
            grad, weight, None, Geometry(stride, before, after, dilation, False, groups)
        )
    reach = reaches(weight, dilation)
    front = [length - pad for length, pad in zip(reach, before)]
    back = [length - pad for length, pad in zip(reach, after)]
    if max(stride) == 1 and not any_below(front + back, 0):
        kernel = weight.unflatten(0, [groups, -1]).transpose(1, 2).flatten(0, 1)
        flipped = kernel.flip(list(range(2, grad.dim())))
        return convolve_plain(
            grad, flipped, None, Geometry(stride, front, back, dilation, False, groups)
        )
    # The rows at the end that no window reached are not cut.
    cuts = [
        (grad.size(axis + 2) - 1) * stride[axis] + front[axis] + 1 - input.size(axis + 2)
        for axis in range(len(stride))
    ]
    return convolve_transposed(
        grad, weight, None, Geometry(stride, before, cuts, dilation, True, groups)
    )


def gradient_of_weight(grad: Tensor, input: Tensor, weight: Tensor, forward: Geometry) -> Tensor:
    stride, before, after, dilation, transposed, groups = forward
    plain = Geometry(stride, before, after, dilation, False, groups)
    wide, narrow = (grad, input) if transposed else (input, grad)
    depth = product(weight.shape[1:])
    patches = windows_of(wide, weight, plain).reshape(wide.size(0), groups, depth, -1)
    rows = narrow.reshape(narrow.size(0), groups, weight.size(0) // groups, -1)
    return (rows @ patches.mT).sum(0).reshape(weight.shape)


def gives_channels_last(x: Tensor, weight: Tensor, geometry: Geometry) -> bool:
    """As PyTorch does, whose plain kernels for volumes, unlike oneDNN's, know only one layout."""
    if x.dim() == 3:
        return is_channels_last(weight.unsqueeze(2))
    if x.dim() == 5:
        is_large = x.size(0) > 1 or product(x.size()[:4]) > 20480 or min(weight.size()[3:]) > 3
        if x.dtype == torch.float64 or not (is_large or geometry.groups > 1):
            return False
    return is_channels_last(x) or is_channels_last(weight)


def convolve(input: Tensor, weight: Tensor, bias: Optional[Tensor], geometry: Geometry) -> Tensor:
    """The input may lack a batch dimension."""
    if input.dim() != weight.dim() and input.dim() != weight.dim() - 1:
        raise RuntimeError(
            f"expected a {weight.dim() - 1}-d or {weight.dim()}-d input, but got {input.shape}"
        )
    require_same_dtype(require_not_bool(input), weight)
    x = input if input.dim() == weight.dim() else input.unsqueeze(0)
    sizes = result_sizes(x, weight, geometry)
    if bias is not None:
        require_same_dtype(input, bias)
        if bias.shape != sizes[1:2] and x.size(1) > 0:
            raise RuntimeError(f"expected a bias of shape {sizes[1:2]}, but got {bias.shape}")
        bias = widen(bias)

    if 0 in sizes:
        result = x.new_zeros(sizes)
    elif geometry.transposed:
        result = cast(convolve_transposed(widen(x), widen(weight), bias, geometry), x.dtype)
    else:
        result = cast(convolve_plain(widen(x), widen(weight), bias, geometry), x.dtype)

    if gives_channels_last(x, weight, geometry):
        result = with_strides(result, channels_last_strides(sizes))
    else:
        result = with_strides(result, contiguous_strides(sizes))
    return result if input.dim() == weight.dim() else result.squeeze(0)


def padded_geometry(
    weight: Tensor, stride: List[int], padding: List[int], dilation: List[int], groups: int
) -> Geometry:
    rank = weight.dim() - 2
    if rank < 1 or rank > 3:
        raise RuntimeError(f"expected a 3-d, 4-d or 5-d weight, but got shape {weight.shape}")
    margin = per_dim(padding, rank, 0, "padding")
    steps = per_dim(stride, rank, 1, "stride")
    return Geometry(steps, margin, margin, per_dim(dilation, rank, 1, "dilation"), False, groups)


def mode_geometry(
    weight: Tensor, stride: List[int], padding: str, dilation: List[int], groups: int
) -> Geometry:
    geometry = padded_geometry(weight, stride, [0], dilation, groups)
    if padding == "same":
        if max(stride) > 1:
            raise RuntimeError(f"padding='same' needs a stride of 1, but got {stride}")
        before = [reach // 2 for reach in reaches(weight, geometry.dilation)]
        after = [(reach + 1) // 2 for reach in reaches(weight, geometry.dilation)]
        geometry = Geometry(geometry.stride, before, after, geometry.dilation, False, groups)
    elif padding != "valid":
        raise RuntimeError(f"expected padding to be 'valid' or 'same', but got '{padding}'")
    return geometry


def transposed_geometry(weight: Tensor, plain: Geometry, output_padding: List[int]) -> Geometry:
    after: List[int] = []
    for axis, extra in enumerate(per_dim(output_padding, weight.dim() - 2, 0, "output_padding")):
        if extra >= max(plain.stride[axis], plain.dilation[axis]):
            raise RuntimeError(
                f"output_padding {output_padding} must be smaller than either the stride "
                f"{plain.stride} or the dilation {plain.dilation}"
            )
        after.append(plain.after[axis] - extra)
    return Geometry(plain.stride, plain.before, after, plain.dilation, True, plain.groups)
