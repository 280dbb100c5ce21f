"""The gradients that Core ATen has operators for. One that `output_mask` leaves out is empty."""

from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import other_dims, per_dim, require_images
from taper.factories import filled
from taper.indexing import as_index
from taper.layout import in_format_of
from taper.pooling import flat_positions, pooling, sliding, sliding_windows, window_sizes
from taper.promotion import cast, widen
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def chosen(mask: List[bool], a: Tensor, b: Tensor, c: Tensor) -> Tuple[Tensor, Tensor, Tensor]:
    first, second, third = [
        x.contiguous() if wanted else x.new_empty([0]) for wanted, x in zip(mask, [a, b, c])
    ]
    return first, second, third


def require_gradient_shape(grad: Tensor, size: List[int]) -> Tensor:
    if grad.size() != size:
        raise RuntimeError(f"expected a gradient of shape {size}, but got {grad.shape}")
    return widen(grad)


def added_to_pixels(values: Tensor, positions: Tensor, image: Tensor, spare: int) -> Tensor:
    """Zeros like `image`, plus rows of values at flat positions. The spare ones are dropped."""
    pixels = image.size(-2) * image.size(-1)
    totals = filled(image.size()[:-2] + [pixels + spare], 0, values.dtype)
    totals.scatter_add_(-1, positions.expand_as(values), values)
    return in_format_of(cast(totals[..., :pixels], image.dtype).reshape(image.size()), image)


@register_decomposition(aten.avg_pool2d_backward.default)
def avg_pool2d_backward(
    grad_output: Tensor,
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: Optional[int],
) -> Tensor:
    geometry = pooling(self, 2, kernel_size, stride, padding, [1], ceil_mode)
    grad = require_gradient_shape(grad_output, self.size()[:-2] + geometry.counts)
    if divisor_override is None:
        shares = grad / window_sizes(self, geometry, count_include_pad)
    elif divisor_override == 0:
        raise RuntimeError("divisor_override must not be zero")
    else:
        shares = grad / divisor_override
    size = self.size()[-2:]
    positions = sliding_windows(flat_positions(size), geometry, size[0] * size[1])
    spread = shares[..., None, None].expand(grad.size() + geometry.kernel)
    return added_to_pixels(spread.flatten(-4), positions.flatten(), self, 1)


@register_decomposition(aten.max_pool2d_with_indices_backward.default)
def max_pool2d_backward(
    grad_output: Tensor,
    self: Tensor,
    kernel_size: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
    indices: Tensor,
) -> Tensor:
    geometry = pooling(self, 2, kernel_size, stride, padding, dilation, ceil_mode)
    grad = require_gradient_shape(grad_output, self.size()[:-2] + geometry.counts)
    return added_to_pixels(grad.flatten(-2), indices.flatten(-2), self, 0)


def spread_over_windows(grad: Tensor, dim: int, length: int) -> Tensor:
    """Shares each element equally among those of its adaptive window along a negative `dim`."""
    count = grad.size(dim)
    scaled = prims.iota(count) * length
    start, end = scaled // max(count, 1), (scaled + (length + count - 1)) // max(count, 1)
    longest = min(length // max(count, 1) + 2, length)
    places = start[:, None] + prims.iota(longest)
    shares = torch.where(
        places < end[:, None], (grad.movedim(dim, -1) / (end - start))[..., None], 0
    )
    totals = filled(shares.size()[:-2] + [length], 0, grad.dtype)
    totals.index_add_(-1, places.clamp_max(length - 1).flatten(), shares.flatten(-2))
    return totals.movedim(-1, dim)


@register_decomposition(aten._adaptive_avg_pool2d_backward.default)
def adaptive_avg_pool2d_backward(grad_output: Tensor, self: Tensor) -> Tensor:
    planes = require_images(self, 2).size()[:-2]
    grad = require_gradient_shape(grad_output, planes + grad_output.size()[-2:])
    rows = spread_over_windows(grad, -2, self.size(-2))
    return in_format_of(cast(spread_over_windows(rows, -1, self.size(-1)), self.dtype), self)


@register_decomposition(aten.embedding_dense_backward.default)
def embedding_dense_backward(
    grad_output: Tensor,
    indices: Tensor,
    num_weights: int,
    padding_idx: int,
    scale_grad_by_freq: bool,
) -> Tensor:
    rows = as_index(indices).flatten()
    grad = widen(grad_output).reshape(rows.numel(), grad_output.size(-1))
    if scale_grad_by_freq:
        uses = filled([num_weights], 0, torch.int64).index_add_(0, rows, torch.ones_like(rows))
        grad = grad / uses[rows][:, None]
    totals = filled([num_weights, grad.size(1)], 0, grad.dtype)
    totals.index_add_(0, rows, grad.masked_fill((rows == padding_idx)[:, None], 0))
    return cast(totals, grad_output.dtype)


def kernel_gradient(
    wide: Tensor, narrow: Tensor, kernel: List[int], steps: List[List[int]], groups: int
) -> Tensor:
    """For a convolution from `wide` to `narrow`. `steps` is its stride, padding and dilation."""
    rank = len(kernel)
    geometry = sliding(wide.size()[2:], kernel, steps[0], steps[1], steps[2], False)
    windows = sliding_windows(wide, geometry, 0)
    for dim in range(2, 2 + rank):
        windows = windows.narrow(dim, 0, narrow.size(dim))
    patches = windows.unflatten(1, [groups, -1]).flatten(3, 2 + rank).flatten(4)
    grads = narrow.unflatten(1, [groups, -1]).flatten(3)
    sums = torch.einsum("ngop,ngipk->goik", [grads, patches])
    return sums.reshape([narrow.size(1), wide.size(1) // groups] + kernel)


@register_decomposition(aten.convolution_backward.default)
def convolution_backward(
    grad_output: Tensor,
    input: Tensor,
    weight: Tensor,
    bias_sizes: Optional[List[int]],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    transposed: bool,
    output_padding: List[int],
    groups: int,
    output_mask: List[bool],
) -> Tuple[Tensor, Tensor, Tensor]:
    kernel = weight.size()[2:]
    rank = len(kernel)
    steps = per_dim(stride, rank, 1, "stride")
    pads = per_dim(padding, rank, 0, "padding")
    gaps = per_dim(dilation, rank, 1, "dilation")

    # The rows at the end that no window reached.
    unread = [
        0 if transposed else (size + 2 * pad - gap * (width - 1) - 1) % step
        for size, pad, gap, width, step in zip(input.size()[2:], pads, gaps, kernel, steps)
    ]
    to_input = aten.convolution(
        grad_output, weight, None, steps, pads, gaps, not transposed, unread, groups
    )
    for dim in range(2, 2 + rank):
        to_input = to_input.narrow(dim, 0, input.size(dim))
    wide, narrow = (grad_output, input) if transposed else (input, grad_output)
    to_weight = kernel_gradient(wide, narrow, kernel, [steps, pads, gaps], groups)
    return chosen(output_mask, to_input, to_weight, grad_output.sum(other_dims([1], rank + 2)))


def through_normalization(grad: Tensor, normal: Tensor, scale: Tensor, dims: List[int]) -> Tensor:
    """The gradient of `x`, where `normal` is `(x - mean) * scale` over `dims`."""
    along_normal = (grad * normal).mean(dims, keepdim=True)
    return scale * (grad - grad.mean(dims, keepdim=True) - normal * along_normal)


@register_decomposition(aten.native_layer_norm_backward.default)
def layer_norm_backward(
    grad_out: Tensor,
    input: Tensor,
    normalized_shape: List[int],
    mean: Tensor,
    rstd: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    output_mask: List[bool],
) -> Tuple[Tensor, Tensor, Tensor]:
    rows = [mean.numel()] + normalized_shape
    each = [mean.numel()] + [1] * len(normalized_shape)
    grad = require_gradient_shape(grad_out, input.size()).reshape(rows)
    scale = widen(rstd).reshape(each)
    normal = (widen(input).reshape(rows) - mean.reshape(each)) * scale
    weighted = grad if weight is None else grad * weight
    to_input = through_normalization(weighted, normal, scale, other_dims([0], len(rows)))
    dtype = input.dtype if weight is None else weight.dtype
    return chosen(
        output_mask,
        cast(to_input, input.dtype).reshape(input.size()),
        cast((grad * normal).sum(0), dtype),
        cast(grad.sum(0), dtype),
    )


@register_decomposition(aten.native_group_norm_backward.default)
def group_norm_backward(
    grad_out: Tensor,
    input: Tensor,
    mean: Tensor,
    rstd: Tensor,
    weight: Optional[Tensor],
    N: int,
    C: int,
    HxW: int,
    group: int,
    output_mask: List[bool],
) -> Tuple[Tensor, Tensor, Tensor]:
    if group <= 0 or C % group != 0:
        raise RuntimeError(f"cannot divide {C} channels into {group} groups")
    size = [N, group, C // group, HxW]
    grad = require_gradient_shape(grad_out, input.size()).reshape(size)
    scale = widen(rstd).reshape(N, group, 1, 1)
    normal = (widen(input).reshape(size) - mean.reshape(N, group, 1, 1)) * scale
    weighted = grad if weight is None else grad * weight.reshape(group, C // group, 1)
    to_input = through_normalization(weighted, normal, scale, [2, 3])
    dtype = input.dtype if weight is None else weight.dtype
    return chosen(
        output_mask,
        cast(to_input, input.dtype).reshape(input.size()),
        cast((grad * normal).sum([0, 3]), dtype).flatten(),
        cast(grad.sum([0, 3]), dtype).flatten(),
    )
