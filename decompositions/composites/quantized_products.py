"""Linear layers and convolutions with int8 weights. The results are float32.

On the CPU they multiply uint8 by int8, four at a time, and take the input's zero point out of the
sums afterwards.
"""

from typing import List, Optional, Tuple

import torch
from taper import register_quantized
from taper.convolution import padded_geometry, result_sizes, with_bias
from taper.dims import along, require_rank
from taper.quantized import (
    as_floats,
    as_unsigned,
    in_words,
    per_tensor,
    quantized_parts,
    totals_of,
    unpack,
)
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def multiplies_integers(x: Tensor, weight: Tensor) -> bool:
    """The weight must have no zero point, and at most a scale for each output."""
    parts = quantized_parts(weight)
    is_plain = (
        len(parts) == 2 and parts[1].dim() in [0, weight.dim()] and weight.dtype == torch.qint8
    )
    return (
        is_plain
        and x.element_size() == 1
        and not x.is_cuda
        and x.numel() > 0
        and weight.numel() > 0
    )


def bytes_and_zero_point(x: Tensor) -> Tuple[Tensor, Tensor]:
    integers, _, zero_point = unpack(per_tensor(x))
    unsigned, shift = as_unsigned(integers)
    return unsigned, zero_point.int() + shift


def scales_of_sums(x: Tensor, weight: Tensor) -> Tensor:
    return (unpack(x)[1] * unpack(weight)[1].flatten()).float()


@register_quantized(aten.linear.default)
def linear(input: Tensor, weight: Tensor, bias: Optional[Tensor]) -> Tensor:
    """A float input is quantised to 7 bits first, as a dynamic layer does."""
    x = (
        input
        if input.is_quantized
        else torch.quantize_per_tensor_dynamic(input, torch.quint8, True)
    )
    if x.size(-1) != require_rank(weight, 2, "the weight").size(1):
        raise RuntimeError(
            f"a weight of shape {weight.shape} does not fit an input of shape {x.shape}"
        )
    if not multiplies_integers(x, weight):
        return aten.linear(as_floats(x), as_floats(weight), bias)
    rows, zero_point = bytes_and_zero_point(x)
    kernel = unpack(weight)[0]
    sums = prims.matmul(
        in_words(rows.reshape(-1, x.size(-1))),
        in_words(kernel).t(),
        totals_of(kernel) * -zero_point,
    )
    result = sums.view(x.shape[:-1] + weight.shape[:1]).float() * scales_of_sums(x, weight)
    return result if bias is None else result + bias


def padded_with(x: Tensor, byte: Tensor, margin: List[int]) -> Tensor:
    """The channels are last. The arithmetic wraps."""
    sides = [0, 0] + [margin[-1 - side // 2] for side in range(2 * len(margin))]
    return torch.constant_pad_nd(x - byte, sides) + byte if max(margin) > 0 else x


@register_quantized(aten.convolution.default)
def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    transposed: bool,
    output_padding: List[int],
    groups: int,
) -> Tensor:
    """The result is channels-last, as PyTorch's is."""
    require_rank(input, weight.dim(), "the input")
    if transposed or not multiplies_integers(input, weight):
        return aten.convolution(
            as_floats(input),
            as_floats(weight),
            bias,
            stride,
            padding,
            dilation,
            transposed,
            output_padding,
            groups,
        )
    geometry = padded_geometry(weight, stride, padding, dilation, groups)
    result_sizes(input, weight, geometry)
    x, zero_point = bytes_and_zero_point(input)
    x, kernel = x.movedim(1, -1), unpack(weight)[0].movedim(1, -1)
    steps, margin, _, gaps, _, _ = geometry
    start: Optional[Tensor] = None
    if groups > 1 and weight.size(1) == 1:  # Float32 holds such short sums exactly.
        x, kernel = (x.float() - zero_point.float()).contiguous(), kernel.float()
    else:
        start = totals_of(kernel) * -zero_point
        x = in_words(padded_with(x, zero_point.byte(), margin).unflatten(-1, [groups, -1]))
        x, kernel, margin = x.flatten(-2), in_words(kernel), [0] * len(margin)
    sums = prims.convolution(
        x.movedim(-1, 1), kernel.movedim(-1, 1), start, steps, margin, margin, gaps, False, groups
    )
    return with_bias(sums.float() * along(scales_of_sums(input, weight), 1, input.dim()), bias)
