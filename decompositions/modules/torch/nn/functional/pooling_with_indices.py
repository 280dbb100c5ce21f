"""Max pooling that also gives where each maximum was, and fractional max pooling."""

from typing import List, Literal, Optional, Tuple, overload

import torch
from torch import Tensor
from torch._jit_internal import BroadcastingList1, BroadcastingList2, BroadcastingList3

aten = torch.ops.aten


def max_pool1d_with_indices(
    input: Tensor,
    kernel_size: BroadcastingList1[int],
    stride: Optional[BroadcastingList1[int]] = None,
    padding: BroadcastingList1[int] = 0,
    dilation: BroadcastingList1[int] = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tuple[Tensor, Tensor]:
    steps = kernel_size if stride is None else stride
    return aten.max_pool1d_with_indices(input, kernel_size, steps, padding, dilation, ceil_mode)


def adaptive_max_pool1d_with_indices(
    input: Tensor, output_size: BroadcastingList1[int], return_indices: bool = False
) -> Tuple[Tensor, Tensor]:
    return aten.adaptive_max_pool1d(input, output_size)


def max_pool2d_with_indices(
    input: Tensor,
    kernel_size: BroadcastingList2[int],
    stride: Optional[BroadcastingList2[int]] = None,
    padding: BroadcastingList2[int] = 0,
    dilation: BroadcastingList2[int] = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tuple[Tensor, Tensor]:
    steps = kernel_size if stride is None else stride
    return aten.max_pool2d_with_indices(input, kernel_size, steps, padding, dilation, ceil_mode)


def adaptive_max_pool2d_with_indices(
    input: Tensor, output_size: BroadcastingList2[int], return_indices: bool = False
) -> Tuple[Tensor, Tensor]:
    return aten.adaptive_max_pool2d(input, output_size)


def max_pool3d_with_indices(
    input: Tensor,
    kernel_size: BroadcastingList3[int],
    stride: Optional[BroadcastingList3[int]] = None,
    padding: BroadcastingList3[int] = 0,
    dilation: BroadcastingList3[int] = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tuple[Tensor, Tensor]:
    steps = kernel_size if stride is None else stride
    return aten.max_pool3d_with_indices(input, kernel_size, steps, padding, dilation, ceil_mode)


def adaptive_max_pool3d_with_indices(
    input: Tensor, output_size: BroadcastingList3[int], return_indices: bool = False
) -> Tuple[Tensor, Tensor]:
    return aten.adaptive_max_pool3d(input, output_size)


def _fractional_size(
    x: Tensor, size: Optional[List[int]], ratio: Optional[List[float]]
) -> List[int]:
    if size is not None:
        return size
    if ratio is None:
        raise ValueError("fractional max pooling needs an output_size or an output_ratio")
    return [int(length * share) for length, share in zip(x.size()[-len(ratio) :], ratio)]


def _fractional_samples(x: Tensor, rank: int, given: Optional[Tensor]) -> Tensor:
    if given is not None:
        return given
    size = [x.size(0) if x.dim() == rank + 2 else 1, x.size(-rank - 1), rank]
    return torch.rand(size, dtype=x.dtype, device=x.device)


def fractional_max_pool2d_with_indices(
    input: Tensor,
    kernel_size: BroadcastingList2[int],
    output_size: Optional[BroadcastingList2[int]] = None,
    output_ratio: Optional[BroadcastingList2[float]] = None,
    return_indices: bool = False,
    _random_samples: Optional[Tensor] = None,
) -> Tuple[Tensor, Tensor]:
    size = _fractional_size(input, output_size, output_ratio)
    return aten.fractional_max_pool2d(
        input, kernel_size, size, _fractional_samples(input, 2, _random_samples)
    )


@overload
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: BroadcastingList2[int],
    output_size: Optional[BroadcastingList2[int]] = None,
    output_ratio: Optional[BroadcastingList2[float]] = None,
    return_indices: Literal[False] = False,
    _random_samples: Optional[Tensor] = None,
) -> Tensor:
    return fractional_max_pool2d_with_indices(
        input, kernel_size, output_size, output_ratio, True, _random_samples
    )[0]


@overload
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: BroadcastingList2[int],
    output_size: Optional[BroadcastingList2[int]] = None,
    output_ratio: Optional[BroadcastingList2[float]] = None,
    return_indices: Literal[True] = True,
    _random_samples: Optional[Tensor] = None,
) -> Tuple[Tensor, Tensor]:
    return fractional_max_pool2d_with_indices(
        input, kernel_size, output_size, output_ratio, True, _random_samples
    )


def fractional_max_pool3d_with_indices(
    input: Tensor,
    kernel_size: BroadcastingList3[int],
    output_size: Optional[BroadcastingList3[int]] = None,
    output_ratio: Optional[BroadcastingList3[float]] = None,
    return_indices: bool = False,
    _random_samples: Optional[Tensor] = None,
) -> Tuple[Tensor, Tensor]:
    size = _fractional_size(input, output_size, output_ratio)
    return aten.fractional_max_pool3d(
        input, kernel_size, size, _fractional_samples(input, 3, _random_samples)
    )


@overload
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: BroadcastingList3[int],
    output_size: Optional[BroadcastingList3[int]] = None,
    output_ratio: Optional[BroadcastingList3[float]] = None,
    return_indices: Literal[False] = False,
    _random_samples: Optional[Tensor] = None,
) -> Tensor:
    return fractional_max_pool3d_with_indices(
        input, kernel_size, output_size, output_ratio, True, _random_samples
    )[0]


@overload
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: BroadcastingList3[int],
    output_size: Optional[BroadcastingList3[int]] = None,
    output_ratio: Optional[BroadcastingList3[float]] = None,
    return_indices: Literal[True] = True,
    _random_samples: Optional[Tensor] = None,
) -> Tuple[Tensor, Tensor]:
    return fractional_max_pool3d_with_indices(
        input, kernel_size, output_size, output_ratio, True, _random_samples
    )
