"""Householder reflections, in the form that `geqrf` leaves them."""

from typing import Tuple

import torch
from taper import register_decomposition
from taper.elimination import substitute
from taper.matrices import factorisable, matrix_product, require_matrices, require_same_dtype
from taper.promotion import cast
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.geqrf.default)
def geqrf(self: Tensor) -> Tuple[Tensor, Tensor]:
    reflectors, scales = prims.reflectors(factorisable(self))
    return cast(reflectors, self.dtype), cast(scales, self.dtype)


def reflected(reflectors: Tensor, tau: Tensor, x: Tensor, adjoint: bool) -> Tensor:
    """`Q @ x`. With the vectors as the columns of V, `Q = I - V @ inv(I + tau * U) @ (tau * V.mH)`,
    where U is the part of `V.mH @ V` above the diagonal."""
    require_same_dtype(require_matrices(reflectors), tau)
    require_same_dtype(reflectors, x)
    rows, count = reflectors.size(-2), tau.size(-1)
    if (
        tau.shape[:-1] != reflectors.shape[:-2]
        or x.shape[:-1] != reflectors.shape[:-1]
        or count > min(rows, reflectors.size(-1))
    ):
        raise RuntimeError(
            f"reflectors of shape {reflectors.shape} and scales of shape {tau.shape} "
            f"do not fit shape {x.shape}"
        )
    below = factorisable(reflectors)[..., :count].tril(-1)
    v = below + torch.eye(rows, count, dtype=below.dtype)
    scales, start = cast(tau, v.dtype).unsqueeze(-1), cast(x, v.dtype)
    coupling, shares = scales * matrix_product(v.mH, v), matrix_product(v.mH, start)
    if adjoint:
        amounts = scales.conj() * substitute(coupling.mH, shares, False, True)
    else:
        amounts = substitute(coupling, scales * shares, True, True)
    return cast(start - matrix_product(v, amounts), x.dtype)


@register_decomposition([aten.linalg_householder_product.default, aten.orgqr.default])
def householder_product(input: Tensor, tau: Tensor) -> Tensor:
    rows, columns = require_matrices(input).size(-2), input.size(-1)
    if rows < columns:
        raise RuntimeError(
            f"expected at least as many rows as columns, but got shape {input.shape}"
        )
    return reflected(
        input, tau, torch.eye(rows, columns, dtype=input.dtype).expand_as(input), False
    )


@register_decomposition(aten.ormqr.default)
def ormqr(self: Tensor, input2: Tensor, input3: Tensor, left: bool, transpose: bool) -> Tensor:
    if left:
        return reflected(self, input2, require_matrices(input3), transpose)
    return reflected(self, input2, require_matrices(input3).mH, not transpose).mH
