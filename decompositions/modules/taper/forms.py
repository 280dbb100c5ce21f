"""What the in-place, `out=`, number and copying forms of an operator add to it."""

from typing import List, Optional

import torch
from taper.promotion import cast, dtype_name, require_dtype
from torch import Tensor
from torch.types import Number

prims = torch.ops.prims


def require_castable(result: Tensor, target: Tensor) -> None:
    if not torch.can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"result type {dtype_name(result.dtype)} can't be cast to the desired output type "
            f"{dtype_name(target.dtype)}"
        )


def write_in_place(target: Tensor, result: Tensor) -> Tensor:
    if result.shape != target.shape:
        raise RuntimeError(
            f"output with shape {target.shape} doesn't match the broadcast shape {result.shape}"
        )
    if result.dtype != target.dtype:
        require_castable(result, target)
    return prims.copy_(target, cast(result, target.dtype))


def become_view(target: Tensor, view: Tensor) -> Tensor:
    prims.set_(target, view)
    return target


def write_out(out: Tensor, result: Tensor) -> Tensor:
    """An `out` of another shape is resized."""
    require_castable(result, out)
    if result.shape != out.shape:
        for size, stride in zip(out.shape, out.stride()):
            if size > 1 and stride == 0:
                raise RuntimeError("cannot resize an out whose elements share memory")
        return become_view(out, prims.convert(result, out.dtype))
    return prims.copy_(out, cast(result, out.dtype))


def move_out(out: Tensor, result: Tensor) -> Tensor:
    return write_out(require_dtype(out, result.dtype, "out"), result)


def copy_to_write(x: Tensor) -> Tensor:
    return x.clone()


def copy_view(view: Tensor) -> Tensor:
    return prims.contiguous(view)


def copy_views(views: List[Tensor]) -> List[Tensor]:
    return [prims.contiguous(view) for view in views]


def dtype_for_out(dtype: Optional[torch.dtype], out: Tensor) -> torch.dtype:
    return out.dtype if dtype is None else dtype


def optional_number(value: Optional[Number]) -> Optional[Tensor]:
    if value is None:
        return None
    return prims.number(value)


def common_length(lengths: List[int]) -> int:
    if min(lengths) != max(lengths) or lengths[0] == 0:
        raise RuntimeError(f"expected lists of one length above 0, but got lengths {lengths}")
    return lengths[0]
