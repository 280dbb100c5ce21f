"""Dimensions, lists of sizes, and checks of a tensor's rank.

A dimension counts from the end when negative, and a 0-d tensor accepts 0 and -1.
"""

from typing import List

from torch import Tensor


def wrap_dim(dim: int, rank: int) -> int:
    """`dim` as a position in `range(rank)`, or 0 if the rank is 0."""
    bound = max(rank, 1)
    if dim < -bound or dim >= bound:
        raise IndexError(
            f"dimension out of range (expected to be in [{-bound}, {bound - 1}], but got {dim})"
        )
    return dim + bound if dim < 0 else dim


def wrap_dims(dims: List[int], rank: int) -> List[int]:
    """Each of `dims` wrapped, in the order given. None may appear twice."""
    wrapped: List[int] = []
    for dim in dims:
        position = wrap_dim(dim, rank)
        if position in wrapped:
            raise RuntimeError(f"dimension {position} appears more than once in {dims}")
        wrapped.append(position)
    return wrapped


def other_dims(dims: List[int], rank: int) -> List[int]:
    """The dimensions that are not among the wrapped `dims`, in order."""
    others: List[int] = []
    for dim in range(rank):
        if dim not in dims:
            others.append(dim)
    return others


def size_at(x: Tensor, dim: int) -> int:
    """The size of the wrapped `dim`, which is 1 for a 0-d tensor."""
    return x.size(dim) if x.dim() > 0 else 1


def any_below(values: List[int], limit: int) -> bool:
    """Unlike `min`, it does not ask which is least, which would take a plan for each answer."""
    return any([value < limit for value in values])


def product(sizes: List[int]) -> int:
    result = 1
    for size in sizes:
        result *= size
    return result


def replaced(sizes: List[int], dim: int, size: int) -> List[int]:
    """A copy of `sizes` with `size` at the wrapped `dim`."""
    return sizes[:dim] + [size] + sizes[dim + 1 :]


def removed(sizes: List[int], dim: int) -> List[int]:
    """A copy of `sizes` without the wrapped `dim`."""
    return sizes[:dim] + sizes[dim + 1 :]


def inserted(sizes: List[int], dim: int, size: int) -> List[int]:
    """A copy of `sizes` with `size` added before the wrapped `dim`."""
    return sizes[:dim] + [size] + sizes[dim:]


def along(x: Tensor, dim: int, rank: int) -> Tensor:
    """The vector `x` as a view of `rank` dimensions, all but the wrapped `dim` of size 1."""
    return x.view(replaced([1] * rank, dim, x.numel()))


def require_rank(x: Tensor, rank: int, name: str) -> Tensor:
    """`name` is what the message calls `x`."""
    if x.dim() != rank:
        raise RuntimeError(f"expected {name} to be {rank}-d, but got shape {x.size()}")
    return x


def require_min_rank(x: Tensor, rank: int) -> Tensor:
    if x.dim() < rank:
        raise RuntimeError(f"expected a tensor that is at least {rank}-d, but got shape {x.size()}")
    return x


def require_images(x: Tensor, rank: int) -> Tensor:
    """Channels and `rank` spatial dimensions, after any batch. Only the batch may be empty."""
    if x.dim() != rank + 1 and x.dim() != rank + 2:
        raise RuntimeError(
            f"expected {rank + 1} or {rank + 2} dimensions, but got shape {x.size()}"
        )
    if 0 in x.size()[-rank - 1 :]:
        raise RuntimeError(f"only the batch may be empty, but got shape {x.size()}")
    return x


def per_dim(values: List[int], rank: int, least: int, name: str) -> List[int]:
    """An argument that holds one number for each spatial dimension, or one for them all."""
    if len(values) != 1 and len(values) != rank:
        raise RuntimeError(f"{name} must hold 1 or {rank} numbers, but got {values}")
    if any_below(values, least):
        raise RuntimeError(f"{name} must be at least {least}, but got {values}")
    return values * rank if len(values) == 1 else values
