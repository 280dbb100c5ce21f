"""The resizing operators, which differ only in their mode and their rank."""

from typing import List, Optional

import torch
from taper import register_decomposition
from taper.resampling import resize, resize_either
from torch import Tensor

aten = torch.ops.aten


@register_decomposition(aten.upsample_nearest1d.default)
def nearest1d(self: Tensor, output_size: List[int], scales: Optional[float]) -> Tensor:
    return resize(self, output_size, [scales], "nearest")


@register_decomposition(aten.upsample_nearest1d.vec)
def nearest1d_either(
    input: Tensor, output_size: Optional[List[int]], scale_factors: Optional[List[float]]
) -> Tensor:
    return resize_either(input, 1, output_size, scale_factors, "nearest")


@register_decomposition(aten.upsample_nearest2d.default)
def nearest2d(
    self: Tensor, output_size: List[int], scales_h: Optional[float], scales_w: Optional[float]
) -> Tensor:
    return resize(self, output_size, [scales_h, scales_w], "nearest")


@register_decomposition(aten.upsample_nearest2d.vec)
def nearest2d_either(
    input: Tensor, output_size: Optional[List[int]], scale_factors: Optional[List[float]]
) -> Tensor:
    return resize_either(input, 2, output_size, scale_factors, "nearest")


@register_decomposition(aten.upsample_nearest3d.default)
def nearest3d(
    self: Tensor,
    output_size: List[int],
    scales_d: Optional[float],
    scales_h: Optional[float],
    scales_w: Optional[float],
) -> Tensor:
    return resize(self, output_size, [scales_d, scales_h, scales_w], "nearest")


@register_decomposition(aten.upsample_nearest3d.vec)
def nearest3d_either(
    input: Tensor, output_size: Optional[List[int]], scale_factors: Optional[List[float]]
) -> Tensor:
    return resize_either(input, 3, output_size, scale_factors, "nearest")


@register_decomposition(aten._upsample_nearest_exact1d.default)
def nearest_exact1d(self: Tensor, output_size: List[int], scales: Optional[float]) -> Tensor:
    return resize(self, output_size, [scales], "nearest-exact")


@register_decomposition(aten._upsample_nearest_exact1d.vec)
def nearest_exact1d_either(
    input: Tensor, output_size: Optional[List[int]], scale_factors: Optional[List[float]]
) -> Tensor:
    return resize_either(input, 1, output_size, scale_factors, "nearest-exact")


@register_decomposition(aten._upsample_nearest_exact2d.default)
def nearest_exact2d(
    self: Tensor, output_size: List[int], scales_h: Optional[float], scales_w: Optional[float]
) -> Tensor:
    return resize(self, output_size, [scales_h, scales_w], "nearest-exact")


@register_decomposition(aten._upsample_nearest_exact2d.vec)
def nearest_exact2d_either(
    input: Tensor, output_size: Optional[List[int]], scale_factors: Optional[List[float]]
) -> Tensor:
    return resize_either(input, 2, output_size, scale_factors, "nearest-exact")


@register_decomposition(aten._upsample_nearest_exact3d.default)
def nearest_exact3d(
    self: Tensor,
    output_size: List[int],
    scales_d: Optional[float],
    scales_h: Optional[float],
    scales_w: Optional[float],
) -> Tensor:
    return resize(self, output_size, [scales_d, scales_h, scales_w], "nearest-exact")


@register_decomposition(aten._upsample_nearest_exact3d.vec)
def nearest_exact3d_either(
    input: Tensor, output_size: Optional[List[int]], scale_factors: Optional[List[float]]
) -> Tensor:
    return resize_either(input, 3, output_size, scale_factors, "nearest-exact")


@register_decomposition(aten.upsample_linear1d.default)
def linear1d(
    self: Tensor, output_size: List[int], align_corners: bool, scales: Optional[float]
) -> Tensor:
    return resize(self, output_size, [scales], "linear", align_corners)


@register_decomposition(aten.upsample_linear1d.vec)
def linear1d_either(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scale_factors: Optional[List[float]],
) -> Tensor:
    return resize_either(input, 1, output_size, scale_factors, "linear", align_corners)


@register_decomposition(aten.upsample_bilinear2d.default)
def bilinear2d(
    self: Tensor,
    output_size: List[int],
    align_corners: bool,
    scales_h: Optional[float],
    scales_w: Optional[float],
) -> Tensor:
    return resize(self, output_size, [scales_h, scales_w], "linear", align_corners)


@register_decomposition(aten.upsample_bilinear2d.vec)
def bilinear2d_either(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scale_factors: Optional[List[float]],
) -> Tensor:
    return resize_either(input, 2, output_size, scale_factors, "linear", align_corners)


@register_decomposition(aten.upsample_trilinear3d.default)
def trilinear3d(
    self: Tensor,
    output_size: List[int],
    align_corners: bool,
    scales_d: Optional[float],
    scales_h: Optional[float],
    scales_w: Optional[float],
) -> Tensor:
    return resize(self, output_size, [scales_d, scales_h, scales_w], "linear", align_corners)


@register_decomposition(aten.upsample_trilinear3d.vec)
def trilinear3d_either(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scale_factors: Optional[List[float]],
) -> Tensor:
    return resize_either(input, 3, output_size, scale_factors, "linear", align_corners)


@register_decomposition(aten.upsample_bicubic2d.default)
def bicubic2d(
    self: Tensor,
    output_size: List[int],
    align_corners: bool,
    scales_h: Optional[float],
    scales_w: Optional[float],
) -> Tensor:
    return resize(self, output_size, [scales_h, scales_w], "cubic", align_corners)


@register_decomposition(aten.upsample_bicubic2d.vec)
def bicubic2d_either(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scale_factors: Optional[List[float]],
) -> Tensor:
    return resize_either(input, 2, output_size, scale_factors, "cubic", align_corners)


@register_decomposition(aten._upsample_bilinear2d_aa.default)
def bilinear2d_aa(
    self: Tensor,
    output_size: List[int],
    align_corners: bool,
    scales_h: Optional[float],
    scales_w: Optional[float],
) -> Tensor:
    return resize(self, output_size, [scales_h, scales_w], "linear", align_corners, antialias=True)


@register_decomposition(aten._upsample_bilinear2d_aa.vec)
def bilinear2d_aa_either(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scale_factors: Optional[List[float]],
) -> Tensor:
    return resize_either(
        input, 2, output_size, scale_factors, "linear", align_corners, antialias=True
    )


@register_decomposition(aten._upsample_bicubic2d_aa.default)
def bicubic2d_aa(
    self: Tensor,
    output_size: List[int],
    align_corners: bool,
    scales_h: Optional[float],
    scales_w: Optional[float],
) -> Tensor:
    return resize(self, output_size, [scales_h, scales_w], "cubic", align_corners, antialias=True)


@register_decomposition(aten._upsample_bicubic2d_aa.vec)
def bicubic2d_aa_either(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scale_factors: Optional[List[float]],
) -> Tensor:
    return resize_either(
        input, 2, output_size, scale_factors, "cubic", align_corners, antialias=True
    )


@register_decomposition(aten._upsample_lanczos2d_aa.default)
def lanczos2d_aa(
    self: Tensor,
    output_size: List[int],
    align_corners: bool,
    scales_h: Optional[float],
    scales_w: Optional[float],
) -> Tensor:
    return resize(self, output_size, [scales_h, scales_w], "lanczos", align_corners, antialias=True)


@register_decomposition(aten._upsample_lanczos2d_aa.vec)
def lanczos2d_aa_either(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scale_factors: Optional[List[float]],
) -> Tensor:
    return resize_either(
        input, 2, output_size, scale_factors, "lanczos", align_corners, antialias=True
    )
