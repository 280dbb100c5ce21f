"""Products by way of each other, so that a user's `mm` is reached wherever PyTorch's would be."""

from typing import Optional

import torch
from taper import register_lowering
from taper.dims import product
from taper.matrices import common_batch, with_batch
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


@register_lowering([aten.matmul.default, aten.linalg_matmul.default])
def matmul(self: Tensor, other: Tensor) -> Tensor:
    if self.dim() == 1 and other.dim() == 1:
        return torch.dot(self, other)
    left = self.unsqueeze(0) if self.dim() == 1 else self
    rows = left.size()[:-1]
    if other.dim() == 1:
        return torch.mv(left.reshape(product(rows), left.size(-1)), other).view(rows)
    if other.dim() == 2:
        result = torch.mm(left.reshape(product(rows), left.size(-1)), other).view(
            rows + [other.size(1)]
        )
    else:
        batch = common_batch(left, other)
        a, b = with_batch(left, batch), with_batch(other, batch)
        result = torch.bmm(a.flatten(0, -3), b.flatten(0, -3)).view(
            batch + [a.size(-2), b.size(-1)]
        )
    return result.squeeze(-2) if self.dim() == 1 else result


@register_lowering(aten.linear.default)
def linear(input: Tensor, weight: Tensor, bias: Optional[Tensor]) -> Tensor:
    if bias is None:
        return input @ weight.t()
    if weight.dim() != 2 or bias.dim() > 1:
        return input @ weight.t() + bias
    rows = input.size()[:-1]
    result = torch.addmm(bias, input.reshape(product(rows), input.size(-1)), weight.t())
    return result.view(rows + [weight.size(0)])


def added(self: Tensor, result: Tensor, beta: Number, alpha: Number) -> Tensor:
    scaled = result if alpha == 1 else result * alpha
    return scaled if beta == 0 else scaled.add(self.expand(result.size()), alpha=beta)


@register_lowering(aten.addmm.default)
def addmm(self: Tensor, mat1: Tensor, mat2: Tensor, beta: Number, alpha: Number) -> Tensor:
    return added(self, torch.mm(mat1, mat2), beta, alpha)


@register_lowering(aten.baddbmm.default)
def baddbmm(self: Tensor, batch1: Tensor, batch2: Tensor, beta: Number, alpha: Number) -> Tensor:
    return added(self, torch.bmm(batch1, batch2), beta, alpha)


@register_lowering(aten.bmm.default)
def bmm(self: Tensor, mat2: Tensor) -> Tensor:
    if self.dim() == 3 and mat2.dim() == 3 and self.size(0) == 1 and mat2.size(0) == 1:
        return torch.mm(self[0], mat2[0]).unsqueeze(0)
    return torch.ops.builtin.bmm(self, mat2)


@register_lowering(aten.mv.default)
def mv(self: Tensor, vec: Tensor) -> Tensor:
    return aten.sum(self * vec, [1], dtype=self.dtype)


@register_lowering(aten.dot.default)
def dot(self: Tensor, tensor: Tensor) -> Tensor:
    return aten.sum(self * tensor, [0], dtype=self.dtype)


@register_lowering(aten.outer.default)
def outer(self: Tensor, vec2: Tensor) -> Tensor:
    return self.unsqueeze(1) * vec2
