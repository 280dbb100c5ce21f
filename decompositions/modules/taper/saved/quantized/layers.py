"""`quantized::` operators with weights, whose tuples `frontend/archive/packed_parameters.h` has."""

from typing import List, Optional, Tuple

import torch
from taper.composite import wrap
from taper.quantized import unpack, with_scale
from torch import Tensor

aten = torch.ops.aten

Linear = Tuple[Tensor, Optional[Tensor]]
Convolution = Tuple[Tensor, Optional[Tensor], List[int]]


def _checked(weight: Tensor) -> Tensor:
    """Without its zero point if that is 0, so that products know it."""
    integers, scale, zero_point = unpack(weight)
    return weight if bool(zero_point.any()) else wrap("quantised", weight.shape, [integers, scale])


def linear_prepack(W: Tensor, B: Optional[Tensor] = None) -> Linear:
    return _checked(W), B


def linear_prepack_fp16(W: Tensor, B: Optional[Tensor] = None) -> Linear:
    return W.clamp(-65504, 65504).half().float(), B


def linear_unpack(W_prepack: Linear) -> Linear:
    return W_prepack


def linear_unpack_fp16(W_prepack: Linear) -> Linear:
    return W_prepack


def linear(X: Tensor, W_prepack: Linear, Y_scale_i: float, Y_zero_point_i: int) -> Tensor:
    return with_scale(
        aten.linear(X, W_prepack[0], W_prepack[1]), Y_scale_i, Y_zero_point_i, X.dtype
    )


def linear_dynamic(X: Tensor, W_prepack: Linear, reduce_range: bool = False) -> Tensor:
    x = torch.quantize_per_tensor_dynamic(X, torch.quint8, reduce_range)
    return aten.linear(x, W_prepack[0], W_prepack[1])


def linear_dynamic_fp16(X: Tensor, W_prepack: Linear) -> Tensor:
    return aten.linear(X, W_prepack[0], W_prepack[1])


def linear_relu(X: Tensor, W_prepack: Linear, Y_scale_i: float, Y_zero_point_i: int) -> Tensor:
    return with_scale(
        aten.linear(X, W_prepack[0], W_prepack[1]).relu(), Y_scale_i, Y_zero_point_i, X.dtype
    )


def linear_relu_dynamic(X: Tensor, W_prepack: Linear, reduce_range: bool = False) -> Tensor:
    x = torch.quantize_per_tensor_dynamic(X, torch.quint8, reduce_range)
    return aten.linear(x, W_prepack[0], W_prepack[1]).relu()


def linear_relu_dynamic_fp16(X: Tensor, W_prepack: Linear) -> Tensor:
    return aten.linear(X, W_prepack[0], W_prepack[1]).relu()


def _packed(
    weight: Tensor, bias: Optional[Tensor], settings: List[List[int]], groups: int, transposed: bool
) -> Convolution:
    numbers = [len(settings[0])] + [number for setting in settings for number in setting]
    return _checked(weight), bias, numbers + [groups, int(transposed)]


def _convolve(x: Tensor, packed: Convolution) -> Tensor:
    """PyTorch saves a convolution along one axis as one along two."""
    weight, bias, numbers = packed
    rank, extra = numbers[0], numbers[0] - (weight.dim() - 2)
    stride, padding, dilation, output_padding = [
        numbers[1 + index * rank + extra : 1 + (index + 1) * rank] for index in range(4)
    ]
    lacks_axis = x.dim() < weight.dim()
    y = aten.convolution(
        x.unsqueeze(2) if lacks_axis else x,
        weight,
        bias,
        stride,
        padding,
        dilation,
        numbers[-1] & 1 == 1,
        output_padding,
        numbers[-2],
    )
    return y.squeeze(2) if lacks_axis else y


def conv_unpack(packed_weights: Convolution) -> Linear:
    return packed_weights[0], packed_weights[1]


def conv1d_prepack(
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    groups: int,
) -> Convolution:
    return _packed(weight, bias, [stride, padding, dilation, [0] * 1], groups, False)


def conv_transpose1d_prepack(
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    output_padding: List[int],
    dilation: List[int],
    groups: int,
) -> Convolution:
    return _packed(weight, bias, [stride, padding, dilation, output_padding], groups, True)


def conv1d_unpack(packed_weights: Convolution) -> Linear:
    return conv_unpack(packed_weights)


def conv1d(qx: Tensor, weight: Convolution, scale: float, zero_point: int) -> Tensor:
    return with_scale(_convolve(qx, weight), scale, zero_point, qx.dtype)


def conv1d_relu(qx: Tensor, weight: Convolution, scale: float, zero_point: int) -> Tensor:
    return with_scale(_convolve(qx, weight).relu(), scale, zero_point, qx.dtype)


def conv_transpose1d(qx: Tensor, weight: Convolution, scale: float, zero_point: int) -> Tensor:
    return with_scale(_convolve(qx, weight), scale, zero_point, qx.dtype)


def conv2d_prepack(
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    groups: int,
) -> Convolution:
    return _packed(weight, bias, [stride, padding, dilation, [0] * 2], groups, False)


def conv_transpose2d_prepack(
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    output_padding: List[int],
    dilation: List[int],
    groups: int,
) -> Convolution:
    return _packed(weight, bias, [stride, padding, dilation, output_padding], groups, True)


def conv2d_unpack(packed_weights: Convolution) -> Linear:
    return conv_unpack(packed_weights)


def conv2d(qx: Tensor, weight: Convolution, scale: float, zero_point: int) -> Tensor:
    return with_scale(_convolve(qx, weight), scale, zero_point, qx.dtype)


def conv2d_relu(qx: Tensor, weight: Convolution, scale: float, zero_point: int) -> Tensor:
    return with_scale(_convolve(qx, weight).relu(), scale, zero_point, qx.dtype)


def conv_transpose2d(qx: Tensor, weight: Convolution, scale: float, zero_point: int) -> Tensor:
    return with_scale(_convolve(qx, weight), scale, zero_point, qx.dtype)


def conv3d_prepack(
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    groups: int,
) -> Convolution:
    return _packed(weight, bias, [stride, padding, dilation, [0] * 3], groups, False)


def conv_transpose3d_prepack(
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    output_padding: List[int],
    dilation: List[int],
    groups: int,
) -> Convolution:
    return _packed(weight, bias, [stride, padding, dilation, output_padding], groups, True)


def conv3d_unpack(packed_weights: Convolution) -> Linear:
    return conv_unpack(packed_weights)


def conv3d(qx: Tensor, weight: Convolution, scale: float, zero_point: int) -> Tensor:
    return with_scale(_convolve(qx, weight), scale, zero_point, qx.dtype)


def conv3d_relu(qx: Tensor, weight: Convolution, scale: float, zero_point: int) -> Tensor:
    return with_scale(_convolve(qx, weight).relu(), scale, zero_point, qx.dtype)


def conv_transpose3d(qx: Tensor, weight: Convolution, scale: float, zero_point: int) -> Tensor:
    return with_scale(_convolve(qx, weight), scale, zero_point, qx.dtype)
