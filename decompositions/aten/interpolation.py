"""`interpolate`, which checks its mode and then resizes or pools."""

from typing import List, Optional

import torch
from taper import register_decomposition
from taper.dims import require_rank
from taper.resampling import resize_either, scaled_size
from torch import Tensor

aten = torch.ops.aten


@register_decomposition(aten.__interpolate.size_list_scale_list)
def interpolate(
    input: Tensor,
    size: Optional[List[int]],
    scale_factor: Optional[List[float]],
    mode: str,
    align_corners: Optional[bool],
    recompute_scale_factor: Optional[bool],
    antialias: bool,
) -> Tensor:
    rank = input.dim() - 2
    check_mode(input, mode, align_corners is not None, antialias)
    recomputes = recompute_scale_factor is not None and recompute_scale_factor
    if size is None and scale_factor is not None:
        if mode == "area" or recomputes:
            size = scaled_size(input, scale_factor)
            scale_factor = None
    elif recomputes:
        raise ValueError("recompute_scale_factor has no meaning with an explicit size")

    if mode == "area" and size is not None and scale_factor is None:
        if rank == 1:
            return aten.adaptive_avg_pool1d(input, size)
        if rank == 2:
            return aten.adaptive_avg_pool2d(input, size)
        return aten.adaptive_avg_pool3d(input, size)

    kind = "linear" if mode.endswith("linear") else "cubic" if mode == "bicubic" else mode
    aligned = align_corners is not None and align_corners
    if mode == "lanczos" and (aligned or not antialias):
        raise ValueError("mode lanczos needs antialias=True, and cannot align corners")
    return resize_either(input, rank, size, scale_factor, kind, aligned, antialias)


def check_mode(x: Tensor, mode: str, has_alignment: bool, antialias: bool) -> None:
    ranks = {"linear": 3, "bilinear": 4, "bicubic": 4, "lanczos": 4, "trilinear": 5}
    if mode in ranks:
        require_rank(x, ranks[mode], f"the input of mode {mode}")
    elif mode not in ["nearest", "nearest-exact", "area"]:
        raise ValueError(f"there is no interpolation mode '{mode}'")
    elif has_alignment:
        raise ValueError(f"align_corners has no meaning in mode {mode}")
    elif x.dim() < 3 or x.dim() > 5:
        raise ValueError(f"expected 3, 4 or 5 dimensions, but got shape {x.size()}")
    if antialias and mode not in ["bilinear", "bicubic", "lanczos"]:
        raise ValueError(f"antialias needs mode bilinear, bicubic or lanczos, but got {mode}")


def sizes_for(x: Tensor, size: Optional[int]) -> Optional[List[int]]:
    return None if size is None else [size] * (x.dim() - 2)


def factors_for(x: Tensor, factor: Optional[float]) -> Optional[List[float]]:
    return None if factor is None else [factor] * (x.dim() - 2)


@register_decomposition(aten.__interpolate.size_list)
def interpolate_one_factor(
    input: Tensor,
    size: Optional[List[int]],
    scale_factor: Optional[float],
    mode: str,
    align_corners: Optional[bool],
    recompute_scale_factor: Optional[bool],
    antialias: bool,
) -> Tensor:
    factors = factors_for(input, scale_factor)
    return interpolate(input, size, factors, mode, align_corners, recompute_scale_factor, antialias)


@register_decomposition(aten.__interpolate.scale_list)
def interpolate_one_size(
    input: Tensor,
    size: Optional[int],
    scale_factor: Optional[List[float]],
    mode: str,
    align_corners: Optional[bool],
    recompute_scale_factor: Optional[bool],
    antialias: bool,
) -> Tensor:
    sizes = sizes_for(input, size)
    return interpolate(
        input, sizes, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    )


@register_decomposition(aten.__interpolate.default)
def interpolate_one_each(
    input: Tensor,
    size: Optional[int],
    scale_factor: Optional[float],
    mode: str,
    align_corners: Optional[bool],
    recompute_scale_factor: Optional[bool],
    antialias: bool,
) -> Tensor:
    sizes, factors = sizes_for(input, size), factors_for(input, scale_factor)
    return interpolate(
        input, sizes, factors, mode, align_corners, recompute_scale_factor, antialias
    )
