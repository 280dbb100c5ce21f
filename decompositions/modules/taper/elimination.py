"""Solving with triangular factors, and reporting where factoring failed."""

from typing import Tuple

import torch
from taper.matrices import (
    common_batch,
    factorisable,
    require_matrices,
    require_same_dtype,
    require_square,
    with_batch,
)
from taper.promotion import cast
from torch import Tensor

prims = torch.ops.prims


def system(a: Tensor, b: Tensor, left: bool) -> Tuple[Tensor, Tensor]:
    """The checked operands of `a @ x = b`, or if not `left`, of `x @ a = b`."""
    require_same_dtype(a, b)
    matrices = factorisable(require_square(a))
    sides = cast(require_matrices(b), matrices.dtype)
    if a.size(-1) != b.size(-2 if left else -1):
        equation = "A @ X = B" if left else "X @ A = B"
        raise RuntimeError(f"cannot solve {equation} for A of shape {a.shape} and B of {b.shape}")
    return matrices, sides


def substitute(a: Tensor, b: Tensor, upper: bool, unitriangular: bool = False) -> Tensor:
    """`x` such that `a @ x = b`, reading one triangle of `a`."""
    batch = common_batch(a, b)
    return prims.solve_triangular(with_batch(a, batch), with_batch(b, batch), upper, unitriangular)


def take_rows(x: Tensor, order: Tensor) -> Tensor:
    indices = order.unsqueeze(-1)
    batch = common_batch(x, indices)
    return prims.gather(with_batch(x, batch), [len(batch)], [with_batch(indices, batch)])


def solve_factored(lu: Tensor, pivots: Tensor, b: Tensor, left: bool, adjoint: bool) -> Tensor:
    """Solves a system from the LU factors of its matrix, or if `adjoint`, of that one's adjoint."""
    sides = b if left else b.mH
    order = prims.pivot_order(pivots, lu.size(-1))
    if adjoint == left:
        shuffled = substitute(lu.mH, substitute(lu.mH, sides, False), True, True)
        x = take_rows(shuffled, prims.argsort(order, order.dim() - 1, False))
    else:
        x = substitute(lu, substitute(lu, take_rows(sides, order), False, True), True)
    return x if left else x.mH


def first_zero_pivot(lu: Tensor) -> Tensor:
    """Its place on the diagonal, counting from 1, or 0 if there is none."""
    diagonal = lu.diagonal(0, -2, -1)
    count = diagonal.size(-1)
    places = torch.where(diagonal == 0, prims.iota(count) + 1, count + 1)
    first = prims.reduce(places, [places.dim() - 1], "min").squeeze(-1)
    return torch.where(first > count, 0, first).to(torch.int32)


def checked(matrices: Tensor, info: Tensor, message: str) -> Tensor:
    """`matrices`, or the error `message` if any of `info` is not 0. `{}` stands for that one."""
    succeeded = prims.check(info == 0, info, message) == 0
    return torch.where(succeeded.view(info.shape + [1, 1]), matrices, 0.0)


def nonsingular(matrices: Tensor, info: Tensor) -> Tensor:
    return checked(matrices, info, "the matrix is singular: its pivot {} is zero")
