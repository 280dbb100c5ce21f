"""A convolution whose every tap is moved by an offset of its own, and read between pixels."""

from typing import List, Tuple

import torch
from taper import register_decomposition
from taper.dims import along, require_rank
from taper.indexing import take_at
from taper.pooling import sliding
from taper.promotion import cast, require_dtype, require_floating, widen
from torch import Tensor

torchvision = torch.ops.torchvision
prims = torch.ops.prims


def require_shape(x: Tensor, size: List[int], name: str) -> Tensor:
    if x.size() != size:
        raise RuntimeError(f"expected {name} of shape {size}, but got {x.shape}")
    return x


def tap_places(axis: int, kernel: int, count: int, stride: int, dilation: int) -> Tensor:
    """In the padded image, as (kernel rows, kernel columns, rows, columns)."""
    within = along(prims.iota(kernel), axis, 4) * dilation
    return within + along(prims.iota(count), axis + 2, 4) * stride


def neighbours(point: Tensor) -> List[Tuple[Tensor, Tensor]]:
    """The pixels on both sides along one axis, with their weights."""
    low = point.floor()
    return [(low, 1 - (point - low)), (low + 1, point - low)]


def deformed_columns(x: Tensor, down: Tensor, across: Tensor) -> Tensor:
    """(images, groups, channels, kernel rows, kernel columns, rows, columns). Outside is zero."""
    height, width = x.size(3), x.size(4)
    planes = [along(prims.iota(x.size(dim)), dim, 7) for dim in range(3)]
    total = prims.number(0.0)
    for row, row_weight in neighbours(down):
        for column, column_weight in neighbours(across):
            inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
            places = [cast(torch.where(inside, at, 0), torch.int64) for at in [row, column]]
            values = torch.where(inside, widen(take_at(x, 0, planes + places)), 0)
            total = total + row_weight * column_weight * values
    return total


@register_decomposition(torchvision.deform_conv2d.default)
def deform_conv2d(
    input: Tensor,
    weight: Tensor,
    offset: Tensor,
    mask: Tensor,
    bias: Tensor,
    stride_h: int,
    stride_w: int,
    pad_h: int,
    pad_w: int,
    dilation_h: int,
    dilation_w: int,
    groups: int,
    offset_groups: int,
    use_mask: bool,
) -> Tensor:
    images, channels, height, width = require_floating(require_rank(input, 4, "input")).size()
    outputs, inputs, tall, wide = require_rank(weight, 4, "weight").size()
    if min(groups, offset_groups) < 1 or inputs * groups != channels or outputs % groups != 0:
        raise RuntimeError(f"{groups} groups do not fit {input.shape} and weight {weight.shape}")
    if channels % offset_groups != 0:
        raise RuntimeError(f"cannot divide {channels} channels into {offset_groups} offset groups")
    steps, pads, gaps = [stride_h, stride_w], [pad_h, pad_w], [dilation_h, dilation_w]
    geometry = sliding([height, width], [tall, wide], steps, pads, gaps, False)

    taps = [images, offset_groups, 1, tall, wide]
    count = offset_groups * tall * wide
    require_shape(offset, [images, 2 * count] + geometry.counts, "offsets")
    offsets = require_dtype(offset, input.dtype, "offset").reshape(taps + [2] + geometry.counts)
    down, across = widen(offsets).unbind(-3)
    columns = deformed_columns(
        input.unflatten(1, [offset_groups, channels // offset_groups]),
        tap_places(0, tall, geometry.counts[0], stride_h, dilation_h) - pad_h + down,
        tap_places(1, wide, geometry.counts[1], stride_w, dilation_w) - pad_w + across,
    )
    if use_mask:
        require_shape(mask, [images, count] + geometry.counts, "a mask")
        columns = columns * mask.reshape(taps + geometry.counts)

    depth, area = inputs * tall * wide, geometry.counts[0] * geometry.counts[1]
    patches = cast(columns, input.dtype).reshape(images, groups, depth, area)
    result = weight.reshape(groups, outputs // groups, depth) @ patches
    return result.reshape([images, outputs] + geometry.counts) + bias.view(outputs, 1, 1)
