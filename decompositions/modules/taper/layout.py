"""Strides and memory formats: which ones a result has, and copies that have them."""

from typing import List, Optional

import torch
from taper.dims import size_at
from taper.promotion import dtype_name
from torch import Tensor

prims = torch.ops.prims


def contiguous_strides(size: List[int]) -> List[int]:
    strides: List[int] = []
    stride = 1
    for dim in range(len(size) - 1, -1, -1):
        strides.insert(0, stride)
        stride *= max(size[dim], 1)
    return strides


def channels_last_strides(size: List[int]) -> List[int]:
    strides = contiguous_strides(size[:1] + size[2:] + size[1:2])
    return [strides[0], 1] + strides[1:-1]


def format_strides(size: List[int], memory_format: int) -> List[int]:
    """The strides of a new tensor in a memory format."""
    if memory_format == torch.contiguous_format:
        return contiguous_strides(size)
    if memory_format != torch.channels_last and memory_format != torch.channels_last_3d:
        raise RuntimeError(f"memory format {memory_format} is not supported here")
    rank = 4 if memory_format == torch.channels_last else 5
    if len(size) != rank:
        raise RuntimeError(f"this channels-last format needs {rank} dimensions, but got {size}")
    return channels_last_strides(size)


def strides_like(x: Tensor, memory_format: Optional[int]) -> List[int]:
    """The strides of a new tensor shaped like `x`. By default they keep its memory order."""
    if memory_format is not None:
        if memory_format != torch.preserve_format:
            return format_strides(x.size(), memory_format)
    # An elementwise result keeps the order. Its elements are not read, so they are not computed.
    return prims.convert(x, x.dtype).stride()


def copy_with_strides(x: Tensor, strides: List[int]) -> Tensor:
    """A copy of `x` with these strides, which leave no gaps."""
    if strides == contiguous_strides(x.size()):
        return prims.contiguous(x)
    order: List[int] = []
    for dim in range(x.dim()):
        place = 0
        while place < dim and strides[order[place]] >= strides[dim]:
            place += 1
        order.insert(place, dim)
    return prims.view(prims.contiguous(x.permute(order)), x.size(), strides, 0)


def with_strides(x: Tensor, strides: List[int]) -> Tensor:
    """Like `copy_with_strides`, but returns `x` itself if it has them already."""
    return x if x.stride() == strides else copy_with_strides(x, strides)


def is_channels_last(x: Tensor) -> bool:
    """Whether PyTorch takes `x` for a batch of images or volumes with channels innermost.

    Its strides must grow from the channels to the width, the height, the depth and the batch. Those
    of dimensions of size 1 count too, which is how a tensor with one channel can have a format.
    """
    if (x.dim() != 4 and x.dim() != 5) or x.numel() == 0 or x.stride(1) == 0:
        return False
    reach = 0
    for dim in [1, 3, 2, 0] if x.dim() == 4 else [1, 4, 3, 2, 0]:
        # An image of a single element has every format, and counts as row-major.
        if x.stride(dim) < reach or (dim == 0 and reach == x.stride(1)):
            return False
        reach = x.stride(dim) * x.size(dim)
    return True


def in_format_of(result: Tensor, x: Tensor) -> Tensor:
    """`result` channels-last if `x` is, and otherwise row-major, as image operators leave it."""
    if is_channels_last(x):
        return with_strides(result, channels_last_strides(result.size()))
    return result if result.is_contiguous() else prims.contiguous(result)


def repeated(value: Tensor, size: List[int]) -> Tensor:
    """A view of this size, every element of which is the 0-d `value`."""
    return prims.view(value, size, [0] * len(size), 0)


def reversed_view(x: Tensor, dims: List[int]) -> Tensor:
    """`x` backwards along the wrapped `dims`. Its strides are negative, so it must be copied."""
    strides = x.stride()
    offset = 0
    for dim in dims:
        if size_at(x, dim) > 1 and x.numel() > 0:
            offset += (x.size(dim) - 1) * strides[dim]
            strides[dim] = -strides[dim]
    return prims.view(x, x.size(), strides, offset)


def span(size: List[int], strides: List[int]) -> int:
    """How many elements of storage lie from a tensor's first element to its last."""
    if 0 in size:
        return 0
    count = 1
    for dim in range(len(size)):
        count += (size[dim] - 1) * strides[dim]
    return count


def broadcast_size(tensors: List[Tensor]) -> List[int]:
    size: List[int] = []
    for x in tensors:
        size = torch._C._infer_size(size, x.size())
    return size


def described(x: Tensor) -> str:
    """`float32[2, 3]`, for a message."""
    return f"{dtype_name(x.dtype)}{x.size()}"


def is_expanded(x: Tensor) -> bool:
    """Whether a dimension repeats its elements in memory."""
    return (
        any([stride == 0 and size > 1 for size, stride in zip(x.size(), x.stride())])
        and x.numel() > 0
    )
