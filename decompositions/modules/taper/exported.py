"""What the code of an exported program calls, besides operators."""

from typing import List, Optional, overload

import torch
from taper.promotion import dtype_name
from torch import Tensor


def assert_scalar(self: bool, assert_msg: str) -> None:
    if not self:
        raise RuntimeError(assert_msg)


def assert_async(self: Tensor, assert_msg: str = "an assertion failed") -> None:
    assert_scalar(bool(self), assert_msg)


def assert_tensor_metadata(
    a: Tensor,
    size: Optional[List[int]] = None,
    stride: Optional[List[int]] = None,
    dtype: Optional[torch.dtype] = None,
    device: Optional[torch.device] = None,
    layout: Optional[int] = None,
) -> None:
    """Strides and devices say how the export ran, and bind no later run."""
    if size is not None and a.size() != size:
        raise ValueError(f"a tensor has shape {a.size()}, but the program was exported for {size}")
    if dtype is not None and a.dtype != dtype:
        wanted = dtype_name(dtype)
        raise ValueError(
            f"a tensor is {dtype_name(a.dtype)}, but the program was exported for {wanted}"
        )


def sym_constrain_range(size: int, min: Optional[int] = None, max: Optional[int] = None) -> None:
    if min is not None and size < min:
        raise ValueError(f"a size is {size}, but the program was exported for at least {min}")
    if max is not None and size > max:
        raise ValueError(f"a size is {size}, but the program was exported for at most {max}")


def sym_constrain_range_for_size(
    size: int, min: Optional[int] = None, max: Optional[int] = None
) -> None:
    sym_constrain_range(size, 0 if min is None else min, max)


def linalg_check_errors(info: Tensor, api_name: str, is_matrix: bool) -> None:
    if bool(info.any()):
        raise RuntimeError(f"{api_name}: a matrix is singular or could not be factorised")


def print_line(s: str) -> None:
    print(s)


def _autocast(x: Tensor, dtype: torch.dtype) -> Tensor:
    return x.to(dtype) if x.is_floating_point() and x.dtype != torch.float64 else x


@overload
def autocast(x: Tensor, dtype: torch.dtype) -> Tensor:
    return _autocast(x, dtype)


@overload
def autocast(x: List[Tensor], dtype: torch.dtype) -> List[Tensor]:
    return [_autocast(item, dtype) for item in x]
