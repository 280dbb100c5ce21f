"""Pooling, and windows as columns. A stride of None is the kernel's size."""

from typing import List, Literal, Optional, Tuple, overload

import torch
from taper.dims import product
from torch import Tensor
from torch._jit_internal import BroadcastingList1, BroadcastingList2, BroadcastingList3
from torch.nn.modules.utils import _pair, _single, _triple

__all__ = ["_pair", "_single", "_triple"]

aten = torch.ops.aten


@overload
def max_pool1d(
    input: Tensor,
    kernel_size: BroadcastingList1[int],
    stride: Optional[BroadcastingList1[int]] = None,
    padding: BroadcastingList1[int] = 0,
    dilation: BroadcastingList1[int] = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor:
    steps = kernel_size if stride is None else stride
    return aten.max_pool1d(input, kernel_size, steps, padding, dilation, ceil_mode)


@overload
def max_pool1d(
    input: Tensor,
    kernel_size: BroadcastingList1[int],
    stride: Optional[BroadcastingList1[int]] = None,
    padding: BroadcastingList1[int] = 0,
    dilation: BroadcastingList1[int] = 1,
    ceil_mode: bool = False,
    return_indices: Literal[True] = True,
) -> Tuple[Tensor, Tensor]:
    steps = kernel_size if stride is None else stride
    return aten.max_pool1d_with_indices(input, kernel_size, steps, padding, dilation, ceil_mode)


@overload
def max_pool2d(
    input: Tensor,
    kernel_size: BroadcastingList2[int],
    stride: Optional[BroadcastingList2[int]] = None,
    padding: BroadcastingList2[int] = 0,
    dilation: BroadcastingList2[int] = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor:
    steps = kernel_size if stride is None else stride
    return aten.max_pool2d(input, kernel_size, steps, padding, dilation, ceil_mode)


@overload
def max_pool2d(
    input: Tensor,
    kernel_size: BroadcastingList2[int],
    stride: Optional[BroadcastingList2[int]] = None,
    padding: BroadcastingList2[int] = 0,
    dilation: BroadcastingList2[int] = 1,
    ceil_mode: bool = False,
    return_indices: Literal[True] = True,
) -> Tuple[Tensor, Tensor]:
    steps = kernel_size if stride is None else stride
    return aten.max_pool2d_with_indices(input, kernel_size, steps, padding, dilation, ceil_mode)


@overload
def max_pool3d(
    input: Tensor,
    kernel_size: BroadcastingList3[int],
    stride: Optional[BroadcastingList3[int]] = None,
    padding: BroadcastingList3[int] = 0,
    dilation: BroadcastingList3[int] = 1,
    ceil_mode: bool = False,
    return_indices: Literal[False] = False,
) -> Tensor:
    steps = kernel_size if stride is None else stride
    return aten.max_pool3d(input, kernel_size, steps, padding, dilation, ceil_mode)


@overload
def max_pool3d(
    input: Tensor,
    kernel_size: BroadcastingList3[int],
    stride: Optional[BroadcastingList3[int]] = None,
    padding: BroadcastingList3[int] = 0,
    dilation: BroadcastingList3[int] = 1,
    ceil_mode: bool = False,
    return_indices: Literal[True] = True,
) -> Tuple[Tensor, Tensor]:
    steps = kernel_size if stride is None else stride
    return aten.max_pool3d_with_indices(input, kernel_size, steps, padding, dilation, ceil_mode)


@overload
def adaptive_max_pool1d(
    input: Tensor, output_size: BroadcastingList1[int], return_indices: Literal[False] = False
) -> Tensor:
    return aten.adaptive_max_pool1d(input, output_size)[0]


@overload
def adaptive_max_pool1d(
    input: Tensor, output_size: BroadcastingList1[int], return_indices: Literal[True] = True
) -> Tuple[Tensor, Tensor]:
    return aten.adaptive_max_pool1d(input, output_size)


@overload
def adaptive_max_pool2d(
    input: Tensor, output_size: BroadcastingList2[int], return_indices: Literal[False] = False
) -> Tensor:
    return aten.adaptive_max_pool2d(input, output_size)[0]


@overload
def adaptive_max_pool2d(
    input: Tensor, output_size: BroadcastingList2[int], return_indices: Literal[True] = True
) -> Tuple[Tensor, Tensor]:
    return aten.adaptive_max_pool2d(input, output_size)


@overload
def adaptive_max_pool3d(
    input: Tensor, output_size: BroadcastingList3[int], return_indices: Literal[False] = False
) -> Tensor:
    return aten.adaptive_max_pool3d(input, output_size)[0]


@overload
def adaptive_max_pool3d(
    input: Tensor, output_size: BroadcastingList3[int], return_indices: Literal[True] = True
) -> Tuple[Tensor, Tensor]:
    return aten.adaptive_max_pool3d(input, output_size)


def avg_pool1d(
    input: Tensor,
    kernel_size: BroadcastingList1[int],
    stride: Optional[BroadcastingList1[int]] = None,
    padding: BroadcastingList1[int] = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    steps = kernel_size if stride is None else stride
    return aten.avg_pool1d(input, kernel_size, steps, padding, ceil_mode, count_include_pad)


def avg_pool2d(
    input: Tensor,
    kernel_size: BroadcastingList2[int],
    stride: Optional[BroadcastingList2[int]] = None,
    padding: BroadcastingList2[int] = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: Optional[int] = None,
) -> Tensor:
    steps = kernel_size if stride is None else stride
    return aten.avg_pool2d(
        input, kernel_size, steps, padding, ceil_mode, count_include_pad, divisor_override
    )


def avg_pool3d(
    input: Tensor,
    kernel_size: BroadcastingList3[int],
    stride: Optional[BroadcastingList3[int]] = None,
    padding: BroadcastingList3[int] = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: Optional[int] = None,
) -> Tensor:
    steps = kernel_size if stride is None else stride
    return aten.avg_pool3d(
        input, kernel_size, steps, padding, ceil_mode, count_include_pad, divisor_override
    )


def _sizes_or_kept(x: Tensor, sizes: List[Optional[int]]) -> List[int]:
    """None keeps the size that `x` has."""
    return [x.size(dim - len(sizes)) if size is None else size for dim, size in enumerate(sizes)]


def adaptive_avg_pool1d(input: Tensor, output_size: BroadcastingList1[int]) -> Tensor:
    return aten.adaptive_avg_pool1d(input, output_size)


@overload
def adaptive_avg_pool2d(input: Tensor, output_size: BroadcastingList2[int]) -> Tensor:
    return aten.adaptive_avg_pool2d(input, output_size)


@overload
def adaptive_avg_pool2d(input: Tensor, output_size: List[Optional[int]]) -> Tensor:
    return aten.adaptive_avg_pool2d(input, _sizes_or_kept(input, output_size))


@overload
def adaptive_avg_pool3d(input: Tensor, output_size: BroadcastingList3[int]) -> Tensor:
    return aten.adaptive_avg_pool3d(input, output_size)


@overload
def adaptive_avg_pool3d(input: Tensor, output_size: List[Optional[int]]) -> Tensor:
    return aten.adaptive_avg_pool3d(input, _sizes_or_kept(input, output_size))


def lp_pool1d(
    input: Tensor,
    norm_type: float,
    kernel_size: BroadcastingList1[int],
    stride: Optional[BroadcastingList1[int]] = None,
    ceil_mode: bool = False,
) -> Tensor:
    steps = kernel_size if stride is None else stride
    means = aten.avg_pool1d(input.pow(norm_type), kernel_size, steps, 0, ceil_mode)
    return (means * product(kernel_size)).pow(1.0 / norm_type)


def lp_pool2d(
    input: Tensor,
    norm_type: float,
    kernel_size: BroadcastingList2[int],
    stride: Optional[BroadcastingList2[int]] = None,
    ceil_mode: bool = False,
) -> Tensor:
    steps = kernel_size if stride is None else stride
    means = aten.avg_pool2d(input.pow(norm_type), kernel_size, steps, 0, ceil_mode)
    return (means * product(kernel_size)).pow(1.0 / norm_type)


def lp_pool3d(
    input: Tensor,
    norm_type: float,
    kernel_size: BroadcastingList3[int],
    stride: Optional[BroadcastingList3[int]] = None,
    ceil_mode: bool = False,
) -> Tensor:
    steps = kernel_size if stride is None else stride
    means = aten.avg_pool3d(input.pow(norm_type), kernel_size, steps, 0, ceil_mode)
    return (means * product(kernel_size)).pow(1.0 / norm_type)


def _unpooled_size(
    x: Tensor,
    kernel: List[int],
    stride: Optional[List[int]],
    padding: List[int],
    size: Optional[List[int]],
) -> List[int]:
    """The size that was pooled: the smallest that fits, unless a nearby one is given."""
    rank = len(kernel)
    steps = kernel if stride is None else stride
    least = [(x.size(d - rank) - 1) * steps[d] + kernel[d] - 2 * padding[d] for d in range(rank)]
    if size is None:
        return least
    if len(size) != rank and len(size) != rank + 2:
        raise ValueError(f"output_size must hold {rank} or {rank + 2} sizes, but got {size}")
    for dim in range(rank):
        if abs(size[dim - rank] - least[dim]) >= steps[dim]:
            raise ValueError(f"output_size {size} is a stride or more away from {least}")
    return size[-rank:]


def max_unpool1d(
    input: Tensor,
    indices: Tensor,
    kernel_size: BroadcastingList1[int],
    stride: Optional[BroadcastingList1[int]] = None,
    padding: BroadcastingList1[int] = 0,
    output_size: Optional[List[int]] = None,
) -> Tensor:
    size = _unpooled_size(input, kernel_size, stride, padding, output_size)
    column = aten.max_unpool2d(input.unsqueeze(-1), indices.unsqueeze(-1), size + [1])
    return column.squeeze(-1).contiguous()


def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: BroadcastingList2[int],
    stride: Optional[BroadcastingList2[int]] = None,
    padding: BroadcastingList2[int] = 0,
    output_size: Optional[List[int]] = None,
) -> Tensor:
    size = _unpooled_size(input, kernel_size, stride, padding, output_size)
    return aten.max_unpool2d(input, indices, size)


def max_unpool3d(
    input: Tensor,
    indices: Tensor,
    kernel_size: BroadcastingList3[int],
    stride: Optional[BroadcastingList3[int]] = None,
    padding: BroadcastingList3[int] = 0,
    output_size: Optional[List[int]] = None,
) -> Tensor:
    size = _unpooled_size(input, kernel_size, stride, padding, output_size)
    return aten.max_unpool3d(input, indices, size, kernel_size, padding)


def unfold(
    input: Tensor,
    kernel_size: BroadcastingList2[int],
    dilation: BroadcastingList2[int] = 1,
    padding: BroadcastingList2[int] = 0,
    stride: BroadcastingList2[int] = 1,
) -> Tensor:
    return aten.im2col(input, kernel_size, dilation, padding, stride)


def fold(
    input: Tensor,
    output_size: BroadcastingList2[int],
    kernel_size: BroadcastingList2[int],
    dilation: BroadcastingList2[int] = 1,
    padding: BroadcastingList2[int] = 0,
    stride: BroadcastingList2[int] = 1,
) -> Tensor:
    return aten.col2im(input, output_size, kernel_size, dilation, padding, stride)
