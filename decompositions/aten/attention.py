"""Attention, and the fused operators that torch.nn's transformer modules call."""

import math
from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import product, require_rank
from taper.matrices import matrix_product, require_matrices, require_same_dtype, wide_product
from taper.promotion import cast, dtype_name, require_floating, widen
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims

# Where scores are stored, as on a GPU, the queries go in parts that have about this many.
MOST_SCORES = 1 << 24


def score_factor(query: Tensor, scale: Optional[float]) -> float:
    return 1.0 / math.sqrt(max(query.size(-1), 1)) if scale is None else scale


def attention_scores(query: Tensor, key: Tensor, scale: Optional[float]) -> Tensor:
    return wide_product(query, key.mT) * score_factor(query, scale)


def additive(mask: Tensor, query: Tensor) -> Tensor:
    """A bool mask is true where attention is allowed. A floating one is added."""
    if mask.dtype == torch.bool:
        return torch.where(mask, 0.0, -math.inf)
    if mask.dtype != torch.float32 and mask.dtype != query.dtype:
        raise RuntimeError(
            f"expected attn_mask to be bool, float32 or {dtype_name(query.dtype)}, "
            f"but got {dtype_name(mask.dtype)}"
        )
    return mask


def attention_weights(scores: Tensor) -> Tensor:
    """Softmax, except that a row which is masked out entirely gives zeros."""
    last = [scores.dim() - 1]
    largest = prims.reduce(scores, last, "max")
    weights = torch.exp(scores - torch.where(largest == -math.inf, 0.0, largest))
    total = prims.reduce(weights, last, "sum")
    return weights * torch.where(total == 0, 0.0, total.reciprocal())


def shared_heads(x: Tensor, heads: int) -> Tensor:
    """Keys or values, repeated for each query head in their group."""
    if x.size(-3) == heads:
        return x
    if x.size(-3) == 0 or heads % x.size(-3) != 0:
        raise RuntimeError(f"cannot share {x.size(-3)} key or value heads among {heads} queries")
    return x.repeat_interleave(heads // x.size(-3), -3)


def unexpanded(x: Tensor) -> Tensor:
    sizes = [1 if step == 0 else size for size, step in zip(x.shape, x.stride())]
    return prims.view(x, sizes, x.stride(), 0)


def as_heads(x: Tensor) -> Tensor:
    """With four dimensions: a batch of heads."""
    return x.flatten(0, -4) if x.dim() > 4 else x.view([1] * (4 - x.dim()) + x.shape)


def attend_in_blocks(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Optional[Tensor],
    is_causal: bool,
    scale: Optional[float],
) -> Tensor:
    """It stores no scores. The keys and values have the batch of the queries, or fewer heads."""
    q = as_heads(widen(query))
    if mask is not None:
        sizes = query.shape[:-1] + [key.size(-2)]
        rows = cast(additive(unexpanded(mask.expand(sizes)), query), q.dtype)
        rows = rows.expand(rows.shape[:-1] + sizes[-1:])
        mask = as_heads((rows if rows.stride(-1) == 1 else prims.contiguous(rows)).expand(sizes))
    # Heads that were split from one axis can be merged again with a view.
    interleaves = query.dim() == 4 and value.size(-1) == query.size(-1)
    interleaves = interleaves and query.stride(1) < query.stride(2)
    k, v = as_heads(widen(key)), as_heads(widen(value))
    factor = prims.number(score_factor(query, scale))
    result = prims.attention(q, k, v, factor, mask, is_causal, interleaves)
    return cast(result, query.dtype).view(query.shape[:-1] + [value.size(-1)])


def suits_blocks(query: Tensor, key: Tensor, value: Tensor, enable_gqa: bool) -> bool:
    if query.is_cuda or key.dim() != query.dim() or key.shape[:-1] != value.shape[:-1]:
        return False
    if 0 in query.shape + key.shape + value.shape or query.size(-1) != key.size(-1):
        return False
    if query.dim() > 2 and (enable_gqa or key.size(-3) == 1):
        return query.shape[:-3] == key.shape[:-3] and query.size(-3) % key.size(-3) == 0
    return query.shape[:-2] == key.shape[:-2]


def attend_at_once(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Optional[Tensor],
    dropout_p: float,
    is_causal: bool,
    first_row: int,
    scale: Optional[float],
) -> Tensor:
    scores = attention_scores(query, key, scale)
    if is_causal:
        rows = prims.iota(query.size(-2)).unsqueeze(1) + first_row
        scores = torch.where(prims.iota(key.size(-2)) <= rows, scores, -math.inf)
    if mask is not None:
        scores = scores + additive(mask, query).expand(scores.shape)

    weights = attention_weights(scores)
    if dropout_p != 0:
        weights = torch.dropout(weights, dropout_p, True)
    # On a GPU the weights are rounded for the tensor cores, as PyTorch's are.
    value = value if value.is_cuda else widen(value)
    return cast(matrix_product(cast(weights, value.dtype), value), query.dtype)


@register_decomposition(aten.scaled_dot_product_attention.default)
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Optional[Tensor],
    dropout_p: float,
    is_causal: bool,
    scale: Optional[float],
    enable_gqa: bool,
) -> Tensor:
    for x in [query, key, value]:
        require_same_dtype(require_matrices(require_floating(x)), query)
    if is_causal and attn_mask is not None:
        raise RuntimeError("attn_mask must be None when is_causal is True")
    if dropout_p == 0 and suits_blocks(query, key, value, enable_gqa):
        return attend_in_blocks(query, key, value, attn_mask, is_causal, scale)
    if enable_gqa:
        key, value = shared_heads(key, query.size(-3)), shared_heads(value, query.size(-3))

    length = query.size(-2)
    rows = MOST_SCORES // max(product(query.shape[:-2]) * key.size(-2), 1) + 1
    if length <= rows:
        result = attend_at_once(query, key, value, attn_mask, dropout_p, is_causal, 0, scale)
    else:
        parts: List[Tensor] = []
        for first in range(0, length, rows):
            mask, seen = attn_mask, first + rows if is_causal else key.size(-2)
            if mask is not None and mask.dim() > 1 and mask.size(-2) > 1:
                mask = mask.expand(mask.shape[:-2] + [length, -1])[..., first : first + rows, :]
            q, k, v = query[..., first : first + rows, :], key[..., :seen, :], value[..., :seen, :]
            parts.append(attend_at_once(q, k, v, mask, dropout_p, is_causal, first, scale))
        result = torch.cat(parts, -2)

    # Heads that were split from one axis can be merged again with a view.
    if query.dim() == 4 and result.shape == query.shape and query.stride(1) < query.stride(2):
        return result.transpose(1, 2).contiguous().transpose(1, 2)
    return result


def split_heads(x: Tensor, heads: int) -> Tensor:
    return x.unflatten(-1, [heads, x.size(-1) // heads]).transpose(1, 2)


@register_decomposition(aten._native_multi_head_attention.default)
def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim: int,
    num_head: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    proj_weight: Tensor,
    proj_bias: Tensor,
    mask: Optional[Tensor],
    need_weights: bool,
    average_attn_weights: bool,
    mask_type: Optional[int],
) -> Tuple[Tensor, Tensor]:
    """The mask is nonzero where attention is not allowed. One of type 1 is (batch, keys)."""
    if require_rank(query, 3, "query").size(2) != embed_dim:
        raise RuntimeError(f"a query of shape {query.shape} does not fit embed_dim={embed_dim}")
    if num_head < 1 or embed_dim % num_head != 0:
        raise RuntimeError(f"cannot split embed_dim={embed_dim} among {num_head} heads")

    q, k, v = [
        split_heads(aten.linear(x, weight, bias), num_head)
        for x, weight, bias in zip([query, key, value], qkv_weight.chunk(3), qkv_bias.chunk(3))
    ]
    if mask is None and not need_weights and suits_blocks(q, k, v, False):
        merged = attend_in_blocks(q, k, v, None, False, None).transpose(1, 2).flatten(2)
        return aten.linear(merged, proj_weight, proj_bias), query.new_zeros([0])

    scores = attention_scores(q, k, None)
    if mask is not None:
        is_padding = mask.dim() == 2 and mask_type is not None and mask_type == 1
        blocked = mask[:, None, None, :] if is_padding else mask
        scores = torch.where(blocked.expand(scores.shape) != 0, -math.inf, scores)

    weights = cast(scores.softmax(-1), v.dtype)
    merged = matrix_product(weights, v).transpose(1, 2).flatten(2)
    result = aten.linear(merged, proj_weight, proj_bias)
    if not need_weights:
        return result, query.new_zeros([0])
    return result, weights.mean(1) if average_attn_weights else weights


@register_decomposition(aten._transformer_encoder_layer_fwd.default)
def transformer_encoder_layer(
    src: Tensor,
    embed_dim: int,
    num_heads: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    proj_weight: Tensor,
    proj_bias: Tensor,
    use_gelu: bool,
    norm_first: bool,
    eps: float,
    norm_weight_1: Tensor,
    norm_bias_1: Tensor,
    norm_weight_2: Tensor,
    norm_bias_2: Tensor,
    ffn_weight_1: Tensor,
    ffn_bias_1: Tensor,
    ffn_weight_2: Tensor,
    ffn_bias_2: Tensor,
    mask: Optional[Tensor],
    mask_type: Optional[int],
) -> Tensor:
    """Each of the two residual blocks normalises either its input or its result."""
    width = [embed_dim]
    x = torch.layer_norm(src, width, norm_weight_1, norm_bias_1, eps) if norm_first else src
    attended, _ = aten._native_multi_head_attention(
        x, x, x, embed_dim, num_heads, qkv_weight, qkv_bias, proj_weight, proj_bias,
        mask, False, False, mask_type,
    )  # fmt: skip
    middle = src + attended

    if norm_first:
        x = torch.layer_norm(middle, width, norm_weight_2, norm_bias_2, eps)
    else:
        middle = torch.layer_norm(middle, width, norm_weight_1, norm_bias_1, eps)
        x = middle
    hidden = aten.linear(x, ffn_weight_1, ffn_bias_1)
    hidden = aten.gelu(hidden) if use_gelu else hidden.relu()
    result = middle + aten.linear(hidden, ffn_weight_2, ffn_bias_2)
    if norm_first:
        return result
    return torch.layer_norm(result, width, norm_weight_2, norm_bias_2, eps)


@register_decomposition(aten._nested_tensor_from_mask_left_aligned.default)
def can_nest(t: Tensor, mask: Tensor) -> bool:
    if t.dim() != 3 or mask.dtype != torch.bool or mask.size() != t.size()[:2]:
        raise RuntimeError(f"a mask of shape {mask.shape} does not fit a batch of shape {t.shape}")
    return not bool((mask[:, 1:] & ~mask[:, :-1]).any())
