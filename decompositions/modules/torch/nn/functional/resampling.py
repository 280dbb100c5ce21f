"""Resizing images, and sampling them at given points."""

from typing import List, Optional, overload

import torch
from torch import Tensor

aten = torch.ops.aten


@overload
def interpolate(
    input: Tensor,
    size: Optional[int] = None,
    scale_factor: Optional[float] = None,
    mode: str = "nearest",
    align_corners: Optional[bool] = None,
    recompute_scale_factor: Optional[bool] = None,
    antialias: bool = False,
) -> Tensor:
    return aten.__interpolate.default(
        input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    )


@overload
def interpolate(
    input: Tensor,
    size: Optional[List[int]] = None,
    scale_factor: Optional[float] = None,
    mode: str = "nearest",
    align_corners: Optional[bool] = None,
    recompute_scale_factor: Optional[bool] = None,
    antialias: bool = False,
) -> Tensor:
    return aten.__interpolate.size_list(
        input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    )


@overload
def interpolate(
    input: Tensor,
    size: Optional[int] = None,
    scale_factor: Optional[List[float]] = None,
    mode: str = "nearest",
    align_corners: Optional[bool] = None,
    recompute_scale_factor: Optional[bool] = None,
    antialias: bool = False,
) -> Tensor:
    return aten.__interpolate.scale_list(
        input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    )


@overload
def interpolate(
    input: Tensor,
    size: Optional[List[int]] = None,
    scale_factor: Optional[List[float]] = None,
    mode: str = "nearest",
    align_corners: Optional[bool] = None,
    recompute_scale_factor: Optional[bool] = None,
    antialias: bool = False,
) -> Tensor:
    return aten.__interpolate.size_list_scale_list(
        input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    )


@overload
def upsample(
    input: Tensor,
    size: Optional[int] = None,
    scale_factor: Optional[float] = None,
    mode: str = "nearest",
    align_corners: Optional[bool] = None,
) -> Tensor:
    return interpolate(input, size, scale_factor, mode, align_corners)


@overload
def upsample(
    input: Tensor,
    size: Optional[List[int]] = None,
    scale_factor: Optional[float] = None,
    mode: str = "nearest",
    align_corners: Optional[bool] = None,
) -> Tensor:
    return interpolate(input, size, scale_factor, mode, align_corners)


@overload
def upsample_nearest(
    input: Tensor, size: Optional[int] = None, scale_factor: Optional[float] = None
) -> Tensor:
    return interpolate(input, size, scale_factor, "nearest")


@overload
def upsample_nearest(
    input: Tensor, size: Optional[List[int]] = None, scale_factor: Optional[List[float]] = None
) -> Tensor:
    return interpolate(input, size, scale_factor, "nearest")


@overload
def upsample_bilinear(
    input: Tensor, size: Optional[int] = None, scale_factor: Optional[float] = None
) -> Tensor:
    return interpolate(input, size, scale_factor, "bilinear", True)


@overload
def upsample_bilinear(
    input: Tensor, size: Optional[List[int]] = None, scale_factor: Optional[List[float]] = None
) -> Tensor:
    return interpolate(input, size, scale_factor, "bilinear", True)


def _mode_number(mode: str, choices: List[str]) -> int:
    if mode not in choices:
        raise ValueError(f"expected one of {choices}, but got '{mode}'")
    return choices.index(mode)


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: Optional[bool] = None,
) -> Tensor:
    return aten.grid_sampler(
        input,
        grid,
        _mode_number(mode, ["bilinear", "nearest", "bicubic"]),
        _mode_number(padding_mode, ["zeros", "border", "reflection"]),
        align_corners is not None and align_corners,
    )


def affine_grid(theta: Tensor, size: List[int], align_corners: Optional[bool] = None) -> Tensor:
    return aten.affine_grid_generator(theta, size, align_corners is not None and align_corners)
