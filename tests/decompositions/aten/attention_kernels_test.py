import torch
import torch.nn.functional as F
from taper.testing import assert_close

aten = torch.ops.aten


def test_the_pair_agrees_with_differentiating_attention():
    q = torch.randn(2, 4, 3, 8, requires_grad=True)
    k, v = torch.randn(2, 2, 3, 8, requires_grad=True), torch.randn(2, 2, 3, 8, requires_grad=True)
    expected = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    grad = torch.randn_like(expected)
    wanted = torch.autograd.grad([(expected * grad).sum()], [q, k, v])

    out, total = aten._scaled_dot_product_flash_attention_for_cpu(q, k, v, 0.0, True)
    assert_close(out, expected)
    got = aten._scaled_dot_product_flash_attention_for_cpu_backward(
        grad, q, k, v, out, total, 0.0, True
    )
    for mine, theirs in zip(list(got), wanted):
        assert theirs is not None
        assert_close(mine, theirs)
