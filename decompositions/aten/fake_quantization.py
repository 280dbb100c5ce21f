"""Rounding floats as quantising would. A gradient passes wherever nothing was clamped."""

import math

import torch
from taper import register_decomposition
from taper.dims import along, wrap_dim
from taper.promotion import cast, constant, require_floating, widen
from taper.quantized import covering, steps_of
from torch import Tensor

aten = torch.ops.aten


def rounded(x: Tensor, scale: Tensor, zero_point: Tensor, least: int, most: int) -> Tensor:
    if least > most:
        raise RuntimeError(f"quant_min {least} is above quant_max {most}")
    scale, zero_point = scale.detach(), zero_point.detach()
    steps = steps_of(widen(require_floating(x)).detach(), scale, zero_point)
    result = cast((steps.clamp(least, most) - zero_point.float()) * scale.float(), x.dtype)
    return result + torch.where((steps >= least) & (steps <= most), x - x.detach(), 0.0)


@register_decomposition(aten.fake_quantize_per_tensor_affine.default)
def per_tensor(
    self: Tensor, scale: float, zero_point: int, quant_min: int, quant_max: int
) -> Tensor:
    if zero_point < quant_min or zero_point > quant_max:
        raise RuntimeError(f"the zero point {zero_point} lies outside {quant_min} to {quant_max}")
    return rounded(
        self,
        constant(scale, torch.float32),
        constant(zero_point, torch.float32),
        quant_min,
        quant_max,
    )


@register_decomposition(aten.fake_quantize_per_tensor_affine.tensor_qparams)
def by_tensors(
    self: Tensor, scale: Tensor, zero_point: Tensor, quant_min: int, quant_max: int
) -> Tensor:
    return rounded(self, scale.reshape([]), zero_point.reshape([]), quant_min, quant_max)


@register_decomposition(aten.fake_quantize_per_channel_affine.default)
def per_channel(
    self: Tensor, scale: Tensor, zero_point: Tensor, axis: int, quant_min: int, quant_max: int
) -> Tensor:
    dim = wrap_dim(axis, self.dim())
    if scale.shape != [self.size(dim)] or zero_point.shape != scale.shape:
        raise RuntimeError(
            f"expected {self.size(dim)} scales and zero points, "
            f"but got shapes {scale.shape} and {zero_point.shape}"
        )
    return rounded(
        self,
        along(scale, dim, self.dim()),
        along(zero_point, dim, self.dim()),
        quant_min,
        quant_max,
    )


def follow_(average: Tensor, seen: Tensor, weight: float) -> None:
    """An average is infinite or empty until it has seen something."""
    if average.numel() != seen.numel():
        average.resize_(seen.shape).fill_(math.inf)
    seen = seen.view(average.shape)
    average.copy_(torch.where(average.isinf(), seen, average + weight * (seen - average)))


@register_decomposition(aten.fused_moving_avg_obs_fake_quant.default)
def observed(
    self: Tensor,
    observer_on: Tensor,
    fake_quant_on: Tensor,
    running_min: Tensor,
    running_max: Tensor,
    scale: Tensor,
    zero_point: Tensor,
    averaging_const: float,
    quant_min: int,
    quant_max: int,
    ch_axis: int,
    per_row_fake_quant: bool,
    symmetric_quant: bool,
) -> Tensor:
    if bool(observer_on):
        rows = (
            self.detach().movedim(ch_axis, 0).flatten(1)
            if per_row_fake_quant
            else self.detach().reshape(1, -1)
        )
        follow_(running_min, rows.amin(1), averaging_const)
        follow_(running_max, rows.amax(1), averaging_const)
    if not bool(fake_quant_on):
        return self.clone()

    low, high = running_min.flatten(), running_max.flatten()
    is_centred = (low < 0) & (high > 0) & symmetric_quant
    below, above = (quant_max - quant_min) // 2 + 1, (quant_max - quant_min) // 2
    step = torch.maximum(-low / below, high / above)
    low, high = (
        torch.where(is_centred, -step * below, low),
        torch.where(is_centred, step * above, high),
    )
    new_scale, new_zero_point = covering(low, high, quant_min, quant_max)
    scale.resize_(low.shape).copy_(new_scale)
    zero_point.resize_(low.shape).copy_(new_zero_point)
    if per_row_fake_quant:
        return per_channel(self, scale, zero_point, ch_axis, quant_min, quant_max)
    return by_tensors(self, scale, zero_point, quant_min, quant_max)
