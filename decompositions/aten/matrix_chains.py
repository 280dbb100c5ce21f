"""Products of several matrices, taken in the order that costs least."""

from typing import Dict, List, Tuple

import torch
from taper import register_decomposition
from taper.dims import require_rank
from taper.matrices import matrix_product
from torch import Tensor

aten = torch.ops.aten


def cheapest_splits(sizes: List[int]) -> Dict[int, int]:
    """Where to split each run of a chain, in which matrix `i` is `sizes[i]` by `sizes[i + 1]`.

    The run from `first` up to `last` has the key `first * len(sizes) + last`.
    """
    count = len(sizes)
    costs: Dict[int, float] = {}
    splits: Dict[int, int] = {}
    for length in range(2, count):
        for first in range(count - length):
            last = first + length
            run = first * count + last
            for split in range(first + 1, last):
                cost = float(sizes[first]) * sizes[split] * sizes[last]
                cost += costs.get(first * count + split, 0.0) + costs.get(split * count + last, 0.0)
                if run not in costs or cost < costs[run]:
                    costs[run], splits[run] = cost, split
    return splits


def chain_product(matrices: List[Tensor]) -> Tensor:
    sizes = [x.size(0) for x in matrices] + [matrices[-1].size(1)]
    splits = cheapest_splits(sizes)

    # Lists each run before its halves, and then multiplies in the opposite order.
    pending: List[Tuple[int, int]] = [(0, len(matrices))]
    runs: List[Tuple[int, int]] = []
    while len(pending) > 0:
        first, last = pending.pop()
        if last - first > 1:
            split = splits[first * len(sizes) + last]
            runs.append((first, split))
            pending += [(first, split), (split, last)]

    products = list(matrices)
    while len(runs) > 0:
        first, split = runs.pop()
        products[first] = matrix_product(products[first], products[split])
    return products[0]


@register_decomposition(aten.linalg_multi_dot.default)
def multi_dot(tensors: List[Tensor]) -> Tensor:
    if len(tensors) < 2:
        raise RuntimeError(f"expected at least 2 tensors, but got {len(tensors)}")
    first, last = tensors[0], tensors[-1]
    matrices = [first.unsqueeze(0) if first.dim() == 1 else first] + tensors[1:-1]
    matrices.append(last.unsqueeze(1) if last.dim() == 1 else last)
    result = chain_product([require_rank(x, 2, "each matrix") for x in matrices])
    return result.view(first.shape[:-1] + last.shape[1:])


@register_decomposition(aten.chain_matmul.default)
def chain_matmul(matrices: List[Tensor]) -> Tensor:
    if len(matrices) == 0:
        raise RuntimeError("expected at least 1 matrix")
    result = chain_product([require_rank(x, 2, "each matrix") for x in matrices])
    return result.clone() if len(matrices) == 1 else result
