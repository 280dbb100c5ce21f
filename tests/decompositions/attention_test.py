"""Attention and its masks."""

import math
from typing import List

import torch
import torch.nn.functional as F
from taper.testing import assert_close, raises
from torch import Tensor


def wave(sizes: List[int]) -> Tensor:
    return torch.arange(torch.empty(sizes).numel()).square().cos().view(sizes)


def test_attention_weighs_values_by_scaled_scores():
    q, k, v = wave([2, 3, 4]), wave([2, 5, 4]), wave([2, 5, 6])
    assert_close(F.scaled_dot_product_attention(q, k, v), (q @ k.mT / 2).softmax(-1) @ v)


def test_a_causal_query_sees_no_later_key():
    q, v = torch.zeros(3, 2), torch.tensor([[1.0], [3.0], [8.0]])
    got = F.scaled_dot_product_attention(q, q, v, is_causal=True)
    assert_close(got, torch.tensor([[1.0], [2.0], [4.0]]))


def test_a_query_that_sees_nothing_gives_zeros():
    q, v = torch.zeros(2, 2), torch.tensor([[1.0], [3.0]])
    mask = torch.tensor([[False, False], [False, True]])
    want = torch.tensor([[0.0], [3.0]])
    assert_close(F.scaled_dot_product_attention(q, q, v, mask), want)
    assert_close(F.scaled_dot_product_attention(q, q, v, torch.where(mask, 0.0, -math.inf)), want)


def test_neighbouring_query_heads_share_a_key_head():
    q, k = wave([4, 3, 2]), wave([2, 5, 2])
    got = F.scaled_dot_product_attention(q, k, k, enable_gqa=True)
    assert_close(got[1], F.scaled_dot_product_attention(q[1], k[0], k[0]))


def test_multi_head_attention_ignores_padded_keys():
    x, weight, bias = wave([1, 3, 4]), wave([12, 4]), wave([12])
    padding = torch.tensor([[False, False, True]])
    got, _ = torch._native_multi_head_attention(
        x, x, x, 4, 2, weight, bias, torch.eye(4), torch.zeros(4), padding, mask_type=1
    )
    q, k, v = F.linear(x[0], weight, bias).view(3, 3, 2, 2).permute(1, 2, 0, 3).unbind(0)
    want = F.scaled_dot_product_attention(q, k[:, :2], v[:, :2])
    assert_close(got, want.transpose(0, 1).reshape(1, 3, 4))


@raises("attn_mask must be None when is_causal is True")
def test_a_causal_call_takes_no_mask():
    x = torch.ones(2, 2)
    print(F.scaled_dot_product_attention(x, x, x, x, is_causal=True))


def test_repeated_heads_are_read_as_they_were_when_copied():
    q, k = torch.arange(120.0).view(1, 6, 5, 4).sin(), torch.arange(56.0).view(1, 2, 7, 4).cos()
    want = F.scaled_dot_product_attention(q, k, k, enable_gqa=True)
    repeated = k.unsqueeze(2).expand(1, 2, 3, 7, 4).reshape(1, 6, 7, 4)
    assert_close(F.scaled_dot_product_attention(q, repeated, repeated), want)
    again = k.unsqueeze(2).expand(1, 2, 3, 7, 4).reshape(1, 6, 7, 4)
    k[0, 0].zero_()
    assert_close(F.scaled_dot_product_attention(q, again, again), want)
