"""Computing a convolution: a library call for float32, else patches times the weight."""

from typing import List, NamedTuple, Optional

import torch
from taper.dims import along, per_dim, product
from taper.layout import channels_last_strides, contiguous_strides, is_channels_last, with_strides
from taper.matrices import matrix_product, require_same_dtype
from taper.promotion import cast, require_not_bool, widen
from torch import Tensor

prims = torch.ops.prims


class Geometry(NamedTuple):
    """Each list has one item for each spatial dimension."""

    stride: List[int]
    before: List[int]  # Padding. A transposed convolution cuts it from its result.
    after: List[int]
    dilation: List[int]
    transposed: bool
    groups: int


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
    if min(sizes) < 1:
        raise RuntimeError(
            f"an input of size {x.shape[2:]} is too small for a kernel of size {weight.shape[2:]} "
            f"with dilation {geometry.dilation} and padding {geometry.before}"
        )
    return [x.size(0), outputs if inputs > 0 else 0] + sizes


def channels_last(x: Tensor) -> Tensor:
    return x.movedim(1, -1).contiguous().movedim(-1, 1)


def with_bias(x: Tensor, bias: Optional[Tensor]) -> Tensor:
    return x if bias is None else x + along(bias, 1, x.dim())


def suits_library(x: Tensor, weight: Tensor, geometry: Geometry) -> bool:
    """oneDNN's set-up time grows with the stride and the padding, however small the result."""
    extent = max(x.shape[2:]) + max(reaches(weight, geometry.dilation))
    return max(geometry.stride + geometry.before + geometry.after) <= extent


def with_library(x: Tensor, weight: Tensor, bias: Optional[Tensor], geometry: Geometry) -> Tensor:
    """Changing layout here lets the copy fuse with whatever computes `x`."""
    stride, before, after, dilation, transposed, groups = geometry
    return prims.convolution(
        channels_last(x), weight, bias, stride, before, after, dilation, transposed, groups
    )


def with_padding(x: Tensor, geometry: Geometry) -> Tensor:
    padding: List[int] = []
    for before, after in zip(geometry.before, geometry.after):
        padding = [before, after] + padding
    return torch.constant_pad_nd(x, padding)


def with_patches(x: Tensor, weight: Tensor, geometry: Geometry) -> Tensor:
    sizes = result_sizes(x, weight, geometry)
    padded = with_padding(x, geometry)
    steps = padded.stride()[2:]
    within = [step * dilation for step, dilation in zip(steps, geometry.dilation)]
    between = [step * stride for step, stride in zip(steps, geometry.stride)]
    patches = prims.view(
        padded,
        x.shape[:2] + weight.shape[2:] + sizes[2:],
        padded.stride()[:2] + within + between,
        0,
    )

    depth = product(weight.shape[1:])
    filters = weight.reshape(geometry.groups, -1, depth)
    columns = patches.reshape(x.size(0), geometry.groups, depth, -1)
    return matrix_product(filters, columns).view(sizes)


def convolve_plain(x: Tensor, weight: Tensor, bias: Optional[Tensor], geometry: Geometry) -> Tensor:
    if x.dtype == torch.float32 and suits_library(x, weight, geometry):
        return with_library(x, weight, bias, geometry)
    return with_bias(with_patches(x, weight, geometry), bias)


def spread(x: Tensor, stride: List[int]) -> Tensor:
    """`x` with `stride - 1` zeros between neighbours."""
    sizes = [(size - 1) * step + 1 for size, step in zip(x.shape[2:], stride)]
    result = x.new_zeros(x.shape[:2] + sizes)
    strides = [a * b for a, b in zip(result.stride(), [1, 1] + stride)]
    prims.view(result, x.shape, strides, 0).copy_(x)
    return result


def convolve_transposed(
    x: Tensor, weight: Tensor, bias: Optional[Tensor], geometry: Geometry
) -> Tensor:
    if x.dtype == torch.float32 and min(geometry.after) >= 0:
        return with_library(x, weight, bias, geometry)

    # It is also a plain convolution of the spread input, with the kernel reversed.
    axes = list(range(2, x.dim()))
    kernel = weight.unflatten(0, [geometry.groups, -1]).transpose(1, 2).flatten(0, 1).flip(axes)
    before = reaches(weight, geometry.dilation)
    after = [reach - min(cut, 0) for reach, cut in zip(before, geometry.after)]
    plain = Geometry([1] * len(axes), before, after, geometry.dilation, False, geometry.groups)

    result = convolve_plain(spread(x, geometry.stride), kernel, bias, plain)
    sizes = result_sizes(x, weight, geometry)
    for axis, cut in zip(axes, geometry.before):
        result = result.narrow(axis, cut, sizes[axis])
    return result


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
