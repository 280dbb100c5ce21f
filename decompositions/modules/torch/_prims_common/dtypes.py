"""The dtype helpers that decompositions in PyTorch's style use."""

from typing import List, Tuple

import torch
from taper import promotion
from torch import Tensor


def get_computation_dtype(dtype: torch.dtype) -> torch.dtype:
    return promotion.wide_dtype(dtype)


def get_higher_dtype(a: torch.dtype, b: torch.dtype) -> torch.dtype:
    return torch.promote_types(a, b)


def is_boolean_dtype(dtype: torch.dtype) -> bool:
    return dtype == torch.bool


def is_integer_dtype(dtype: torch.dtype) -> bool:
    return promotion.is_integral_dtype(dtype) and dtype != torch.bool


def is_float_dtype(dtype: torch.dtype) -> bool:
    return promotion.is_floating_dtype(dtype)


def is_complex_dtype(dtype: torch.dtype) -> bool:
    return promotion.is_complex_dtype(dtype)


def is_low_precision_dtype(dtype: torch.dtype) -> bool:
    return promotion.is_narrow_dtype(dtype)


def corresponding_real_dtype(dtype: torch.dtype) -> torch.dtype:
    return promotion.real_dtype(dtype)


def corresponding_complex_dtype(dtype: torch.dtype) -> torch.dtype:
    return promotion.complex_dtype(dtype)


def _elementwise_dtypes(operands: List[Tensor], kind: int) -> Tuple[torch.dtype, torch.dtype]:
    """The dtypes to compute in and to give, for an `ELEMENTWISE_TYPE_PROMOTION_KIND`."""
    kinds = [
        "default",
        "no opmath",
        "int to float",
        "always bool",
        "complex to float",
        "bool to long",
    ]
    common = promotion.common_dtype(operands)
    if all([torch.ops.prims.is_number(x) for x in operands]):
        common = torch.result_type(operands[0], operands[-1])
    if kinds[kind] == "int to float":
        common = promotion.floating_dtype(common)
    elif kinds[kind] == "bool to long" and common == torch.bool:
        common = torch.int64

    wide = common if kinds[kind] == "no opmath" else promotion.wide_dtype(common)
    if kinds[kind] == "always bool":
        return wide, torch.bool
    return wide, promotion.real_dtype(common) if kinds[kind] == "complex to float" else common
