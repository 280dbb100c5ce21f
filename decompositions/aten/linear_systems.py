"""LU, Cholesky and LDL factors, and the solutions, inverses and determinants that they give."""

import math
from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import other_dims, product, wrap_dims
from taper.elimination import (
    checked,
    first_zero_pivot,
    is_tiny_system,
    nonsingular,
    solve_factored,
    solve_tiny,
    substitute,
    system,
)
from taper.matrices import (
    common_batch,
    factorisable,
    identity_like,
    require_matrices,
    require_square,
    with_batch,
)
from taper.promotion import cast, real_dtype, require_dtype, require_integral
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.linalg_lu_factor_ex.default)
def lu_factor_ex(A: Tensor, pivot: bool, check_errors: bool) -> Tuple[Tensor, Tensor, Tensor]:
    if not pivot:
        raise RuntimeError("LU without pivoting is not supported")
    lu, pivots = prims.lu(factorisable(A))
    info = first_zero_pivot(lu)
    return cast(nonsingular(lu, info) if check_errors else lu, A.dtype), pivots, info


@register_decomposition(aten.linalg_lu_factor.default)
def lu_factor(A: Tensor, pivot: bool) -> Tuple[Tensor, Tensor]:
    lu, pivots, _ = lu_factor_ex(A, pivot, True)
    return lu, pivots


@register_decomposition(aten._lu_with_info.default)
def lu_with_info(self: Tensor, pivot: bool, check_errors: bool) -> Tuple[Tensor, Tensor, Tensor]:
    """As in PyTorch, a singular matrix is no error here, whatever `check_errors` says."""
    return lu_factor_ex(self, pivot, False)


def require_pivots(pivots: Tensor, lu: Tensor) -> Tensor:
    sizes = lu.shape[:-2] + [min(lu.size(-2), lu.size(-1))]
    if pivots.shape != sizes:
        raise RuntimeError(f"expected pivots of shape {sizes}, but got {pivots.shape}")
    return require_dtype(pivots, torch.int32, "the pivots")


@register_decomposition(aten.lu_unpack.default)
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool, unpack_pivots: bool
) -> Tuple[Tensor, Tensor, Tensor]:
    rows = require_matrices(LU_data).size(-2)
    steps = min(rows, LU_data.size(-1))
    p, l, u = LU_data.new_zeros([0]), LU_data.new_zeros([0]), LU_data.new_zeros([0])
    if unpack_pivots:
        order = prims.pivot_order(require_pivots(LU_pivots, LU_data), rows)
        p = cast(prims.iota(rows).unsqueeze(1) == order.unsqueeze(-2), LU_data.dtype)
    if unpack_data:
        l = LU_data[..., :steps].tril(-1) + torch.eye(rows, steps, dtype=LU_data.dtype)
        u = LU_data[..., :steps, :].triu()
    return p, l, u


@register_decomposition(aten.linalg_lu.default)
def linalg_lu(A: Tensor, pivot: bool) -> Tuple[Tensor, Tensor, Tensor]:
    lu, pivots, _ = lu_factor_ex(A, pivot, False)
    return lu_unpack(lu, pivots, True, True)


@register_decomposition(aten.linalg_lu_solve.default)
def linalg_lu_solve(LU: Tensor, pivots: Tensor, B: Tensor, left: bool, adjoint: bool) -> Tensor:
    lu, b = system(LU, B, left)
    return cast(solve_factored(lu, require_pivots(pivots, lu), b, left, adjoint), B.dtype)


@register_decomposition(aten.lu_solve.default)
def lu_solve(self: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    return linalg_lu_solve(LU_data, LU_pivots, self, True, False)


@register_decomposition(aten.linalg_solve_ex.default)
def solve_ex(A: Tensor, B: Tensor, left: bool, check_errors: bool) -> Tuple[Tensor, Tensor]:
    is_vector = B.dim() == 1 or B.shape == A.shape[:-1]
    if is_vector and not left:
        raise RuntimeError(f"left=False takes matrices, but B of shape {B.shape} holds vectors")

    a, b = system(A, B.unsqueeze(-1) if is_vector else B, left)
    if left and is_tiny_system(a, b) and a.shape[:-2] == common_batch(a, b):
        x, info = solve_tiny(a, b)
    else:
        lu, pivots = prims.lu(a)
        x, info = solve_factored(lu, pivots, b, left, False), first_zero_pivot(lu)
    x = cast(nonsingular(x, info) if check_errors else x, B.dtype)
    return x.squeeze(-1) if is_vector else x, info


@register_decomposition(aten.linalg_solve.default)
def solve(A: Tensor, B: Tensor, left: bool) -> Tensor:
    return solve_ex(A, B, left, True)[0]


@register_decomposition(aten.linalg_inv_ex.default)
def inv_ex(A: Tensor, check_errors: bool) -> Tuple[Tensor, Tensor]:
    return solve_ex(A, identity_like(require_square(A)), True, check_errors)


@register_decomposition([aten.linalg_inv.default, aten.inverse.default])
def inv(A: Tensor) -> Tensor:
    return inv_ex(A, True)[0]


@register_decomposition(aten.linalg_tensorinv.default)
def tensorinv(self: Tensor, ind: int) -> Tensor:
    rows, columns = self.shape[:ind], self.shape[ind:]
    if ind < 1 or product(rows) != product(columns):
        raise RuntimeError(f"ind={ind} does not split shape {self.shape} into equal halves")
    return inv(self.reshape(product(rows), product(columns))).reshape(columns + rows)


@register_decomposition(aten.linalg_tensorsolve.default)
def tensorsolve(self: Tensor, other: Tensor, dims: Optional[List[int]]) -> Tensor:
    last: List[int] = [] if dims is None else wrap_dims(dims, self.dim())
    a = self.permute(other_dims(last, self.dim()) + last)
    sizes = a.shape[other.dim() :]
    if product(sizes) != other.numel() or a.numel() != other.numel() * other.numel():
        raise RuntimeError(f"shapes {self.shape} and {other.shape} do not make a square system")
    return solve(a.reshape(other.numel(), other.numel()), other.flatten(), True).reshape(sizes)


@register_decomposition(aten.linalg_solve_triangular.default)
def solve_triangular(
    self: Tensor, B: Tensor, upper: bool, left: bool, unitriangular: bool
) -> Tensor:
    a, b = system(self, B, left)
    if left:
        return cast(substitute(a, b, upper, unitriangular), B.dtype)
    return cast(substitute(a.mT, b.mT, not upper, unitriangular).mT, B.dtype)


@register_decomposition(aten.triangular_solve.default)
def triangular_solve(
    self: Tensor, A: Tensor, upper: bool, transpose: bool, unitriangular: bool
) -> Tuple[Tensor, Tensor]:
    x = solve_triangular(A.mT if transpose else A, self, upper != transpose, True, unitriangular)
    return x, with_batch(A, common_batch(A, self)).clone()


def determinant_factors(A: Tensor) -> Tuple[Tensor, Tensor]:
    """The diagonal of U, and the sign of the row permutation."""
    lu, pivots = prims.lu(factorisable(require_square(A)))
    swaps = (pivots != prims.iota(A.size(-1)) + 1).sum(-1)
    return lu.diagonal(0, -2, -1), 1 - 2 * (swaps & 1)


@register_decomposition([aten.linalg_det.default, aten.det.default])
def det(A: Tensor) -> Tensor:
    diagonal, sign = determinant_factors(A)
    return cast(diagonal.prod(-1) * sign, A.dtype)


@register_decomposition([aten.linalg_slogdet.default, aten.slogdet.default])
def slogdet(A: Tensor) -> Tuple[Tensor, Tensor]:
    diagonal, sign = determinant_factors(A)
    logarithm = diagonal.abs().log().sum(-1)
    return cast(diagonal.sgn().prod(-1) * sign, A.dtype), cast(logarithm, real_dtype(A.dtype))


@register_decomposition(aten.logdet.default)
def logdet(self: Tensor) -> Tensor:
    sign, logarithm = slogdet(self)
    return (
        sign.log() + logarithm if self.is_complex() else logarithm.masked_fill(sign < 0, math.nan)
    )


@register_decomposition(aten.linalg_cholesky_ex.default)
def cholesky_ex(self: Tensor, upper: bool, check_errors: bool) -> Tuple[Tensor, Tensor]:
    a = factorisable(require_square(self))
    factor, info = prims.cholesky(a.mT if upper else a)
    if check_errors:
        message = "the matrix is not positive definite: its leading minor of order {} is not"
        factor = checked(factor, info, message)
    return cast(factor.mT if upper else factor, self.dtype), info


@register_decomposition(aten.linalg_cholesky.default)
def cholesky(self: Tensor, upper: bool) -> Tensor:
    return cholesky_ex(self, upper, True)[0]


@register_decomposition(aten.cholesky_solve.default)
def cholesky_solve(self: Tensor, input2: Tensor, upper: bool) -> Tensor:
    factor, b = system(input2, self, True)
    lower = factor.mH if upper else factor
    return cast(substitute(lower.mH, substitute(lower, b, False), True), self.dtype)


@register_decomposition(aten.cholesky_inverse.default)
def cholesky_inverse(self: Tensor, upper: bool) -> Tensor:
    inverse = cholesky_solve(identity_like(require_square(self)), self, upper)
    return nonsingular(inverse, first_zero_pivot(self))


@register_decomposition(aten.linalg_ldl_factor_ex.default)
def ldl_factor_ex(
    self: Tensor, hermitian: bool, check_errors: bool
) -> Tuple[Tensor, Tensor, Tensor]:
    factors, pivots, info = prims.ldl(factorisable(require_square(self)), hermitian)
    return cast(nonsingular(factors, info) if check_errors else factors, self.dtype), pivots, info


@register_decomposition(aten.linalg_ldl_factor.default)
def ldl_factor(self: Tensor, hermitian: bool) -> Tuple[Tensor, Tensor]:
    factors, pivots, _ = ldl_factor_ex(self, hermitian, True)
    return factors, pivots


@register_decomposition(aten.linalg_ldl_solve.default)
def ldl_solve(LD: Tensor, pivots: Tensor, B: Tensor, hermitian: bool) -> Tensor:
    a, b = system(LD, B, True)
    batch = common_batch(a, b)
    swaps = require_pivots(cast(require_integral(pivots), torch.int32), a).expand(batch + [-1])
    return cast(
        prims.ldl_solve(with_batch(a, batch), swaps, with_batch(b, batch), hermitian), B.dtype
    )
