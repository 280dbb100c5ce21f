"""Derivatives of products, convolutions, attention and the Fourier transform."""

import math
from typing import List, Optional, Tuple

import torch
from taper import register_derivative
from taper.convolution import geometry_of, gradient_of_input, gradient_of_weight
from taper.promotion import cast, widen
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_derivative(prims.matmul.default)
def matmul(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor, Tensor]:
    return grad @ cast(other, grad.dtype).mH, self.mH @ grad, grad


@register_derivative(prims.wide_matmul.default)
def wide_matmul(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor]:
    return grad @ widen(other).mT, widen(self).mT @ grad


@register_derivative(prims.convolution.default)
def convolution(
    grad: Tensor,
    input: Tensor,
    weight: Tensor,
    stride: List[int],
    padding_before: List[int],
    padding_after: List[int],
    dilation: List[int],
    transposed: bool,
    groups: int,
    needs: List[bool],
) -> Tuple[Optional[Tensor], Optional[Tensor], Tensor]:
    forward = geometry_of(stride, padding_before, padding_after, dilation, transposed, groups)
    return (
        gradient_of_input(grad, input, weight, forward) if needs[0] else None,
        gradient_of_weight(grad, input, weight, forward) if needs[1] else None,
        grad.movedim(1, -1),
    )


@register_derivative(prims.attention.default)
def attention(
    grad: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    scale: Tensor,
    mask: Optional[Tensor],
    is_causal: bool,
    result: Tensor,
) -> Tuple[Tensor, Tensor, Tensor, None, Tensor]:
    """It computes the weights again. Queries that share a head of keys form a group."""
    heads = [key.size(1), query.size(1) // key.size(1)]
    q, g = query.unflatten(1, heads), grad.unflatten(1, heads)
    k, v = key.unsqueeze(2), value.unsqueeze(2)
    scores = (q @ k.mT) * scale
    if mask is not None:
        scores = scores + mask.unflatten(1, heads)
    if is_causal:
        is_past = prims.iota(key.size(-2)) <= prims.iota(query.size(-2)).unsqueeze(1)
        scores = torch.where(is_past, scores, -math.inf)
    weights = aten._safe_softmax(scores, -1)
    by_scores = weights * (g @ v.mT - (g * result.unflatten(1, heads)).sum(-1, keepdim=True))
    by_query = ((by_scores @ k) * scale).flatten(1, 2)
    by_key = ((by_scores.mT @ q) * scale).sum(2)
    return by_query, by_key, (weights.mT @ g).sum(2), None, by_scores.flatten(1, 2)


@register_derivative(prims.fft.default)
def fft(grad: Tensor, self: Tensor, inverse: bool) -> Tensor:
    return prims.fft(torch.constant_pad_nd(grad, [0, self.size(-1) - grad.size(-1)]), not inverse)
