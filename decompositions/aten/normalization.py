"""Layer, RMS, group, batch and instance normalisation.

They differ in which dimensions share a mean and a variance. The `native` forms also return those
statistics, and cost nothing more when they go unused.
"""

from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import other_dims, product
from taper.promotion import (
    cast,
    machine_epsilon,
    require_dtype,
    require_floating,
    require_floating_or_complex,
    to_double,
    wide_dtype,
    widen,
)
from taper.reduction import reduced_count
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def moments(x: Tensor, dims: List[int]) -> Tuple[Tensor, Tensor]:
    """The mean and the biased variance, with `dims` kept."""
    # In float32 the mean of equal elements would not be exactly theirs.
    mean = cast(to_double(x).mean(dims, keepdim=True), x.dtype)
    return mean, (x - mean).square().mean(dims, keepdim=True)


def parameter(value: Tensor, input: Tensor, size: List[int]) -> Tensor:
    """A weight or a statistic, widened. It may be float32 when the input is half or bfloat16."""
    if value.dtype != wide_dtype(input.dtype):
        require_dtype(value, input.dtype, "every parameter")
    if value.numel() != product(size):
        raise RuntimeError(
            f"expected {product(size)} elements in each parameter for an input of shape "
            f"{input.shape}, but got shape {value.shape}"
        )
    return widen(value).reshape(size)


def affine(
    x: Tensor, weight: Optional[Tensor], bias: Optional[Tensor], input: Tensor, size: List[int]
) -> Tensor:
    """`x * weight + bias` in the input's dtype, with both parameters reshaped to `size`."""
    if weight is not None:
        x = x * parameter(weight, input, size)
    if bias is not None:
        x = x + parameter(bias, input, size)
    return cast(x, input.dtype)


def statistics_dtype(input: Tensor, weight: Optional[Tensor]) -> torch.dtype:
    return input.dtype if weight is None else weight.dtype


def channel_size(input: Tensor) -> List[int]:
    """The shape in which a per-channel parameter broadcasts."""
    if input.dim() < 2:
        raise RuntimeError(f"expected a batch and a channel dimension, but got shape {input.shape}")
    return [input.size(1)] + [1] * (input.dim() - 2)


def in_dense_format_of(result: Tensor, input: Tensor) -> Tensor:
    """Channels-last only if the input is so with no gaps, and otherwise row-major."""
    if input.dim() == 4 and not input.is_contiguous():
        if input.is_contiguous(memory_format=torch.channels_last):
            return result.contiguous(memory_format=torch.channels_last)
    if input.dim() == 5 and not input.is_contiguous():
        if input.is_contiguous(memory_format=torch.channels_last_3d):
            return result.contiguous(memory_format=torch.channels_last_3d)
    return result.contiguous()


def trailing_dims(input: Tensor, shape: List[int], parameters: List[Optional[Tensor]]) -> List[int]:
    """The dimensions that `shape` describes. Each parameter must have that shape too."""
    first = input.dim() - len(shape)
    if len(shape) == 0 or first < 0 or input.shape[first:] != shape:
        raise RuntimeError(f"cannot normalise the end of shape {input.shape} over shape {shape}")
    for value in parameters:
        if value is not None and value.shape != shape:
            raise RuntimeError(f"expected parameters of shape {shape}, but got {value.shape}")
    return list(range(first, input.dim()))


@register_decomposition(aten.native_layer_norm.default)
def native_layer_norm(
    input: Tensor,
    normalized_shape: List[int],
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    eps: float,
) -> Tuple[Tensor, Tensor, Tensor]:
    x = widen(require_floating(input))
    mean, variance = moments(x, trailing_dims(x, normalized_shape, [weight, bias]))
    scale = torch.rsqrt(variance + eps)
    result = affine((x - mean) * scale, weight, bias, input, normalized_shape)
    dtype = statistics_dtype(input, weight)
    return result.contiguous(), cast(mean, dtype), cast(scale, dtype)


@register_decomposition(aten.layer_norm.default)
def layer_norm(
    input: Tensor,
    normalized_shape: List[int],
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    eps: float,
    cudnn_enable: bool,
) -> Tensor:
    return native_layer_norm(input, normalized_shape, weight, bias, eps)[0]


@register_decomposition(aten.rms_norm.default)
def rms_norm(
    input: Tensor, normalized_shape: List[int], weight: Optional[Tensor], eps: Optional[float]
) -> Tensor:
    x = widen(require_floating_or_complex(input))
    dims = trailing_dims(x, normalized_shape, [weight])
    mean_square = x.square().mean(dims, keepdim=True)
    result = x * torch.rsqrt(mean_square + (machine_epsilon(x.dtype) if eps is None else eps))
    if weight is not None:
        result = result * weight
    return in_dense_format_of(cast(result, input.dtype), input)


@register_decomposition(aten.native_group_norm.default)
def native_group_norm(
    input: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    N: int,
    C: int,
    HxW: int,
    group: int,
    eps: float,
) -> Tuple[Tensor, Tensor, Tensor]:
    if group <= 0 or C <= 0 or C % group != 0:
        raise RuntimeError(f"cannot divide {C} channels into {group} groups")
    if HxW <= 0:
        raise RuntimeError(f"expected channels that are not empty, but got shape {input.shape}")
    x = widen(require_floating(input)).reshape([N, group, C // group, HxW])
    mean, variance = moments(x, [2, 3])
    scale = torch.rsqrt(variance + eps)
    result = affine((x - mean) * scale, weight, bias, input, [group, C // group, 1])
    dtype = statistics_dtype(input, weight)
    return (
        in_dense_format_of(result.reshape(input.shape), input),
        cast(mean, dtype).view([N, group]),
        cast(scale, dtype).view([N, group]),
    )


@register_decomposition(aten.group_norm.default)
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    channels = channel_size(input)[0]
    area = product(input.shape[2:])
    return native_group_norm(input, weight, bias, input.size(0), channels, area, num_groups, eps)[0]


def track(running: Optional[Tensor], observed: Tensor, momentum: float, input: Tensor) -> None:
    """Moves a running statistic towards the batch's, averaged over the first dimension."""
    if running is not None and input.numel() > 0:
        previous = parameter(running, input, channel_size(input))
        updated = (1 - momentum) * previous + momentum * observed.detach().mean(0)
        running.copy_(updated.view(running.shape))


def normalize_and_track(
    input: Tensor,
    dims: List[int],
    running_mean: Optional[Tensor],
    running_var: Optional[Tensor],
    momentum: float,
    eps: float,
) -> Tuple[Tensor, Tensor, Tensor]:
    """The input normalised by its own statistics, their mean, and their scale."""
    x = widen(require_floating(input))
    mean, variance = moments(x, dims)
    count = reduced_count(x, dims)
    track(running_mean, mean, momentum, input)
    track(running_var, variance * count / (count - 1), momentum, input)
    scale = torch.rsqrt(variance + eps)
    return (x - mean) * scale, mean, scale


def normalize_by_running_statistics(
    input: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    running_mean: Optional[Tensor],
    running_var: Optional[Tensor],
    eps: float,
) -> Tensor:
    """One scale and one shift for each channel, which fold when the parameters are constants."""
    if running_mean is None or running_var is None:
        raise RuntimeError("running_mean and running_var must be given in evaluation mode")
    size = channel_size(require_floating(input))
    scale = torch.rsqrt(parameter(running_var, input, size) + eps)
    if weight is not None:
        scale = scale * parameter(weight, input, size)
    shift = -parameter(running_mean, input, size) * scale
    if bias is not None:
        shift = shift + parameter(bias, input, size)
    return cast(widen(input) * scale + shift, input.dtype)


@register_decomposition(aten.native_batch_norm.default)
def native_batch_norm(
    input: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    running_mean: Optional[Tensor],
    running_var: Optional[Tensor],
    training: bool,
    momentum: float,
    eps: float,
) -> Tuple[Tensor, Tensor, Tensor]:
    dtype = statistics_dtype(input, weight)
    if not training:
        y = normalize_by_running_statistics(input, weight, bias, running_mean, running_var, eps)
        return in_dense_format_of(y, input), prims.empty([0], dtype), prims.empty([0], dtype)

    size = channel_size(input)
    dims = other_dims([1], input.dim())
    x, mean, scale = normalize_and_track(input, dims, running_mean, running_var, momentum, eps)
    result = in_dense_format_of(affine(x, weight, bias, input, size), input)
    return result, cast(mean, dtype).flatten(), cast(scale, dtype).flatten()


@register_decomposition(aten.batch_norm.default)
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
    if input.numel() == 0:
        return input.clone()
    result, _, _ = native_batch_norm(
        input, weight, bias, running_mean, running_var, training, momentum, eps
    )
    return result


@register_decomposition(aten._native_batch_norm_legit.default)
def batch_norm_with_statistics(
    input: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    running_mean: Tensor,
    running_var: Tensor,
    training: bool,
    momentum: float,
    eps: float,
) -> Tuple[Tensor, Tensor, Tensor]:
    return native_batch_norm(
        input, weight, bias, running_mean, running_var, training, momentum, eps
    )


@register_decomposition(aten._native_batch_norm_legit_functional.default)
def batch_norm_with_new_statistics(
    input: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    running_mean: Tensor,
    running_var: Tensor,
    training: bool,
    momentum: float,
    eps: float,
) -> Tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    new_mean, new_var = running_mean.clone(), running_var.clone()
    result, mean, scale = native_batch_norm(
        input, weight, bias, new_mean, new_var, training, momentum, eps
    )
    return result, mean, scale, new_mean, new_var


@register_decomposition(aten._native_batch_norm_legit.no_stats)
def batch_norm_without_statistics(
    input: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    training: bool,
    momentum: float,
    eps: float,
) -> Tuple[Tensor, Tensor, Tensor]:
    return native_batch_norm(input, weight, bias, None, None, training, momentum, eps)


@register_decomposition(aten._native_batch_norm_legit_no_training.default)
def batch_norm_without_training(
    input: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    running_mean: Tensor,
    running_var: Tensor,
    momentum: float,
    eps: float,
) -> Tuple[Tensor, Tensor, Tensor]:
    return native_batch_norm(input, weight, bias, running_mean, running_var, False, momentum, eps)


@register_decomposition(aten.instance_norm.default)
def instance_norm(
    input: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    running_mean: Optional[Tensor],
    running_var: Optional[Tensor],
    use_input_stats: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    if not use_input_stats:
        y = normalize_by_running_statistics(input, weight, bias, running_mean, running_var, eps)
        return y.contiguous()

    size = channel_size(input)
    planes = input.unsqueeze(2) if input.dim() == 2 else input
    dims = list(range(2, planes.dim()))
    x, _, _ = normalize_and_track(planes, dims, running_mean, running_var, momentum, eps)
    return affine(x.view(input.shape), weight, bias, input, size).contiguous()
