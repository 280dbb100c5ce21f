"""What stands in for a nested tensor that was made from a padded batch and its mask.

The batch is (rows, length, width). Its padding is (rows, length), or None if it is a plain tensor.
"""

from typing import List, Optional, Tuple

import torch
from torch import Tensor


def padding_of(batch: Tensor, keep: Tensor, check: bool) -> Tensor:
    if check and not torch.ops.aten._nested_tensor_from_mask_left_aligned(batch, keep):
        raise RuntimeError("the mask must keep the start of each row, with no gaps")
    return torch.ones_like(keep, dtype=torch.int64).cumsum(1) > keep.sum(1, keepdim=True)


def fill(batch: Tensor, padding: Tensor, value: float) -> Tensor:
    return batch.masked_fill(padding.unsqueeze(-1), value)


def is_nested(padding: Optional[Tensor]) -> bool:
    return padding is not None


def require_plain(padding: Optional[Tensor], use: str) -> None:
    if padding is not None:
        raise NotImplementedError(f"{use} is not supported for a nested tensor")


def layer_mask(
    padding: Optional[Tensor], mask: Optional[Tensor], kind: Optional[int]
) -> Tuple[Optional[Tensor], Optional[int]]:
    if padding is None:
        return mask, kind
    if mask is not None:
        raise RuntimeError("a nested tensor takes no mask")
    return padding, 1


def pad(
    batch: Tensor, padding: Optional[Tensor], value: float, size: Optional[List[int]]
) -> Tensor:
    if padding is None:
        raise RuntimeError("expected a nested tensor")
    filled = fill(batch, padding, value)
    if size is not None and size == batch.size():
        return filled
    longest = int((~padding).sum(1).max())
    least = [batch.size(0), longest, batch.size(2)]
    wanted = least if size is None else size
    extra = [have - need for have, need in zip(wanted, least)]
    if len(wanted) != 3 or min(extra) < 0 or extra[0] != 0:
        raise RuntimeError(f"cannot pad rows of shape {least} to {wanted}")
    return torch.constant_pad_nd(filled[:, :longest], [0, extra[2], 0, extra[1]], value)
