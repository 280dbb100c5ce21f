"""Tensors as batches of matrices: checks of their shapes, and their product."""

from typing import List, Optional, Tuple

import torch
from taper.dims import product
from taper.promotion import cast, dtype_name, is_integral, require_not_bool, to_double, widen
from torch import Tensor

prims = torch.ops.prims


def require_matrices(x: Tensor) -> Tensor:
    if x.dim() < 2:
        raise RuntimeError(f"expected a matrix or a batch of them, but got shape {x.shape}")
    return x


def require_square(x: Tensor) -> Tensor:
    if require_matrices(x).size(-1) != x.size(-2):
        raise RuntimeError(f"expected square matrices, but got shape {x.shape}")
    return x


def require_same_dtype(a: Tensor, b: Tensor) -> None:
    if a.dtype != b.dtype:
        raise RuntimeError(
            f"expected operands of one dtype, but got {dtype_name(a.dtype)} and "
            f"{dtype_name(b.dtype)}"
        )


def factorisable(x: Tensor) -> Tensor:
    """Matrices in double precision, unless they are float32 and so large that time matters."""
    if is_integral(x) or x.element_size() < 4:
        raise RuntimeError(
            f"expected a float32, float64 or complex tensor, but got {dtype_name(x.dtype)}"
        )
    is_large = require_matrices(x).size(-2) > 64 and x.size(-1) > 64
    return x if is_large and x.dtype == torch.float32 else to_double(x)


def common_batch(a: Tensor, b: Tensor) -> List[int]:
    return torch._C._infer_size(a.shape[:-2], b.shape[:-2])


def with_batch(x: Tensor, batch: List[int]) -> Tensor:
    return x.expand(batch + x.shape[-2:])


def identity_like(x: Tensor) -> Tensor:
    """An expanded view of the identity, for each of the square matrices `x`."""
    return torch.eye(x.size(-1), dtype=x.dtype).expand(x.shape)


def suits_a_kernel(a: Tensor, b: Tensor, batch: List[int]) -> bool:
    """Whether a multiply and a sum, which fuse with their neighbours, beat a library call."""
    rows, inner, columns = a.size(-2), a.size(-1), b.size(-1)
    if is_integral(a) or inner <= 1 or inner * columns <= 16 or (rows == 1 and columns == 1):
        return True
    work = rows * inner * columns
    if a.is_cuda:
        return work <= 512 or product(batch) * work <= 4096
    # On the CPU, a rule by the count of rows would cost a varying batch another plan.
    return columns == 1 and product(batch) * work <= 2048


def library_operand(x: Tensor) -> Tensor:
    if x.is_cuda:  # Its tensor cores take half and bfloat16.
        return to_double(x) if x.is_complex() else x
    return widen(x)


def as_real_operands(left: Tensor, right: Tensor) -> Tuple[Tensor, Tensor]:
    """Their product holds the parts of the complex one: each element of `right` is a 2x2 matrix."""
    upper = torch.stack([right.real, right.imag], -1).flatten(-2)
    lower = torch.stack([-right.imag, right.real], -1).flatten(-2)
    pairs = torch.view_as_real(left.contiguous()).flatten(-2)
    return pairs, torch.stack([upper, lower], -2).flatten(-3, -2)


def product_as(
    dtype: torch.dtype, left: Tensor, right: Tensor, bias: Optional[Tensor] = None
) -> Tensor:
    """`left @ right`, plus the vector `bias` on each row. `dtype` is theirs, or the widened one."""
    require_same_dtype(require_not_bool(left), right)
    if left.size(-1) != right.size(-2):
        raise RuntimeError(
            f"cannot multiply {left.size(-2)}x{left.size(-1)} and "
            f"{right.size(-2)}x{right.size(-1)} matrices"
        )

    batch = common_batch(left, right)
    if suits_a_kernel(left, right, batch):
        terms = widen(left).unsqueeze(-1) * widen(right).unsqueeze(-3)
        total = prims.reduce(terms, [terms.dim() - 2], "sum").squeeze(-2)
        return cast(total if bias is None else total + widen(bias), dtype)

    if left.is_complex() and not left.is_cuda:
        pairs, blocks = as_real_operands(left, right)
        total = torch.view_as_complex(
            torch.matmul(pairs, blocks).unflatten(-1, [right.size(-1), 2])
        )
        return total if bias is None else total + bias
    sizes = batch + [left.size(-2), right.size(-1)]
    if right.size(-1) == 1 and bias is None and not left.is_cuda:
        left, right = right.mT, left.mT  # A tile's vectors run along the rows of its result.

    # The CPU widens half and bfloat16 as it reads them.
    x, y = library_operand(left), library_operand(right) if right.is_cuda else right
    if product(y.shape[:-2]) == 1:
        # One tall product runs faster than a batch of them.
        x, y = x.flatten(0, -2), y.flatten(0, -2)
    x, y = with_batch(x, common_batch(x, y)), with_batch(y, common_batch(x, y))

    if not x.is_cuda:
        result = prims.matmul(x, y, None if bias is None else library_operand(bias)).view(sizes)
    elif x.element_size() == 2 and (bias is not None or dtype != x.dtype):
        result = prims.wide_matmul(x, y).view(sizes)
    else:
        result = prims.matmul(x, y, None).view(sizes)
    # cuBLAS would need a pass over the result for the bias, where the next kernel needs none.
    return cast(result + bias if bias is not None and x.is_cuda else result, dtype)


def wide_product(left: Tensor, right: Tensor, bias: Optional[Tensor] = None) -> Tensor:
    """`left @ right`, plus the vector `bias` on each row. Half and bfloat16 give float32."""
    return product_as(widen(left).dtype, left, right, bias)


def matrix_product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, for operands of two or more dimensions. The result is row-major."""
    return product_as(left.dtype, left, right)
