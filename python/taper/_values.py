"""The conversions that the extension leaves to Python. Only a caller imports PyTorch."""

import dataclasses
import enum
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

DTYPE_CODES = {
    **dict(uint8=0, int8=1, int16=2, int32=3, int64=4, float16=5, float32=6, float64=7),
    **dict(complex64=9, complex128=10, bool=11, bfloat16=15),
}


def plain(value: Any) -> tuple[Any, bool]:
    """A simpler value that means the same, and whether this one was PyTorch's."""
    torch: Any = sys.modules.get("torch")
    if torch is not None:
        if isinstance(value, torch.Tensor):
            return _capsule_of_tensor(torch, value), True
        if isinstance(value, torch.dtype):
            return _dtype_code(str(value).removeprefix("torch.")), True
        if isinstance(value, torch.device):
            return _device(value), True
    return _simplified(value), False


def to_torch(exporter: Any) -> Any:
    return sys.modules["torch"]._C._from_dlpack(exporter.__dlpack__())


def torch_device(device: enum.Enum) -> Any:
    return sys.modules["torch"].device(device.name)


def _capsule_of_tensor(torch: Any, tensor: Any) -> Any:
    if tensor.requires_grad and torch.is_grad_enabled():
        raise TypeError(
            "a tensor requires grad, and PyTorch cannot differentiate this call: detach() it, use "
            "torch.no_grad() or with_gradients(), or use torch.compile(backend='taper')"
        )
    return torch._C._to_dlpack(tensor.resolve_conj().resolve_neg())


def _dtype_code(name: str) -> int:
    if name not in DTYPE_CODES:
        raise TypeError(f"Taper has no dtype {name}")
    return DTYPE_CODES[name]


def _device(device: Any) -> Any:
    from ._native import Device

    if device.type not in Device.__members__ or device.index:
        raise TypeError(f"Taper has no device {device}")
    return Device[device.type]


def _simplified(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        _dtype_code(value.dtype.name)
        copy = np.array(value, dtype=value.dtype.newbyteorder("="), order="C")
        copy.flags.writeable = False  # A write to it would be lost.
        return copy.__dlpack__(max_version=(1, 0))
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.dtype):
        return _dtype_code(value.name)
    if isinstance(value, enum.Enum):
        return value.name, value.value, type(value).__name__
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "__dlpack__"):
        return value.__dlpack__(max_version=(1, 0))
    if isinstance(value, Mapping | range):
        return dict(value) if isinstance(value, Mapping) else list(value)
    if isinstance(value, int | str):
        return int(value) if isinstance(value, int) else str.__str__(value)
    raise TypeError(f"a script cannot take a value of type {type(value).__name__}")
