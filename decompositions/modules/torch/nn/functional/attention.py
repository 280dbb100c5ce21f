"""Multi-head attention, on sequences whose first dimension is their length."""

import math
from typing import List, Optional, Tuple

import torch
from torch import Tensor

aten = torch.ops.aten


def _as_bias(mask: Tensor, dtype: torch.dtype) -> Tensor:
    """A boolean mask is true where attention is not allowed."""
    if mask.is_floating_point():
        return mask
    if mask.dtype != torch.bool:
        raise AssertionError("a mask must be boolean or floating")
    return torch.zeros_like(mask, dtype=dtype).masked_fill(mask, -math.inf)


def _joined_masks(
    by_position: Optional[Tensor], by_key: Optional[Tensor], size: List[int], dtype: torch.dtype
) -> Optional[Tensor]:
    """One bias that broadcasts to `size`: batch, heads, queries, keys."""
    batch, heads, queries, keys = size
    total: Optional[Tensor] = None
    if by_position is not None:
        if by_position.size() not in [[queries, keys], [batch * heads, queries, keys]]:
            raise RuntimeError(
                f"an attn_mask of shape {by_position.shape} does not fit scores of shape {size}"
            )
        total = _as_bias(
            by_position.reshape(size) if by_position.dim() == 3 else by_position, dtype
        )
    if by_key is None:
        return total
    if by_key.numel() != batch * keys or by_key.size(-1) != keys:
        raise AssertionError(
            f"a key_padding_mask of shape {by_key.shape} does not fit {batch} rows of {keys} keys"
        )
    padding = _as_bias(by_key, dtype).reshape(batch, 1, 1, keys)
    return padding if total is None else total + padding


def _heads(
    x: Tensor, extra: Optional[Tensor], fixed: Optional[Tensor], heads: int, adds_zero: bool
) -> Tensor:
    """As batch, heads, length, features. `extra` is one more step, and `fixed` replaces all."""
    if extra is not None and fixed is not None:
        raise AssertionError("a bias cannot be added to static keys or values")
    steps = x if extra is None else torch.cat([x, extra.expand(1, x.size(1), x.size(2))])
    split = steps.unflatten(2, [heads, x.size(2) // heads]).permute(1, 2, 0, 3)
    split = split if fixed is None else fixed.unflatten(0, [x.size(1), heads])
    return torch.constant_pad_nd(split, [0, 0, 0, 1]) if adds_zero else split


def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Optional[Tensor],
    in_proj_bias: Optional[Tensor],
    bias_k: Optional[Tensor],
    bias_v: Optional[Tensor],
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Optional[Tensor],
    training: bool = True,
    key_padding_mask: Optional[Tensor] = None,
    need_weights: bool = True,
    attn_mask: Optional[Tensor] = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Optional[Tensor] = None,
    k_proj_weight: Optional[Tensor] = None,
    v_proj_weight: Optional[Tensor] = None,
    static_k: Optional[Tensor] = None,
    static_v: Optional[Tensor] = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> Tuple[Tensor, Optional[Tensor]]:
    if (
        query.dim() not in [2, 3]
        or key.dim() != query.dim()
        or key.size()[:-1] != value.size()[:-1]
    ):
        raise AssertionError(
            f"cannot attend with shapes {query.shape}, {key.shape} and {value.shape}"
        )
    if query.size(-1) != embed_dim_to_check or embed_dim_to_check % num_heads != 0:
        raise AssertionError(
            f"expected {embed_dim_to_check} features in {num_heads} heads, "
            f"but got shape {query.shape}"
        )
    if is_causal and attn_mask is None:
        raise RuntimeError("is_causal only describes attn_mask, which must be given")
    assert (bias_k is None) == (bias_v is None), "bias_k and bias_v go together"

    if use_separate_proj_weight:
        assert q_proj_weight is not None and k_proj_weight is not None and v_proj_weight is not None
        projections = [q_proj_weight, k_proj_weight, v_proj_weight]
    else:
        assert in_proj_weight is not None, "in_proj_weight is needed"
        projections = in_proj_weight.chunk(3)
    projected = [
        aten.linear(
            x if x.dim() == 3 else x.unsqueeze(1),
            projections[index],
            None if in_proj_bias is None else in_proj_bias.chunk(3)[index],
        )
        for index, x in enumerate([query, key, value])
    ]
    q = _heads(projected[0], None, None, num_heads, False)
    k = _heads(projected[1], bias_k, static_k, num_heads, add_zero_attn)
    v = _heads(projected[2], bias_v, static_v, num_heads, add_zero_attn)

    added = int(bias_k is not None) + int(add_zero_attn)
    skips_mask = is_causal and key_padding_mask is None and not need_weights
    mask = _joined_masks(
        None if skips_mask else attn_mask,
        key_padding_mask,
        q.size()[:3] + [k.size(2) - added],
        q.dtype,
    )
    mask = mask if mask is None or added == 0 else torch.constant_pad_nd(mask, [0, added])
    dropped = dropout_p if training else 0.0
    weights: Optional[Tensor] = None
    if need_weights:
        scores = (q * math.sqrt(1 / q.size(3))) @ k.mT
        shares = torch.dropout(
            (scores if mask is None else scores + mask).softmax(-1), dropped, True
        )
        attended = shares @ v
        shares = shares.mean(1) if average_attn_weights else shares
        weights = shares if query.dim() == 3 else shares.squeeze(0)
    else:
        attended = aten.scaled_dot_product_attention(q, k, v, mask, dropped, skips_mask)
    result = aten.linear(attended.permute(2, 0, 1, 3).flatten(2), out_proj_weight, out_proj_bias)
    return result if query.dim() == 3 else result.squeeze(1), weights
