"""The shape helpers that decompositions in PyTorch's style use."""

from typing import List, overload

import torch
from taper.dims import product, wrap_dim
from taper.layout import contiguous_strides, is_channels_last
from torch import Tensor


def canonicalize_dim(rank: int, idx: int, wrap_scalar: bool = True) -> int:
    if rank == 0 and not wrap_scalar:
        raise IndexError(f"dimension {idx} was given for a tensor with no dimensions")
    return wrap_dim(idx, rank)


@overload
def canonicalize_dims(rank: int, indices: int, wrap_scalar: bool = True) -> int:
    return canonicalize_dim(rank, indices, wrap_scalar)


@overload
def canonicalize_dims(rank: int, indices: List[int], wrap_scalar: bool = True) -> List[int]:
    return [canonicalize_dim(rank, index, wrap_scalar) for index in indices]


def suggest_memory_format(x: Tensor) -> torch.memory_format:
    if not is_channels_last(x):
        return torch.contiguous_format
    return torch.channels_last if x.dim() == 4 else torch.channels_last_3d


def make_contiguous_strides_for(shape: List[int]) -> List[int]:
    return contiguous_strides(shape)


def prod(xs: List[int]) -> int:
    return product(xs)


def is_same_shape(a: List[int], b: List[int]) -> bool:
    return a == b


def _compared(tensors: List[Tensor], allows_scalars: bool) -> List[Tensor]:
    return [x for x in tensors if not (allows_scalars and x.dim() == 0 and x.is_cpu)]


def check_same_shape(tensors: List[Tensor], *, allow_cpu_scalar_tensors: bool) -> None:
    shapes = [x.size() for x in _compared(tensors, allow_cpu_scalar_tensors)]
    if any([shape != shapes[0] for shape in shapes]):
        raise RuntimeError(f"expected tensors of one shape, but got {shapes}")


def check_same_device(tensors: List[Tensor], *, allow_cpu_scalar_tensors: bool) -> None:
    devices = [x.device for x in _compared(tensors, allow_cpu_scalar_tensors)]
    if any([device != devices[0] for device in devices]):
        raise RuntimeError(f"expected tensors on one device, but got {devices}")


def alert_not_deterministic(caller: str) -> None:
    """All of Taper's operators are deterministic."""
