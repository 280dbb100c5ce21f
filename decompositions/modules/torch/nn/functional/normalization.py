"""The normalisations and distances of `torch.nn.functional`."""

from typing import List, Optional

import torch
from taper.dims import product
from torch import Tensor

aten = torch.ops.aten


def _require_several(count: int, input: Tensor) -> None:
    if count == 1:
        raise ValueError(f"expected more than 1 value per channel, but got shape {input.shape}")


def batch_norm(
    input: Tensor,
    running_mean: Optional[Tensor],
    running_var: Optional[Tensor],
    weight: Optional[Tensor] = None,
    bias: Optional[Tensor] = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    if training:
        _require_several(input.size(0) * product(input.shape[2:]), input)
    if eps < 0 or (training and eps == 0):
        raise ValueError(f"eps must be positive, or 0 in evaluation mode, but got {eps}")
    return aten.batch_norm(
        input, weight, bias, running_mean, running_var, training, momentum, eps, False
    )


def instance_norm(
    input: Tensor,
    running_mean: Optional[Tensor] = None,
    running_var: Optional[Tensor] = None,
    weight: Optional[Tensor] = None,
    bias: Optional[Tensor] = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    if use_input_stats:
        _require_several(product(input.shape[2:]), input)
    return aten.instance_norm(
        input, weight, bias, running_mean, running_var, use_input_stats, momentum, eps, False
    )


def layer_norm(
    input: Tensor,
    normalized_shape: List[int],
    weight: Optional[Tensor] = None,
    bias: Optional[Tensor] = None,
    eps: float = 1e-5,
) -> Tensor:
    return aten.layer_norm(input, normalized_shape, weight, bias, eps)


def rms_norm(
    input: Tensor,
    normalized_shape: List[int],
    weight: Optional[Tensor] = None,
    eps: Optional[float] = None,
) -> Tensor:
    return aten.rms_norm(input, normalized_shape, weight, eps)


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Optional[Tensor] = None,
    bias: Optional[Tensor] = None,
    eps: float = 1e-5,
) -> Tensor:
    if input.dim() >= 2 and num_groups > 0:
        _require_several(input.numel() // num_groups, input)
    return aten.group_norm(input, num_groups, weight, bias, eps)


def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    if input.dim() < 3:
        raise ValueError(f"expected at least 3 dimensions, but got shape {input.shape}")
    if input.numel() == 0:
        return input
    padding = [0, 0] * (input.dim() - 2) + [size // 2, (size - 1) // 2]
    squares = aten.constant_pad_nd(input * input, padding).unfold(1, size, 1)
    nearby = squares.sum(-1) // size if input.dtype == torch.int64 else squares.mean(-1)
    return input / (nearby * alpha + k).pow(beta)


def normalize(
    input: Tensor, p: float = 2.0, dim: int = 1, eps: float = 1e-12, out: Optional[Tensor] = None
) -> Tensor:
    norms = torch.linalg.vector_norm(input, p, [dim], keepdim=True).clamp_min(eps)
    return input / norms if out is None else torch.div(input, norms, out=out)


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    return aten.cosine_similarity(x1, x2, dim, eps)


def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    return aten.pairwise_distance(x1, x2, p, eps, keepdim)


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    return aten.pdist(input, p)
