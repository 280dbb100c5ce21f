"""What `run_decompositions` turns some public operators into, written in terms of those again."""

from typing import Any, List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.factories import chosen_dtype
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


def factors(A: Tensor) -> Tuple[Tensor, Tensor]:
    lu, pivots, _ = aten.linalg_lu_factor_ex(A)
    return lu, pivots


@register_decomposition(aten._linalg_det.default)
def det(A: Tensor) -> Tuple[Tensor, Tensor, Tensor]:
    lu, pivots = factors(A)
    return aten.linalg_det(A), lu, pivots


@register_decomposition(aten._linalg_slogdet.default)
def slogdet(A: Tensor) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    sign, logarithm = aten.linalg_slogdet(A)
    lu, pivots = factors(A)
    return sign, logarithm, lu, pivots


@register_decomposition(aten._linalg_solve_ex.default)
def solve(
    A: Tensor, B: Tensor, left: bool, check_errors: bool
) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    x, info = aten.linalg_solve_ex(A, B, left=left, check_errors=check_errors)
    lu, pivots = factors(A)
    return x, lu, pivots, info


@register_decomposition(aten._linalg_eigh.default)
def eigh(A: Tensor, UPLO: str, compute_v: bool) -> Tuple[Tensor, Tensor]:
    if not compute_v:
        return aten.linalg_eigvalsh(A, UPLO), A.new_empty([0])
    values, vectors = aten.linalg_eigh(A, UPLO)
    return values, vectors


@register_decomposition(aten._linalg_svd.default)
def svd(
    A: Tensor, full_matrices: bool, compute_uv: bool, driver: Optional[str]
) -> Tuple[Tensor, Tensor, Tensor]:
    if not compute_uv:
        return A.new_empty([0]), aten.linalg_svdvals(A, driver=driver), A.new_empty([0])
    u, s, vh = aten.linalg_svd(A, full_matrices, driver=driver)
    return u, s, vh


def with_new_dims(x: Tensor, dims: List[int], rank: int) -> Tensor:
    for dim in sorted([dim % rank for dim in dims]):
        x = x.unsqueeze(dim)
    return x


@register_decomposition(aten._trilinear.default)
def trilinear(
    i1: Tensor,
    i2: Tensor,
    i3: Tensor,
    expand1: List[int],
    expand2: List[int],
    expand3: List[int],
    sumdim: List[int],
    unroll_dim: int,
) -> Tensor:
    rank = i1.dim() + len(expand1)
    first_two = with_new_dims(i1, expand1, rank) * with_new_dims(i2, expand2, rank)
    terms = first_two * with_new_dims(i3, expand3, rank)
    return terms.sum(sumdim) if len(sumdim) > 0 else terms


@register_decomposition(aten._conj_physical.default)
def conj_physical(self: Tensor) -> Tensor:
    return self.conj_physical().clone()


@register_decomposition(aten.empty_permuted.default)
def empty_permuted(
    size: List[int],
    physical_layout: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    if sorted(physical_layout) != list(range(len(size))):
        raise RuntimeError(f"{physical_layout} is no order for the dimensions of {size}")
    stored = [size[dim] for dim in physical_layout]
    order = [physical_layout.index(dim) for dim in range(len(size))]
    return prims.empty(stored, chosen_dtype(dtype, layout, torch.float32)).permute(order)


@register_decomposition(aten.rrelu_with_noise_functional.default)
def rrelu_and_slopes(
    self: Tensor,
    noise: Tensor,
    lower: Number,
    upper: Number,
    training: bool,
    generator: Optional[Any],
) -> Tuple[Tensor, Tensor]:
    if not training:
        return aten.rrelu(self, lower, upper), noise.clone()
    slopes = -aten.rrelu(torch.full_like(self, -1), lower, upper, True, generator)
    slopes = torch.where(self <= 0, slopes, 1)
    return self * slopes, slopes
