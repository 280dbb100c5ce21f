"""Conversions and `out=` arguments, for decompositions in PyTorch's style."""

from typing import List, Optional, overload

import torch
from taper.forms import write_out
from taper.promotion import cast, require_dtype
from torch import Tensor


@overload
def _maybe_convert_to_dtype(a: Tensor, dtype: torch.dtype) -> Tensor:
    return cast(a, dtype)


@overload
def _maybe_convert_to_dtype(a: Optional[Tensor], dtype: torch.dtype) -> Optional[Tensor]:
    return None if a is None else cast(a, dtype)


def _maybe_resize_out(out: Tensor, shape: List[int], memory_format: Optional[int] = None) -> Tensor:
    return out if out.size() == shape else out.resize_(shape, memory_format=memory_format)


def _safe_copy_out(*, copy_from: Tensor, copy_to: Tensor, exact_dtype: bool = False) -> Tensor:
    return write_out(
        require_dtype(copy_to, copy_from.dtype, "out") if exact_dtype else copy_to, copy_from
    )
