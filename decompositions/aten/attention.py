"""Attention, and the fused operators that torch.nn's transformer modules call."""

import math
from typing import Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import require_rank
from taper.matrices import matrix_product, require_matrices, require_same_dtype, wide_product
from taper.promotion import cast, dtype_name, require_floating, widen
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def attention_scores(query: Tensor, key: Tensor, scale: Optional[float]) -> Tensor:
    factor = 1.0 / math.sqrt(max(query.size(-1), 1)) if scale is None else scale
    return wide_product(query, key.mT) * factor


def masked(scores: Tensor, mask: Tensor, query: Tensor) -> Tensor:
    """A bool mask is true where attention is allowed. A floating one is added."""
    if mask.dtype == torch.bool:
        return scores + torch.where(mask.expand(scores.shape), 0.0, -math.inf)
    if mask.dtype != torch.float32 and mask.dtype != query.dtype:
        raise RuntimeError(
            f"expected attn_mask to be bool, float32 or {dtype_name(query.dtype)}, "
            f"but got {dtype_name(mask.dtype)}"
        )
    return scores + mask.expand(scores.shape)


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
    if enable_gqa:
        key, value = shared_heads(key, query.size(-3)), shared_heads(value, query.size(-3))

    scores = attention_scores(query, key, scale)
    if is_causal:
        if attn_mask is not None:
            raise RuntimeError("attn_mask must be None when is_causal is True")
        is_past = prims.iota(key.size(-2)) <= prims.iota(query.size(-2)).unsqueeze(1)
        scores = torch.where(is_past, scores, -math.inf)
    if attn_mask is not None:
        scores = masked(scores, attn_mask, query)

    weights = attention_weights(scores)
    if dropout_p != 0:
        weights = torch.dropout(weights, dropout_p, True)
    # On a GPU the weights are rounded for the tensor cores, as PyTorch's are.
    value = value if value.is_cuda else widen(value)
    result = cast(matrix_product(cast(weights, value.dtype), value), query.dtype)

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
