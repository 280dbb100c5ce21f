"""What the `lower-to` pass writes in place of a number and of a write."""

from typing import Optional

import torch
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


def number_beside(value: Number, other: Optional[Tensor]) -> Tensor:
    """A 0-d tensor that promotes with `other` as the number would."""
    if other is not None and other.dtype != torch.bool:
        return torch.scalar_tensor(value, dtype=torch.result_type(other, value))
    if isinstance(value, bool):
        return torch.scalar_tensor(value, dtype=torch.bool)
    if isinstance(value, int):
        return torch.scalar_tensor(value, dtype=torch.int64)
    if isinstance(value, float):
        return torch.scalar_tensor(value, dtype=torch.float64 if other is None else torch.float32)
    return torch.scalar_tensor(value, dtype=torch.complex128 if other is None else torch.complex64)


def written(target: Tensor, result: Tensor) -> Tensor:
    """What `target` holds after an in-place operator that would otherwise give `result`."""
    return result if result.dtype == target.dtype else aten.copy(target, result)
