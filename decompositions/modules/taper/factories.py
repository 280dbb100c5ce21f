"""The arguments of operators that make tensors: their options, and the numbers to fill with."""

from typing import List, Optional

import torch
from taper.layout import repeated
from taper.promotion import constant
from torch import Tensor
from torch.types import Number

prims = torch.ops.prims


def chosen_dtype(
    dtype: Optional[torch.dtype], layout: Optional[int], default: torch.dtype
) -> torch.dtype:
    """The dtype that a factory's options ask for, once the layout is checked.

    No decomposition heeds its `device`: its tensors have been moved there, and new ones go there.
    """
    if layout is not None:
        if layout != torch.strided:
            raise RuntimeError(f"layout {layout} is not supported: tensors are strided")
    return default if dtype is None else dtype


def default_dtype(value: Tensor) -> torch.dtype:
    """The dtype of a tensor made from the number that `value` wraps."""
    if value.is_complex():
        return torch.complex64
    return torch.float32 if value.is_floating_point() else value.dtype


def largest_integer(dtype: torch.dtype) -> int:
    if dtype == torch.int64:
        return 0x7FFFFFFFFFFFFFFF
    if dtype == torch.int32:
        return 0x7FFFFFFF
    if dtype == torch.int16:
        return 0x7FFF
    if dtype == torch.int8:
        return 0x7F
    return 0xFF if dtype == torch.uint8 else 1


def smallest_integer(dtype: torch.dtype) -> int:
    return 0 if dtype == torch.uint8 or dtype == torch.bool else -largest_integer(dtype) - 1


def filled(size: List[int], value: Number, dtype: torch.dtype) -> Tensor:
    """A new row-major tensor, every element of which is `value`."""
    return prims.contiguous(repeated(constant(value, dtype), size))
