"""The conversions of `torch._prims`."""

import torch
from torch import Tensor


def convert_element_type(a: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.ops.prims.convert(a, dtype)


def device_put(a: Tensor, device: torch.device, non_blocking: bool = False) -> Tensor:
    return a.to(device)
