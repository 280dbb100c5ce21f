"""Derivatives of the factorisations, and of what needs more care than they give."""

from typing import Optional, Tuple

import torch
from taper import register_derivative
from taper.elimination import solve_factored, substitute, take_rows
from taper.matrices import factorisable, identity_like
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def divided_by_adjoint(x: Tensor, triangle: Tensor, upper: bool, unit: bool = False) -> Tensor:
    """`x @ inv(triangle.mH)`."""
    return substitute(triangle, x.mH, upper, unit).mH


def hermitian_from_lower(x: Tensor) -> Tensor:
    below = x.tril(-1)
    return below + below.mH + x.diagonal(0, -2, -1).real.diag_embed()


def off_diagonal(x: Tensor) -> Tensor:
    """With ones on the diagonal, to divide by."""
    return torch.where(torch.eye(x.size(-1), dtype=torch.bool), 1, x)


@register_derivative(prims.solve_triangular.default)
def solve_triangular(
    grad: Tensor, self: Tensor, upper: bool, unitriangular: bool, result: Tensor
) -> Tuple[Tensor, Tensor]:
    by_sides = substitute(self.mH, grad, not upper, unitriangular)
    full = -(by_sides @ result.mH)
    return full.triu(int(unitriangular)) if upper else full.tril(-int(unitriangular)), by_sides


@register_derivative(prims.lu.default)
def lu(grad: Tensor, result: Tensor, result1: Tensor) -> Tensor:
    """The square corner is solved for, and the rest of a wide U or a tall L follows from it."""
    rows, columns = result.size(-2), result.size(-1)
    steps = min(rows, columns)
    corner, inner = result[..., :steps, :steps], grad[..., :steps, :steps]
    lower = corner.tril(-1) + torch.eye(steps, dtype=grad.dtype)
    by_lower, by_upper = lower.mH @ inner.tril(-1), inner.triu() @ corner.triu().mH
    if columns > rows:
        by_lower = by_lower - grad[..., steps:] @ result[..., steps:].mH
    if rows > columns:
        by_upper = by_upper - result[..., steps:, :].mH @ grad[..., steps:, :]

    middle = by_lower.tril(-1) + by_upper.triu()
    if columns > rows:
        middle = torch.cat([divided_by_adjoint(middle, corner, True), grad[..., steps:]], -1)
        shuffled = substitute(corner.mH, middle, True, True)
    else:
        middle = torch.cat([substitute(corner.mH, middle, True, True), grad[..., steps:, :]], -2)
        shuffled = divided_by_adjoint(middle, corner, True)
    order = prims.pivot_order(result1, rows)
    return take_rows(shuffled, prims.argsort(order, order.dim() - 1, False))


@register_derivative(prims.cholesky.default)
def cholesky(grad: Tensor, result: Tensor) -> Tensor:
    inner = hermitian_from_lower(result.mH @ grad.tril()) / 2
    return substitute(result.mH, substitute(result.mH, inner, True).mH, True)


@register_derivative(prims.qr.default)
def qr(
    grad: Optional[Tensor], grad1: Tensor, self: Tensor, columns: int, result1: Tensor
) -> Tensor:
    steps = min(self.size(-2), self.size(-1))
    if columns > steps:
        raise RuntimeError("the complete QR of a tall matrix has no derivative")
    q, r = prims.qr(self, steps)[0], result1[..., :steps, :steps]
    by_q = grad if grad is not None and columns > 0 else torch.zeros_like(q)
    by_r = grad1[..., :steps, :].triu()
    if self.size(-1) > steps:
        by_q = by_q + self[..., steps:] @ by_r[..., steps:].mH
    inner = hermitian_from_lower(r @ by_r[..., :steps].mH - by_q.mH @ q)
    return torch.cat([divided_by_adjoint(by_q + q @ inner, r, True), q @ by_r[..., steps:]], -1)


@register_derivative(prims.eigh.default)
def eigh(
    grad: Tensor,
    grad1: Optional[Tensor],
    self: Tensor,
    vectors: bool,
    result: Tensor,
    result1: Tensor,
) -> Tensor:
    v = result1 if vectors else prims.eigh(self, True)[1]
    if grad1 is None or not vectors:
        return (v * grad.unsqueeze(-2)) @ v.mH
    turned = v.mH @ grad1
    gaps = off_diagonal(result.unsqueeze(-2) - result.unsqueeze(-1))
    return v @ ((turned - turned.mH) / (2 * gaps) + grad.diag_embed()) @ v.mH


def through_svd(
    by_u: Optional[Tensor], by_s: Tensor, by_v: Optional[Tensor], u: Tensor, s: Tensor, v: Tensor
) -> Tensor:
    """Of the reduced factors."""
    if by_u is None and by_v is None:
        return (u * by_s.unsqueeze(-2)) @ v.mH
    left = torch.zeros_like(u) if by_u is None else by_u[..., : s.size(-1)]
    right = torch.zeros_like(v) if by_v is None else by_v[..., : s.size(-1)]
    turns_u, turns_v = u.mH @ left, v.mH @ right
    skew_u, skew_v = turns_u - turns_u.mH, turns_v - turns_v.mH
    across, down = s.unsqueeze(-2), s.unsqueeze(-1)

    inner = (skew_u * across + down * skew_v) / off_diagonal(across * across - down * down)
    diagonal = by_s + skew_u.diagonal(0, -2, -1) / (2 * s) if u.is_complex() else by_s
    total = u @ (inner.tril(-1) + inner.triu(1) + diagonal.diag_embed()) @ v.mH
    if u.size(-2) > s.size(-1):
        total = total + ((left - u @ turns_u) / across) @ v.mH
    if v.size(-2) > s.size(-1):
        total = total + u @ ((right - v @ turns_v) / across).mH
    return total


@register_derivative(prims.svd.default)
def svd(grad: Optional[Tensor], grad1: Tensor, grad2: Optional[Tensor], self: Tensor) -> Tensor:
    u, s, v = prims.svd(self, True)
    return through_svd(grad, grad1, grad2, u, s, v)


@register_derivative(aten.linalg_svd.default)
def linalg_svd(
    grad: Optional[Tensor],
    grad1: Tensor,
    grad2: Optional[Tensor],
    result: Tensor,
    result1: Tensor,
    result2: Tensor,
) -> Tensor:
    count = result1.size(-1)
    by_v = None if grad2 is None else grad2.mH
    return through_svd(grad, grad1, by_v, result[..., :count], result1, result2.mH[..., :count])


@register_derivative(aten.linalg_svdvals.default)
def svdvals(grad: Tensor, self: Tensor) -> Tensor:
    u, s, vh = torch.linalg.svd(self, False)
    return through_svd(None, grad, None, u, s, vh.mH)


@register_derivative(
    [
        aten.linalg_pinv.default,
        aten.linalg_pinv.atol_rtol_tensor,
        aten.linalg_pinv.atol_rtol_float,
        aten.linalg_pinv.rcond_tensor,
        aten.pinverse.default,
    ]
)
def pinv(grad: Tensor, self: Tensor, result: Tensor) -> Tensor:
    left = grad.mH @ result
    right = result @ grad.mH
    outside_columns = (left - self @ result @ left) @ result.mH
    outside_rows = result.mH @ (right - right @ result @ self)
    return outside_columns + outside_rows - result.mH @ grad @ result.mH


@register_derivative([aten.linalg_inv.default, aten.inverse.default])
def inv(grad: Tensor, result: Tensor) -> Tensor:
    return -(result.mH @ grad @ result.mH)


@register_derivative([aten.linalg_det.default, aten.det.default])
def det(grad: Tensor, self: Tensor) -> Tensor:
    """The cofactors. A tiny pivot in place of a zero gives those of a singular matrix too."""
    lu, pivots = prims.lu(factorisable(self))
    lu = lu + torch.where(lu.diagonal(0, -2, -1) == 0, 2.0**-80, 0.0).diag_embed()
    swaps = (pivots != prims.iota(self.size(-1)) + 1).sum(-1)
    scale = grad * (lu.diagonal(0, -2, -1).prod(-1) * (1 - 2 * (swaps & 1))).conj()
    return solve_factored(lu, pivots, identity_like(lu) * scale[..., None, None], True, True)


def through_gram_matrix(grad: Tensor, factor: Tensor, upper: bool) -> Tensor:
    """For both triangles of a Cholesky factor, from the gradient of the matrix that it factors."""
    return factor @ (grad + grad.mH) if upper else (grad + grad.mH) @ factor


@register_derivative(aten.cholesky_solve.default)
def cholesky_solve(
    grad: Tensor, input2: Tensor, upper: bool, result: Tensor
) -> Tuple[Tensor, Tensor]:
    by_sides = torch.cholesky_solve(grad, input2, upper)
    return by_sides, through_gram_matrix(-by_sides @ result.mH, input2, upper)


@register_derivative(aten.cholesky_inverse.default)
def cholesky_inverse(grad: Tensor, self: Tensor, upper: bool, result: Tensor) -> Tensor:
    return through_gram_matrix(-result @ grad @ result, self, upper)


@register_derivative(prims.eig.default)
def eig(grad: Tensor, grad1: Optional[Tensor], self: Tensor, vectors: bool) -> Tensor:
    values, v = prims.eig(self, True)
    inner = grad.diag_embed()
    if grad1 is not None and vectors:
        turned = v.mH @ grad1
        turned = turned - v.mH @ (v * turned.diagonal(0, -2, -1).real.unsqueeze(-2))
        quotients = turned / off_diagonal((values.unsqueeze(-2) - values.unsqueeze(-1)).conj())
        inner = inner + quotients.tril(-1) + quotients.triu(1)
    total = torch.linalg.solve(v.mH, inner @ v.mH)
    return total if self.is_complex() else total.real


@register_derivative(aten.linalg_matrix_sqrth.default)
def matrix_sqrth(grad: Tensor, result: Tensor) -> Tensor:
    """It solves `result @ x + x @ result = grad`, which needs no gap between eigenvalues."""
    roots, v = torch.linalg.eigh(result)
    inner = v.mH @ ((grad + grad.mH) / 2) @ v
    return v @ (inner / (roots.unsqueeze(-1) + roots.unsqueeze(-2))) @ v.mH
