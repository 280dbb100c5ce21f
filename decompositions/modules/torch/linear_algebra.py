"""Functions of linear algebra whose signatures are no operator's."""

from typing import List, Literal, Optional, Tuple, Union, overload

import torch
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


def _dim_list(dim: Union[int, List[int], None]) -> Optional[List[int]]:
    if isinstance(dim, int):
        return [dim]
    return dim


def _written(result: Tensor, out: Optional[Tensor]) -> Tensor:
    return result if out is None else out.resize_(result.shape).copy_(result)


@overload
def norm(
    input: Tensor,
    p: str = "fro",
    dim: Union[int, List[int], None] = None,
    keepdim: bool = False,
    out: Optional[Tensor] = None,
    dtype: Optional[torch.dtype] = None,
) -> Tensor:
    dims = _dim_list(dim)
    if p == "fro" and (dims is None or len(dims) <= 2):
        return _written(aten.linalg_vector_norm(input, 2, dims, keepdim, dtype=dtype), out)
    return _written(aten.linalg_norm(input, p, dims, keepdim, dtype=dtype), out)


@overload
def norm(
    input: Tensor,
    p: Optional[Number],
    dim: Union[int, List[int], None] = None,
    keepdim: bool = False,
    out: Optional[Tensor] = None,
    dtype: Optional[torch.dtype] = None,
) -> Tensor:
    dims = _dim_list(dim)
    if p is None:
        return _written(aten.linalg_vector_norm(input, 2, dims, keepdim, dtype=dtype), out)
    return _written(aten.linalg_vector_norm(input, p, dims, keepdim, dtype=dtype), out)


def _contract_ends(a: Tensor, b: Tensor, count: int) -> Tensor:
    """Pairs the last `count` dimensions of `a` with the first of `b`."""
    if count < 0 or count > min(a.dim(), b.dim()):
        raise RuntimeError(f"cannot contract {count} dimensions of shapes {a.shape} and {b.shape}")
    return aten.tensordot(a, b, list(range(-count, 0)), list(range(count)))


@overload
def tensordot(a: Tensor, b: Tensor, dims: int = 2, out: Optional[Tensor] = None) -> Tensor:
    return _written(_contract_ends(a, b, dims), out)


@overload
def tensordot(a: Tensor, b: Tensor, dims: List[List[int]], out: Optional[Tensor] = None) -> Tensor:
    dims_a, dims_b = dims
    return _written(aten.tensordot(a, b, dims_a, dims_b), out)


@overload
def tensordot(a: Tensor, b: Tensor, dims: Tensor, out: Optional[Tensor] = None) -> Tensor:
    if dims.numel() == 1:
        return _written(_contract_ends(a, b, int(dims)), out)
    pair: List[List[int]] = dims.tolist()
    dims_a, dims_b = pair
    return _written(aten.tensordot(a, b, dims_a, dims_b), out)


@overload
def tensordot(a: Tensor, b: Tensor, dims_self: List[int], dims_other: List[int]) -> Tensor:
    return aten.tensordot(a, b, dims_self, dims_other)


@overload
def lu(A: Tensor, pivot: bool = True, get_infos: Literal[False] = False) -> Tuple[Tensor, Tensor]:
    factors, pivots, _ = aten._lu_with_info(A, pivot)
    return factors, pivots


@overload
def lu(
    A: Tensor, pivot: bool = True, get_infos: Literal[True] = True
) -> Tuple[Tensor, Tensor, Tensor]:
    factors, pivots, info = aten._lu_with_info(A, pivot)
    return factors, pivots, info


def _einsum_by_lists(operands: List[Tensor], labels: List[List[int]]) -> Tensor:
    """One more list than operands gives the result's labels."""
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    if any([label < 0 or label >= len(letters) for each in labels for label in each]):
        raise ValueError(f"a subscript must be from 0 to 51, but got {labels}")
    terms = ["".join([letters[label] for label in each]) for each in labels]
    result = "->" + terms[-1] if len(terms) > len(operands) else ""
    return torch.einsum(",".join(terms[: len(operands)]) + result, operands)
