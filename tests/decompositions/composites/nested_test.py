import torch
import torch.nn.functional as F
from taper.testing import assert_close, assert_equal, raises


def members():
    return [torch.arange(6.0).view(3, 2), torch.ones(1, 2), torch.zeros(0, 2)]


def test_operators_apply_to_each_member():
    x, weight = torch.nested.nested_tensor(members()), torch.arange(8.0).view(4, 2) / 8
    assert x.is_nested and x.dim() == 3 and x.size(0) == 3
    y = F.layer_norm(F.gelu(F.linear(x + x, weight)), [4]) * 2
    scores = (y @ y.transpose(1, 2)).softmax(-1)
    for got, member in zip(scores.unbind(), members()):
        z = F.layer_norm(F.gelu(F.linear(member + member, weight)), [4]) * 2
        assert_close(got, (z @ z.t()).softmax(-1))


def test_padding_fills_each_ragged_dimension():
    x = torch.nested.nested_tensor([torch.tensor([[1], [2]]), torch.tensor([[3, 4]])])
    assert_equal(x.to_padded_tensor(0.0), torch.tensor([[[1, 0], [2, 0]], [[3, 4], [0, 0]]]))


@raises("must agree on their last 1 dimensions")
def test_a_linear_layer_needs_rows_of_one_length():
    return F.linear(torch.nested.nested_tensor([torch.ones(1, 2), torch.ones(2, 1)]), torch.eye(2))
