"""Window functions for spectral analysis."""

import math
from typing import Optional

import torch
from taper import register_decomposition
from taper.factories import chosen_dtype, filled
from taper.promotion import cast, constant, require_floating
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def window_positions(length: int, periodic: bool) -> Tensor:
    """From -1 to 1 across a window, whose peak is at 0. A periodic one stops short of 1."""
    if length < 0:
        raise RuntimeError(f"the window length must not be negative, but got {length}")
    if length <= 1:
        return filled([length], 0, torch.float64)
    return cast(prims.iota(length), torch.float64) * 2 / (length if periodic else length - 1) - 1


def as_window(values: Tensor, dtype: Optional[torch.dtype], layout: Optional[int]) -> Tensor:
    window = torch.ones_like(values) if values.numel() == 1 else values
    return require_floating(cast(window, chosen_dtype(dtype, layout, torch.float32)))


@register_decomposition(aten.hamming_window.periodic_alpha_beta)
def hamming_window(
    window_length: int,
    periodic: bool,
    alpha: float,
    beta: float,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    x = window_positions(window_length, periodic)
    return as_window(alpha + beta * torch.cos(math.pi * x), dtype, layout)


@register_decomposition(aten.hamming_window.periodic_alpha)
def hamming_window_with_alpha(
    window_length: int,
    periodic: bool,
    alpha: float,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return hamming_window(window_length, periodic, alpha, 0.46, dtype, layout, device, pin_memory)


@register_decomposition(aten.hamming_window.periodic)
def standard_hamming_window(
    window_length: int,
    periodic: bool,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return hamming_window(window_length, periodic, 0.54, 0.46, dtype, layout, device, pin_memory)


@register_decomposition(aten.hamming_window.default)
def periodic_hamming_window(
    window_length: int,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return standard_hamming_window(window_length, True, dtype, layout, device, pin_memory)


@register_decomposition(aten.hann_window.periodic)
def hann_window(
    window_length: int,
    periodic: bool,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return hamming_window(window_length, periodic, 0.5, 0.5, dtype, layout, device, pin_memory)


@register_decomposition(aten.hann_window.default)
def periodic_hann_window(
    window_length: int,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return hann_window(window_length, True, dtype, layout, device, pin_memory)


@register_decomposition(aten.blackman_window.periodic)
def blackman_window(
    window_length: int,
    periodic: bool,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    angle = math.pi * window_positions(window_length, periodic)
    return as_window(0.42 + 0.5 * angle.cos() + 0.08 * (2 * angle).cos(), dtype, layout)


@register_decomposition(aten.blackman_window.default)
def periodic_blackman_window(
    window_length: int,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return blackman_window(window_length, True, dtype, layout, device, pin_memory)


@register_decomposition(aten.bartlett_window.periodic)
def bartlett_window(
    window_length: int,
    periodic: bool,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return as_window(1 - window_positions(window_length, periodic).abs(), dtype, layout)


@register_decomposition(aten.bartlett_window.default)
def periodic_bartlett_window(
    window_length: int,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return bartlett_window(window_length, True, dtype, layout, device, pin_memory)


@register_decomposition(aten.kaiser_window.beta)
def kaiser_window(
    window_length: int,
    periodic: bool,
    beta: float,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    x = window_positions(window_length, periodic)
    peak = torch.i0(constant(beta, torch.float64))
    return as_window(torch.i0(beta * torch.sqrt(1 - x * x)) / peak, dtype, layout)


@register_decomposition(aten.kaiser_window.periodic)
def standard_kaiser_window(
    window_length: int,
    periodic: bool,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return kaiser_window(window_length, periodic, 12.0, dtype, layout, device, pin_memory)


@register_decomposition(aten.kaiser_window.default)
def periodic_kaiser_window(
    window_length: int,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return standard_kaiser_window(window_length, True, dtype, layout, device, pin_memory)
