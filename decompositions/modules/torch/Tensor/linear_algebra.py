"""The method forms of `torch.norm` and `torch.lu`."""

from typing import List, Literal, Optional, Tuple, Union, overload

import torch
from torch import Tensor
from torch.types import Number


@overload
def norm(
    self: Tensor,
    p: str = "fro",
    dim: Union[int, List[int], None] = None,
    keepdim: bool = False,
    dtype: Optional[torch.dtype] = None,
) -> Tensor:
    return torch.norm(self, p, dim, keepdim, None, dtype)


@overload
def norm(
    self: Tensor,
    p: Optional[Number],
    dim: Union[int, List[int], None] = None,
    keepdim: bool = False,
    dtype: Optional[torch.dtype] = None,
) -> Tensor:
    return torch.norm(self, p, dim, keepdim, None, dtype)


@overload
def lu(
    self: Tensor, pivot: bool = True, get_infos: Literal[False] = False
) -> Tuple[Tensor, Tensor]:
    return torch.lu(self, pivot, False)


@overload
def lu(
    self: Tensor, pivot: bool = True, get_infos: Literal[True] = True
) -> Tuple[Tensor, Tensor, Tensor]:
    return torch.lu(self, pivot, True)
