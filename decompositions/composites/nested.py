"""Nested tensors. The size of a ragged dimension is that of its longest member."""

from typing import List, Optional

import torch
from taper import register_decomposition, register_nested
from taper.composite import parts_as, values_of, with_values, wrap
from taper.dims import along, product, wrap_dim
from taper.factories import chosen_dtype
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


def table_of(x: Tensor) -> Tensor:
    return parts_as(x, ["nested"], "a nested")[1]


def nest(members: List[Tensor]) -> Tensor:
    if len(members) == 0:
        return wrap("nested", [0], [torch.zeros([0]), torch.zeros([0, 0], dtype=torch.int64)])
    longest = members[0].shape
    for member in members:
        if member.dim() != len(longest):
            raise RuntimeError(
                f"members of shapes {members[0].shape} and {member.shape} differ in rank"
            )
        longest = [max(old, new) for old, new in zip(longest, member.shape)]
    table = torch.tensor([member.shape for member in members], dtype=torch.int64)
    values = torch.cat([member.reshape(-1) for member in members])
    return wrap("nested", [len(members)] + longest, [values, table])


@register_decomposition(aten._nested_tensor_from_tensor_list.default)
def from_list(
    list: List[Tensor],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    result = nest(list)
    return result.to(chosen_dtype(dtype, layout, result.dtype))


@register_decomposition(aten._nested_tensor_from_mask.default)
def from_mask(t: Tensor, mask: Tensor, mask_check: bool) -> Tensor:
    if mask_check and not aten._nested_tensor_from_mask_left_aligned(t, mask):
        raise RuntimeError("the mask must keep the start of each row, with no gaps")
    return nest([row[: int(length)] for row, length in zip(t.unbind(), mask.sum(1).unbind())])


def members_of(x: Tensor) -> List[Tensor]:
    sizes: List[List[int]] = table_of(x).tolist()
    pieces = values_of(x).split([product(size) for size in sizes])
    return [piece.view(size) for piece, size in zip(pieces, sizes)]


def member_dim(x: Tensor, dim: int) -> int:
    axis = wrap_dim(dim, x.dim())
    if axis == 0:
        raise RuntimeError(
            "this works within the members of a nested tensor, so not on dimension 0"
        )
    return axis - 1


def require_first(x: Tensor, dim: int) -> Tensor:
    if wrap_dim(dim, x.dim()) != 0:
        raise RuntimeError(f"a nested tensor comes apart along dimension 0, not {dim}")
    return x


@register_nested(aten.unbind.int)
def unbind(self: Tensor, dim: int) -> List[Tensor]:
    return members_of(require_first(self, dim))


@register_nested(aten.select.int)
def select(self: Tensor, dim: int, index: int) -> Tensor:
    if wrap_dim(dim, self.dim()) == 0:
        return members_of(self)[index]
    return nest([member.select(member_dim(self, dim), index) for member in members_of(self)])


@register_decomposition(aten._nested_tensor_size.default)
@register_nested(aten._nested_tensor_size.default)
def sizes_of_members(self: Tensor) -> Tensor:
    return table_of(self).clone()


@register_decomposition([aten.to_padded_tensor.default, aten.nested_to_padded_tensor.default])
@register_nested([aten.to_padded_tensor.default, aten.nested_to_padded_tensor.default])
def to_padded(self: Tensor, padding: float, output_size: Optional[List[int]]) -> Tensor:
    table, values = table_of(self), values_of(self)
    size = self.shape if output_size is None else output_size
    if len(size) != self.dim() or any([have < need for have, need in zip(size, self.shape)]):
        raise RuntimeError(f"cannot pad members that need the shape {self.shape} to {size}")
    result = values.new_full(size, padding)
    is_inside = torch.ones([self.size(0)] + [1] * table.size(1), dtype=torch.bool)
    for dim in range(1, len(size)):
        positions = along(prims.iota(size[dim]), dim, len(size))
        is_inside = is_inside & (positions < along(table[:, dim - 1], 0, len(size)))
    result[: self.size(0)].masked_scatter_(is_inside, values)
    return result


def rows_of(x: Tensor, rank: int) -> Tensor:
    """All members as one dense tensor, if they agree on their last dimensions."""
    table, row = table_of(x), x.shape[x.dim() - rank :]
    if rank >= x.dim() or not bool(
        (table[:, table.size(1) - rank :] == table[:1, table.size(1) - rank :]).all()
    ):
        raise RuntimeError(
            f"the members of the nested tensor must agree on their last {rank} dimensions"
        )
    return values_of(x).view([-1] + row)


@register_nested(aten.linear.default)
def linear(input: Tensor, weight: Tensor, bias: Optional[Tensor]) -> Tensor:
    rows, table = aten.linear(rows_of(input, 1), weight, bias), table_of(input).clone()
    table[:, -1] = weight.size(0)
    return wrap("nested", input.shape[:-1] + [weight.size(0)], [rows.flatten(), table])


@register_nested(aten.layer_norm.default)
def layer_norm(
    input: Tensor,
    normalized_shape: List[int],
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    eps: float,
    cudnn_enable: bool,
) -> Tensor:
    rows = aten.layer_norm(
        rows_of(input, len(normalized_shape)), normalized_shape, weight, bias, eps
    )
    return with_values(input, rows.flatten())


@register_nested(aten.softmax.int)
def softmax(self: Tensor, dim: int, dtype: Optional[torch.dtype]) -> Tensor:
    axis = member_dim(self, dim)
    if axis == self.dim() - 2 and bool((table_of(self)[:, -1] == self.size(-1)).all()):
        return with_values(self, rows_of(self, 1).softmax(-1, dtype).flatten())
    return nest([member.softmax(axis, dtype) for member in members_of(self)])


@register_nested(aten.sum.dim_IntList)
def sum_over(
    self: Tensor, dim: Optional[List[int]], keepdim: bool, dtype: Optional[torch.dtype]
) -> Tensor:
    dims = [member_dim(self, each) for each in ([0] if dim is None or len(dim) == 0 else dim)]
    return nest([member.sum(dims, keepdim, dtype=dtype) for member in members_of(self)])


@register_nested(aten.transpose.int)
def transpose(self: Tensor, dim0: int, dim1: int) -> Tensor:
    """A copy, where PyTorch gives a view."""
    first, second = member_dim(self, dim0), member_dim(self, dim1)
    return nest([member.transpose(first, second) for member in members_of(self)])


@register_nested(aten.unsqueeze.default)
def unsqueeze(self: Tensor, dim: int) -> Tensor:
    axis, table = wrap_dim(dim, self.dim() + 1), table_of(self)
    if axis == 0:
        raise RuntimeError("a nested tensor cannot gain a dimension before its members")
    wider = torch.cat(
        [table[:, : axis - 1], table.new_ones([self.size(0), 1]), table[:, axis - 1 :]], 1
    )
    return wrap("nested", self.shape[:axis] + [1] + self.shape[axis:], [values_of(self), wider])


@register_nested([aten.matmul.default, aten.bmm.default])
def matmul(self: Tensor, other: Tensor) -> Tensor:
    if self.size(0) != other.size(0) or min(self.dim(), other.dim()) < 3:
        raise RuntimeError(f"cannot multiply batches of shapes {self.shape} and {other.shape}")
    return nest([left @ right for left, right in zip(self.unbind(), other.unbind())])


def operand(x: Tensor, nested: Tensor) -> Tensor:
    """What goes with each of the values of `nested`."""
    if x.is_nested:
        if x.shape != nested.shape or not torch.equal(table_of(x), table_of(nested)):
            raise RuntimeError("nested tensors must have members of the same shapes")
        return values_of(x)
    if x.dim() == 0:
        return x
    return x.expand_as(rows_of(nested, x.dim())).flatten()


@register_nested(aten.add.Tensor)
def add(self: Tensor, other: Tensor, alpha: Number) -> Tensor:
    x = self if self.is_nested else other
    return with_values(x, torch.add(operand(self, x), operand(other, x), alpha=alpha))


@register_nested(aten.sub.Tensor)
def sub(self: Tensor, other: Tensor, alpha: Number) -> Tensor:
    x = self if self.is_nested else other
    return with_values(x, torch.sub(operand(self, x), operand(other, x), alpha=alpha))


@register_nested(aten.mul.Tensor)
def mul(self: Tensor, other: Tensor) -> Tensor:
    x = self if self.is_nested else other
    return with_values(x, torch.mul(operand(self, x), operand(other, x)))


@register_nested(aten.div.Tensor)
def div(self: Tensor, other: Tensor) -> Tensor:
    x = self if self.is_nested else other
    return with_values(x, torch.div(operand(self, x), operand(other, x)))
