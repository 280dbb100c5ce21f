"""The other `quantized::` operators: each is a float operator between two roundings."""

from typing import List, Optional

import torch
from taper.quantized import as_floats, with_scale
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


def add(qa: Tensor, qb: Tensor, scale: float, zero_point: int) -> Tensor:
    return with_scale(as_floats(qa) + as_floats(qb), scale, zero_point, qa.dtype)


def add_relu(qa: Tensor, qb: Tensor, scale: float, zero_point: int) -> Tensor:
    return with_scale((as_floats(qa) + as_floats(qb)).relu(), scale, zero_point, qa.dtype)


def mul(qa: Tensor, qb: Tensor, scale: float, zero_point: int) -> Tensor:
    return with_scale(as_floats(qa) * as_floats(qb), scale, zero_point, qa.dtype)


def mul_relu(qa: Tensor, qb: Tensor, scale: float, zero_point: int) -> Tensor:
    return with_scale((as_floats(qa) * as_floats(qb)).relu(), scale, zero_point, qa.dtype)


def matmul(qa: Tensor, qb: Tensor, scale: float, zero_point: int) -> Tensor:
    return with_scale(as_floats(qa) @ as_floats(qb), scale, zero_point, qa.dtype)


def cat(qx: List[Tensor], dim: int, scale: float, zero_point: int) -> Tensor:
    return with_scale(torch.cat([as_floats(x) for x in qx], dim), scale, zero_point, qx[0].dtype)


def relu6(qx: Tensor, inplace: bool = False) -> Tensor:
    return aten.relu6_(qx) if inplace else aten.relu6(qx)


def hardswish(input: Tensor, output_scale: float, output_zero_point: int) -> Tensor:
    return with_scale(
        aten.hardswish(as_floats(input)), output_scale, output_zero_point, input.dtype
    )


def sigmoid(qx: Tensor, output_scale: float, output_zero_point: int) -> Tensor:
    return with_scale(as_floats(qx).sigmoid(), output_scale, output_zero_point, qx.dtype)


def softmax(qx: Tensor, dim: int, output_scale: float, output_zero_point: int) -> Tensor:
    return with_scale(as_floats(qx).softmax(dim), output_scale, output_zero_point, qx.dtype)


def leaky_relu(
    qx: Tensor, negative_slope: Number, inplace: bool, output_scale: float, output_zero_point: int
) -> Tensor:
    result = with_scale(
        aten.leaky_relu(as_floats(qx), negative_slope), output_scale, output_zero_point, qx.dtype
    )
    return torch.ops.prims.copy_(qx, result) if inplace else result


def layer_norm(
    input: Tensor,
    normalized_shape: List[int],
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    eps: float,
    output_scale: float,
    output_zero_point: int,
) -> Tensor:
    y = aten.layer_norm(as_floats(input), normalized_shape, weight, bias, eps)
    return with_scale(y, output_scale, output_zero_point, input.dtype)


def batch_norm2d(
    qx: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    mean: Tensor,
    var: Tensor,
    eps: float,
    output_scale: float,
    output_zero_point: int,
) -> Tensor:
    y = aten.batch_norm(as_floats(qx), weight, bias, mean, var, False, 0.0, eps, False)
    return with_scale(y, output_scale, output_zero_point, qx.dtype)


def batch_norm2d_relu(
    qx: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    mean: Tensor,
    var: Tensor,
    eps: float,
    output_scale: float,
    output_zero_point: int,
) -> Tensor:
    y = aten.batch_norm(as_floats(qx), weight, bias, mean, var, False, 0.0, eps, False)
    return with_scale(y.relu(), output_scale, output_zero_point, qx.dtype)
