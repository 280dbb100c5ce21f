"""Linear layers and convolutions with int8 weights. The results are float32.

On the CPU they multiply integers two at a time: an int32 of the input holds two int16, and an int16
of the weight two int8.
"""

from typing import List, Optional

import torch
from taper import register_quantized
from taper.convolution import padded_geometry, result_sizes, with_bias
from taper.dims import along, require_rank
from taper.quantized import as_floats, in_pairs, per_tensor, quantized_parts, unpack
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


def centred(x: Tensor) -> Tensor:
    integers, _, zero_point = unpack(per_tensor(x))
    return (integers.float() - zero_point.float()).to(torch.int16)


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
    rows = in_pairs(centred(x).reshape(-1, x.size(-1)), torch.int32)
    sums = prims.matmul(rows, in_pairs(unpack(weight)[0], torch.int16).t(), None)
    result = sums.view(x.shape[:-1] + weight.shape[:1]).float() * scales_of_sums(x, weight)
    return result if bias is None else result + bias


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
    x, kernel = centred(input).movedim(1, -1), unpack(weight)[0].movedim(1, -1)
    if groups > 1 and weight.size(1) % 2 == 1:  # Float32 holds such short sums exactly.
        x, kernel = x.float().contiguous(), kernel.float()
    else:
        x, kernel = in_pairs(x, torch.int32), in_pairs(kernel, torch.int16)
    steps, before, after, gaps, _, _ = geometry
    sums = prims.convolution(
        x.movedim(-1, 1), kernel.movedim(-1, 1), None, steps, before, after, gaps, False, groups
    )
    return with_bias(sums.float() * along(scales_of_sums(input, weight), 1, input.dim()), bias)
