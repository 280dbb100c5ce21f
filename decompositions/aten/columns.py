"""An image's sliding windows laid out as columns, and such columns summed back into an image."""

from typing import List

import torch
from taper import register_decomposition
from taper.dims import per_dim, product, require_images
from taper.factories import filled
from taper.pooling import as_columns, flat_positions, sliding
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.im2col.default)
def im2col(
    self: Tensor, kernel_size: List[int], dilation: List[int], padding: List[int], stride: List[int]
) -> Tensor:
    size = require_images(self, 2).size()
    geometry = sliding(size[-2:], kernel_size, stride, padding, dilation, False)
    columns = prims.contiguous(as_columns(self, geometry, 0))
    return columns.view(size[:-3] + [size[-3] * product(geometry.kernel), product(geometry.counts)])


@register_decomposition(aten.col2im.default)
def col2im(
    self: Tensor,
    output_size: List[int],
    kernel_size: List[int],
    dilation: List[int],
    padding: List[int],
    stride: List[int],
) -> Tensor:
    size = per_dim(output_size, 2, 1, "output_size")
    geometry = sliding(size, kernel_size, stride, padding, dilation, False)
    area, count = product(geometry.kernel), product(geometry.counts)
    if require_images(self, 1).size(-2) % area != 0 or self.size(-1) != count:
        raise RuntimeError(
            f"expected {count} columns, each a multiple of {area} long, but got shape {self.size()}"
        )

    # What falls on the padding is added to a spare pixel at the end.
    planes, pixels = self.size()[:-2] + [self.size(-2) // area], product(size)
    targets = as_columns(flat_positions(size), geometry, pixels).reshape([-1])
    result = filled(planes + [pixels + 1], 0, self.dtype)
    result.index_add_(-1, targets, self.reshape(planes + [area * count]))
    return prims.contiguous(result[..., :pixels]).view(planes + size)
