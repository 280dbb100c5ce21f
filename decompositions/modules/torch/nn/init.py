"""Functions that fill a tensor in place with initial weights."""

import math
from typing import Any, Optional

import torch
from taper.dims import product, require_min_rank, require_rank
from torch import Tensor


def uniform_(
    tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Optional[Any] = None
) -> Tensor:
    return tensor.uniform_(a, b, generator=generator)


def normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Optional[Any] = None
) -> Tensor:
    return tensor.normal_(mean, std, generator=generator)


def constant_(tensor: Tensor, val: float) -> Tensor:
    return tensor.fill_(val)


def ones_(tensor: Tensor) -> Tensor:
    return tensor.fill_(1)


def zeros_(tensor: Tensor) -> Tensor:
    return tensor.zero_()


def eye_(tensor: Tensor) -> Tensor:
    rows, columns = require_rank(tensor, 2, "the tensor").size()
    return tensor.copy_(torch.eye(rows, columns))


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Optional[Any] = None,
) -> Tensor:
    """Inverts the distribution function at points that are uniform between those of the bounds."""
    scale = std * math.sqrt(2.0)
    points = tensor.new_empty(tensor.size(), dtype=torch.float64)
    points.uniform_(math.erf((a - mean) / scale), math.erf((b - mean) / scale), generator=generator)
    return tensor.copy_((mean + scale * points.erfinv()).clamp(a, b))


def calculate_gain(nonlinearity: str, param: Optional[float] = None) -> float:
    if nonlinearity == "leaky_relu":
        slope = 0.01 if param is None else param
        return math.sqrt(2.0 / (1.0 + slope * slope))
    if nonlinearity.startswith("conv"):
        return 1.0
    gains = {"linear": 1.0, "sigmoid": 1.0, "tanh": 5 / 3, "relu": math.sqrt(2.0), "selu": 0.75}
    if nonlinearity not in gains:
        raise ValueError(f"there is no gain for nonlinearity '{nonlinearity}'")
    return gains[nonlinearity]


def _fan(weight: Tensor, mode: str) -> int:
    """How many inputs feed each output, or the reverse. An empty weight counts as having one."""
    if mode != "fan_in" and mode != "fan_out":
        raise ValueError(f"mode must be 'fan_in' or 'fan_out', but got '{mode}'")
    sizes = require_min_rank(weight, 2).size()
    return max(sizes[1 if mode == "fan_in" else 0] * product(sizes[2:]), 1)


def _xavier_std(weight: Tensor, gain: float) -> float:
    return gain * math.sqrt(2.0 / (_fan(weight, "fan_in") + _fan(weight, "fan_out")))


def _uniform_with_std_(tensor: Tensor, std: float, generator: Any) -> Tensor:
    return tensor.uniform_(-math.sqrt(3.0) * std, math.sqrt(3.0) * std, generator=generator)


def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Optional[Any] = None) -> Tensor:
    return _uniform_with_std_(tensor, _xavier_std(tensor, gain), generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Optional[Any] = None) -> Tensor:
    return tensor.normal_(0.0, _xavier_std(tensor, gain), generator=generator)


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0.0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Optional[Any] = None,
) -> Tensor:
    return _uniform_with_std_(
        tensor, calculate_gain(nonlinearity, a) / math.sqrt(_fan(tensor, mode)), generator
    )


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0.0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Optional[Any] = None,
) -> Tensor:
    return tensor.normal_(
        0.0, calculate_gain(nonlinearity, a) / math.sqrt(_fan(tensor, mode)), generator=generator
    )
