"""The pair of operators that PyTorch's training graphs have for attention on the CPU."""

import math
from typing import Optional, Tuple

import torch
from taper import register_decomposition
from taper.promotion import cast, widen
from torch import Tensor

aten = torch.ops.aten


def factor_for(query: Tensor, scale: Optional[float]) -> float:
    return 1.0 / math.sqrt(max(query.size(-1), 1)) if scale is None else scale


def for_each_head(x: Tensor, query: Tensor) -> Tensor:
    return widen(x).repeat_interleave(query.size(1) // x.size(1), 1)


def masked_scores(
    query: Tensor, key: Tensor, is_causal: bool, mask: Optional[Tensor], factor: float
) -> Tensor:
    scores = widen(query) @ for_each_head(key, query).mT * factor
    if is_causal:
        scores = scores.masked_fill(torch.ones_like(scores, dtype=torch.bool).triu(1), -math.inf)
    return scores if mask is None else scores + mask


@register_decomposition(aten._scaled_dot_product_flash_attention_for_cpu.default)
def flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float,
    is_causal: bool,
    attn_mask: Optional[Tensor],
    scale: Optional[float],
) -> Tuple[Tensor, Tensor]:
    if dropout_p != 0 or query.dim() != 4:
        raise RuntimeError("this kernel takes four dimensions, and no dropout")
    scores = masked_scores(query, key, is_causal, attn_mask, factor_for(query, scale))
    total = scores.logsumexp(-1)
    total = torch.where(total == -math.inf, 0.0, total)
    result = torch.exp(scores - total[..., None]) @ for_each_head(value, query)
    return torch.empty_like(query).copy_(result), total


@register_decomposition(aten._scaled_dot_product_flash_attention_for_cpu_backward.default)
def flash_attention_backward(
    grad_out: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    out: Tensor,
    logsumexp: Tensor,
    dropout_p: float,
    is_causal: bool,
    attn_mask: Optional[Tensor],
    scale: Optional[float],
) -> Tuple[Tensor, Tensor, Tensor]:
    factor, grad = factor_for(query, scale), widen(grad_out)
    scores = masked_scores(query, key, is_causal, attn_mask, factor)
    weights = torch.exp(scores - logsumexp[..., None])
    by_weights = grad @ for_each_head(value, query).mT
    by_scores = weights * (by_weights - (grad * widen(out)).sum(-1, keepdim=True)) * factor
    groups = [key.size(1), -1]
    gradients = [
        by_scores @ for_each_head(key, query),
        (by_scores.mT @ widen(query)).unflatten(1, groups).sum(2),
        (weights.mT @ grad).unflatten(1, groups).sum(2),
    ]
    # In memory, the heads of one position lie together.
    q, k, v = [cast(x, query.dtype).transpose(1, 2).contiguous().transpose(1, 2) for x in gradients]
    return q, k, v
