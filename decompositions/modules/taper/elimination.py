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


def is_tiny_system(a: Tensor, b: Tensor) -> bool:
    """A batch of them, which generated code solves in less time than LAPACK takes to be called."""
    if a.is_complex() or a.dim() == 2 or a.size(-1) < 1 or a.size(-1) > 4:
        return False
    return b.size(-1) >= 1 and b.size(-1) <= 4


def solve_tiny(a: Tensor, b: Tensor) -> Tuple[Tensor, Tensor]:
    """Gaussian elimination with row swaps, written out. Also gives `first_zero_pivot`."""
    size, batch = a.size(-1), common_batch(a, b)
    rows = [
        list(left.unbind(-1)) + list(right.unbind(-1))
        for left, right in zip(with_batch(a, batch).unbind(-2), with_batch(b, batch).unbind(-2))
    ]
    for k in range(size):
        for i in range(k + 1, size):
            swaps = rows[i][k].abs() > rows[k][k].abs()
            for j in range(k, len(rows[k])):
                upper, lower = rows[k][j], rows[i][j]
                rows[k][j] = prims.where(swaps, lower, upper)
                rows[i][j] = prims.where(swaps, upper, lower)
        for i in range(k + 1, size):
            factor = torch.where(rows[k][k] == 0, 0.0, rows[i][k] / rows[k][k])
            for j in range(k + 1, len(rows[k])):
                rows[i][j] = prims.sub(rows[i][j], prims.mul(factor, rows[k][j]))

    info = torch.zeros_like(rows[0][0], dtype=torch.int32)
    for k in range(size - 1, -1, -1):
        info = torch.where(rows[k][k] == 0, k + 1, info)
        for j in range(size, len(rows[k])):
            for i in range(k + 1, size):
                rows[k][j] = prims.sub(rows[k][j], prims.mul(rows[k][i], rows[i][j]))
            rows[k][j] = prims.div(rows[k][j], rows[k][k])
    columns = [torch.stack([row[j] for row in rows], -1) for j in range(size, len(rows[0]))]
    return torch.stack(columns, -2).mT, info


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
