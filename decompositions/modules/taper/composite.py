"""What sparse, nested and quantised tensors share. `core/composite.h` lists their parts."""

from typing import List

import torch
from torch import Tensor

prims = torch.ops.prims


def kinds() -> List[str]:
    return ["dense", "coo", "coalesced", "csr", "csc", "nested", "quantised"]


def kind_of(x: Tensor) -> str:
    return kinds()[prims.kind(x)]


def wrap(kind: str, size: List[int], parts: List[Tensor]) -> Tensor:
    return prims.wrap(kinds().index(kind), size, parts)


def parts_as(x: Tensor, wanted: List[str], name: str) -> List[Tensor]:
    if kind_of(x) not in wanted:
        raise RuntimeError(f"expected {name} tensor, but got a {kind_of(x)} one")
    return prims.parts(x)


def values_of(x: Tensor) -> Tensor:
    return prims.parts(x)[0]


def with_values(x: Tensor, values: Tensor) -> Tensor:
    return prims.wrap(prims.kind(x), x.shape, [values] + prims.parts(x)[1:])
