"""QR, eigenvalues and singular values, and what follows from them."""

from typing import Optional, Tuple

import torch
from taper import register_decomposition
from taper.matrices import (
    factorisable,
    matrix_product,
    require_matrices,
    require_same_dtype,
    require_square,
)
from taper.promotion import cast, complex_dtype, constant, machine_epsilon, real_dtype, require_real
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.linalg_qr.default)
def qr(A: Tensor, mode: str) -> Tuple[Tensor, Tensor]:
    if mode not in ["reduced", "complete", "r"]:
        raise RuntimeError(f"expected mode to be 'reduced', 'complete' or 'r', but got '{mode}'")
    a = factorisable(A)
    inner = a.size(-2) if mode == "complete" else min(a.size(-2), a.size(-1))
    q, r = prims.qr(a, 0 if mode == "r" else inner)
    r = prims.convert(r[..., :inner, :], A.dtype)
    return A.new_zeros([0]) if mode == "r" else cast(q, A.dtype), r


def eigenpairs(x: Tensor, triangle: str, vectors: bool) -> Tuple[Tensor, Tensor]:
    if triangle.upper() not in ["L", "U"]:
        raise RuntimeError(f"expected UPLO to be 'L' or 'U', but got '{triangle}'")
    a = factorisable(require_square(x))
    return prims.eigh(a if triangle.upper() == "L" else a.mH, vectors)


@register_decomposition(aten.linalg_eigh.default)
def eigh(self: Tensor, UPLO: str) -> Tuple[Tensor, Tensor]:
    values, vectors = eigenpairs(self, UPLO, True)
    return cast(values, real_dtype(self.dtype)), cast(vectors, self.dtype)


@register_decomposition(aten.linalg_eigvalsh.default)
def eigvalsh(self: Tensor, UPLO: str) -> Tensor:
    return cast(eigenpairs(self, UPLO, False)[0], real_dtype(self.dtype))


@register_decomposition(aten.linalg_eig.default)
def eig(self: Tensor) -> Tuple[Tensor, Tensor]:
    values, vectors = prims.eig(factorisable(require_square(self)), True)
    return cast(values, complex_dtype(self.dtype)), cast(vectors, complex_dtype(self.dtype))


@register_decomposition(aten.linalg_eigvals.default)
def eigvals(self: Tensor) -> Tensor:
    return cast(prims.eig(factorisable(require_square(self)), False)[0], complex_dtype(self.dtype))


@register_decomposition(aten.linalg_matrix_sqrth.default)
def matrix_sqrth(self: Tensor) -> Tensor:
    values, vectors = eigenpairs(self, "L", True)
    return cast(
        matrix_product(vectors * values.clamp_min(0).sqrt().unsqueeze(-2), vectors.mH), self.dtype
    )


def tall_svd(a: Tensor, full: bool) -> Tuple[Tensor, Tensor, Tensor]:
    """U, S and V. A QR step leaves a square matrix with the same S and V."""
    rows, columns = a.size(-2), a.size(-1)
    if rows == columns:
        return prims.svd(a, True)
    q, r = prims.qr(a, rows if full else columns)
    u, s, v = prims.svd(r[..., :columns, :], True)
    return torch.cat([matrix_product(q[..., :columns], u), q[..., columns:]], -1), s, v


def singular_triplets(x: Tensor, full: bool) -> Tuple[Tensor, Tensor, Tensor]:
    a = factorisable(x)
    if a.size(-2) >= a.size(-1):
        return tall_svd(a, full)
    v, s, u = tall_svd(a.mH, full)
    return u, s, v


def singular_values(x: Tensor) -> Tensor:
    a = factorisable(x)
    tall = a if a.size(-2) >= a.size(-1) else a.mT
    if tall.size(-2) > tall.size(-1):
        tall = prims.qr(tall, 0)[1][..., : tall.size(-1), :]
    return prims.svd(tall, False)[1]


def require_no_driver(driver: Optional[str]) -> None:
    if driver is not None:
        raise RuntimeError(f"the driver '{driver}' is not supported")


@register_decomposition(aten.linalg_svd.default)
def linalg_svd(
    A: Tensor, full_matrices: bool, driver: Optional[str]
) -> Tuple[Tensor, Tensor, Tensor]:
    require_no_driver(driver)
    u, s, v = singular_triplets(A, full_matrices)
    return cast(u, A.dtype), cast(s, real_dtype(A.dtype)), cast(v.mH, A.dtype)


@register_decomposition(aten.linalg_svdvals.default)
def svdvals(A: Tensor, driver: Optional[str]) -> Tensor:
    require_no_driver(driver)
    return cast(singular_values(A), real_dtype(A.dtype))


@register_decomposition(aten.svd.default)
def svd(self: Tensor, some: bool, compute_uv: bool) -> Tuple[Tensor, Tensor, Tensor]:
    if compute_uv:
        u, s, vh = linalg_svd(self, not some, None)
        return u, s, vh.mH
    s = svdvals(self, None)
    batch, rows, columns = self.shape[:-2], self.size(-2), self.size(-1)
    return self.new_zeros(batch + [rows, rows]), s, self.new_zeros(batch + [columns, columns])


@register_decomposition(aten.linalg_polar.default)
def polar(A: Tensor) -> Tuple[Tensor, Tensor]:
    if require_matrices(A).size(-2) < A.size(-1):
        raise RuntimeError(f"expected at least as many rows as columns, but got shape {A.shape}")
    u, s, v = singular_triplets(A, False)
    return cast(matrix_product(u, v.mH), A.dtype), cast(
        matrix_product(v * s.unsqueeze(-2), v.mH), A.dtype
    )


def significant(
    values: Tensor, x: Tensor, atol: Optional[Tensor], rtol: Optional[Tensor]
) -> Tensor:
    """Which singular values or eigenvalues of `x` lie above the tolerances."""
    absolute = constant(0.0, torch.float64) if atol is None else require_real(atol)
    if rtol is None:
        rounding = constant(machine_epsilon(x.dtype) * max(x.size(-2), x.size(-1)), torch.float64)
        relative = torch.where(absolute > 0, 0.0, rounding)
    else:
        relative = require_real(rtol)
    largest = prims.reduce(values.abs(), [values.dim() - 1], "max")
    return values.abs() > torch.maximum(absolute.unsqueeze(-1), relative.unsqueeze(-1) * largest)


def tolerance(value: Optional[float]) -> Optional[Tensor]:
    return None if value is None else constant(value, torch.float64)


def over_values(v: Tensor, s: Tensor, kept: Tensor) -> Tensor:
    """Times `u.mH`, it is the pseudoinverse."""
    return v * torch.where(kept, s.reciprocal(), 0.0).unsqueeze(-2)


@register_decomposition(aten.linalg_pinv.atol_rtol_tensor)
def pinv(self: Tensor, atol: Optional[Tensor], rtol: Optional[Tensor], hermitian: bool) -> Tensor:
    if hermitian:
        s, u = eigenpairs(self, "L", True)
        v = u
    else:
        u, s, v = singular_triplets(self, False)
    scaled = over_values(v, s, significant(s, self, atol, rtol))
    return cast(matrix_product(scaled, u.mH), self.dtype)


@register_decomposition(aten.linalg_pinv.atol_rtol_float)
def pinv_floats(
    self: Tensor, atol: Optional[float], rtol: Optional[float], hermitian: bool
) -> Tensor:
    return pinv(self, tolerance(atol), tolerance(rtol), hermitian)


@register_decomposition(aten.linalg_pinv.default)
def pinv_rcond(self: Tensor, rcond: float, hermitian: bool) -> Tensor:
    return pinv(self, None, tolerance(rcond), hermitian)


@register_decomposition(aten.linalg_pinv.rcond_tensor)
def pinv_rcond_tensor(self: Tensor, rcond: Tensor, hermitian: bool) -> Tensor:
    return pinv(self, None, rcond, hermitian)


@register_decomposition(aten.pinverse.default)
def pinverse(self: Tensor, rcond: float) -> Tensor:
    return pinv_rcond(self, rcond, False)


@register_decomposition(aten.linalg_matrix_rank.atol_rtol_tensor)
def matrix_rank(
    input: Tensor, atol: Optional[Tensor], rtol: Optional[Tensor], hermitian: bool
) -> Tensor:
    values = eigenpairs(input, "L", False)[0] if hermitian else singular_values(input)
    return significant(values, input, atol, rtol).sum(-1)


@register_decomposition(aten.linalg_matrix_rank.atol_rtol_float)
def matrix_rank_floats(
    self: Tensor, atol: Optional[float], rtol: Optional[float], hermitian: bool
) -> Tensor:
    return matrix_rank(self, tolerance(atol), tolerance(rtol), hermitian)


@register_decomposition(aten.linalg_matrix_rank.default)
def matrix_rank_tol(self: Tensor, tol: float, hermitian: bool) -> Tensor:
    return matrix_rank_floats(self, tol, 0.0, hermitian)


@register_decomposition(aten.linalg_matrix_rank.tol_tensor)
def matrix_rank_tol_tensor(input: Tensor, tol: Tensor, hermitian: bool) -> Tensor:
    return matrix_rank(input, tol, tolerance(0.0), hermitian)


@register_decomposition(aten.linalg_lstsq.default)
def lstsq(
    self: Tensor, b: Tensor, rcond: Optional[float], driver: Optional[str]
) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    """Always solves by the SVD. The driver chooses only which other results are filled in."""
    name = "gelsy" if driver is None else driver.lower()
    if name not in ["gels", "gelsy", "gelsd", "gelss"]:
        raise RuntimeError(f"expected driver to be gels, gelsy, gelsd or gelss, but got '{name}'")
    require_same_dtype(require_matrices(self), b)
    is_vector = b.dim() == 1 or b.shape == self.shape[:-1]
    sides = cast(b.unsqueeze(-1) if is_vector else b, factorisable(self).dtype)

    u, s, v = singular_triplets(self, False)
    kept = significant(s, self, None, tolerance(rcond))
    x = matrix_product(over_values(v, s, kept), matrix_product(u.mH, sides))
    rank = kept.sum(-1)

    real = real_dtype(self.dtype)
    residuals = self.new_zeros([0], dtype=real)
    if name != "gelsy" and self.size(-2) > self.size(-1) and (name == "gels" or bool(kept.all())):
        misses = matrix_product(factorisable(self), x) - sides
        residuals = cast(misses.abs().square().sum(-2), real)
    return (
        cast(x.squeeze(-1) if is_vector else x, self.dtype),
        residuals,
        rank.new_zeros([0]) if name == "gels" else rank,
        cast(s, real) if name in ["gelsd", "gelss"] else self.new_zeros([0], dtype=real),
    )
