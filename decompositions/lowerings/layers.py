"""Activations, reductions and layers, in Core ATen."""

import math
from typing import List, Optional

import torch
from taper import register_lowering
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


@register_lowering(aten.silu.default)
def silu(self: Tensor) -> Tensor:
    return self * self.sigmoid()


@register_lowering(aten.hardsigmoid.default)
def hardsigmoid(self: Tensor) -> Tensor:
    return (self + 3).clamp(0, 6) / 6


@register_lowering(aten.hardswish.default)
def hardswish(self: Tensor) -> Tensor:
    return self * (self + 3).clamp(0, 6) / 6


@register_lowering(aten.relu6.default)
def relu6(self: Tensor) -> Tensor:
    return aten.hardtanh(self, 0, 6)


@register_lowering(aten.softplus.default)
def softplus(self: Tensor, beta: Number, threshold: Number) -> Tensor:
    return torch.where(self * beta > threshold, self, (self * beta).exp().log1p() / beta)


@register_lowering(aten.square.default)
def square(self: Tensor) -> Tensor:
    return self.pow(2)


@register_lowering(aten.rsub.Scalar)
def rsub(self: Tensor, other: Number, alpha: Number) -> Tensor:
    return (-self if alpha == 1 else self * -alpha) + other


@register_lowering(aten.clamp_min.default)
def clamp_min(self: Tensor, min: Number) -> Tensor:
    return self.clamp(min, None)


@register_lowering(aten.clamp_max.default)
def clamp_max(self: Tensor, max: Number) -> Tensor:
    return self.clamp(None, max)


@register_lowering(aten.masked_fill.Scalar)
def masked_fill(self: Tensor, mask: Tensor, value: Number) -> Tensor:
    return torch.where(mask, torch.scalar_tensor(value, dtype=self.dtype, device=self.device), self)


@register_lowering(aten.sum.default)
def total(self: Tensor, dtype: Optional[torch.dtype]) -> Tensor:
    return aten.sum.dim_IntList(self, None, dtype=dtype)


@register_lowering(aten.max.default)
def greatest(self: Tensor) -> Tensor:
    return self.amax()


@register_lowering(aten.min.default)
def least(self: Tensor) -> Tensor:
    return self.amin()


@register_lowering(aten.var.default)
def variance(self: Tensor, unbiased: bool) -> Tensor:
    return aten.var.correction(self, None, correction=int(unbiased))


@register_lowering(aten.std.dim)
def deviation(self: Tensor, dim: Optional[List[int]], unbiased: bool, keepdim: bool) -> Tensor:
    return aten.var.dim(self, dim, unbiased, keepdim).sqrt()


@register_lowering(aten.std.correction)
def corrected_deviation(
    self: Tensor, dim: Optional[List[int]], correction: Optional[Number], keepdim: bool
) -> Tensor:
    return aten.var.correction(self, dim, correction=correction, keepdim=keepdim).sqrt()


@register_lowering(aten.softmax.int)
def softmax(self: Tensor, dim: int, dtype: Optional[torch.dtype]) -> Tensor:
    return aten._softmax(self if dtype is None else self.to(dtype), dim, False)


@register_lowering(aten.log_softmax.int)
def log_softmax(self: Tensor, dim: int, dtype: Optional[torch.dtype]) -> Tensor:
    return aten._log_softmax(self if dtype is None else self.to(dtype), dim, False)


@register_lowering(aten.dropout.default)
def dropout(input: Tensor, p: float, train: bool) -> Tensor:
    return aten.native_dropout(input, p, True)[0] if train and p > 0 else input


@register_lowering(aten.layer_norm.default)
def layer_norm(
    input: Tensor,
    normalized_shape: List[int],
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    eps: float,
    cudnn_enable: bool,
) -> Tensor:
    return aten.native_layer_norm(input, normalized_shape, weight, bias, eps)[0]


@register_lowering(aten.group_norm.default)
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    pixels = math.prod(input.size()[2:])
    return aten.native_group_norm(
        input.contiguous(), weight, bias, input.size(0), input.size(1), pixels, num_groups, eps
    )[0]


@register_lowering(aten.batch_norm.default)
def batch_norm(
    input: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    running_mean: Optional[Tensor],
    running_var: Optional[Tensor],
    training: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    if running_mean is None or running_var is None:
        return aten._native_batch_norm_legit.no_stats(input, weight, bias, training, momentum, eps)[
            0
        ]
    if training:
        return aten._native_batch_norm_legit(
            input, weight, bias, running_mean, running_var, True, momentum, eps
        )[0]
    return aten._native_batch_norm_legit_no_training(
        input, weight, bias, running_mean, running_var, momentum, eps
    )[0]


@register_lowering([aten.conv1d.default, aten.conv2d.default, aten.conv3d.default])
def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    groups: int,
) -> Tensor:
    is_batch = input.dim() == weight.dim()
    result = aten.convolution(
        input if is_batch else input.unsqueeze(0),
        weight,
        bias,
        stride,
        padding,
        dilation,
        False,
        [0],
        groups,
    )
    return result if is_batch else result.squeeze(0)


@register_lowering(aten._convolution.default)
def traced_convolution(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    transposed: bool,
    output_padding: List[int],
    groups: int,
    benchmark: bool,
    deterministic: bool,
    cudnn_enabled: bool,
    allow_tf32: bool,
) -> Tensor:
    return aten.convolution(
        input, weight, bias, stride, padding, dilation, transposed, output_padding, groups
    )


@register_lowering(aten.max_pool2d.default)
def max_pool2d(
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tensor:
    return aten.max_pool2d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode)[0]


@register_lowering(aten.max_pool3d.default)
def max_pool3d(
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tensor:
    return aten.max_pool3d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode)[0]


@register_lowering(aten.adaptive_avg_pool2d.default)
def adaptive_avg_pool2d(self: Tensor, output_size: List[int]) -> Tensor:
    return aten._adaptive_avg_pool2d(self, output_size)


@register_lowering(aten.adaptive_avg_pool3d.default)
def adaptive_avg_pool3d(self: Tensor, output_size: List[int]) -> Tensor:
    return aten._adaptive_avg_pool3d(self, output_size)


@register_lowering(aten.scaled_dot_product_attention.default)
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Optional[Tensor],
    dropout_p: float,
    is_causal: bool,
    scale: Optional[float],
    enable_gqa: bool,
) -> Tensor:
    if enable_gqa:
        heads = torch.arange(query.size(-3), device=query.device)
        key = key.index_select(-3, heads.div(query.size(-3) // key.size(-3), rounding_mode="floor"))
        value = value.index_select(
            -3, heads.div(query.size(-3) // value.size(-3), rounding_mode="floor")
        )
    scores = (query @ key.mT) * (1 / math.sqrt(query.size(-1)) if scale is None else scale)
    if is_causal:
        rows = torch.arange(query.size(-2), device=query.device).unsqueeze(1)
        scores = scores.masked_fill(
            torch.arange(key.size(-2), device=query.device) > rows, -math.inf
        )
    if attn_mask is None:
        return torch.dropout(scores.softmax(-1), dropout_p, True) @ value
    scores = (
        scores.masked_fill(~attn_mask, -math.inf)
        if attn_mask.dtype == torch.bool
        else scores + attn_mask
    )
    weights = scores.softmax(-1).masked_fill(scores.amax(-1, keepdim=True) == -math.inf, 0)
    return torch.dropout(weights, dropout_p, True) @ value
