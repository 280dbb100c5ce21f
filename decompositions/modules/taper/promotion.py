"""Dtype rules that decompositions share: promotion, widening, and checks of an operand's kind.

The usual shape of a floating-point operator is

    x = widen(require_floating(self))
    return cast(formula(x), self.dtype)

so that half and bfloat16 compute in float32 and round once.
"""

import math
from typing import List, Tuple

import torch
from torch import Tensor
from torch.types import Number

prims = torch.ops.prims


def dtype_name(dtype: torch.dtype) -> str:
    """The name to show in a message. A dtype itself formats as its integer code."""
    names = {
        torch.bool: "bool",
        torch.uint8: "uint8",
        torch.int8: "int8",
        torch.int16: "int16",
        torch.int32: "int32",
        torch.int64: "int64",
        torch.float16: "float16",
        torch.bfloat16: "bfloat16",
        torch.float32: "float32",
        torch.float64: "float64",
        torch.complex64: "complex64",
        torch.complex128: "complex128",
    }
    return names.get(dtype, f"dtype {dtype}")


def is_narrow_dtype(dtype: torch.dtype) -> bool:
    return dtype == torch.float16 or dtype == torch.bfloat16


def is_floating_dtype(dtype: torch.dtype) -> bool:
    return dtype == torch.float32 or dtype == torch.float64 or is_narrow_dtype(dtype)


def is_complex_dtype(dtype: torch.dtype) -> bool:
    return dtype == torch.complex64 or dtype == torch.complex128


def is_integral_dtype(dtype: torch.dtype) -> bool:
    """True of the integers and of bool."""
    return not (is_floating_dtype(dtype) or is_complex_dtype(dtype))


def is_integral(x: Tensor) -> bool:
    """True of integer and bool tensors."""
    return not (x.is_floating_point() or x.is_complex())


def wide_dtype(dtype: torch.dtype) -> torch.dtype:
    """The dtype that values of `dtype` are computed in."""
    return torch.float32 if is_narrow_dtype(dtype) else dtype


def floating_dtype(dtype: torch.dtype) -> torch.dtype:
    """The result of a function like `sqrt`, which takes integers to the default float."""
    return torch.float32 if is_integral_dtype(dtype) else dtype


def double_dtype(dtype: torch.dtype) -> torch.dtype:
    return torch.complex128 if is_complex_dtype(dtype) else torch.float64


def real_dtype(dtype: torch.dtype) -> torch.dtype:
    """The dtype of a complex number's parts. A real dtype is its own."""
    if dtype == torch.complex64:
        return torch.float32
    return torch.float64 if dtype == torch.complex128 else dtype


def machine_epsilon(dtype: torch.dtype) -> float:
    """Of the precision that `dtype` computes in, which is float32 for anything narrower."""
    return 2.0**-52 if real_dtype(dtype) == torch.float64 else 2.0**-23


def complex_dtype(dtype: torch.dtype) -> torch.dtype:
    return torch.complex128 if real_dtype(dtype) == torch.float64 else torch.complex64


def common_dtype(tensors: List[Tensor]) -> torch.dtype:
    """`torch.result_type` of one or more tensors, where 0-d ones and numbers promote weakly."""
    strong: List[Tensor] = []
    weak: List[Tensor] = []
    for x in tensors:
        if x.dim() > 0:
            strong.append(x)
        else:
            weak.append(x)
    if len(strong) == 0 or len(weak) == 0:
        return _promoted_first(tensors).dtype
    return torch.result_type(_promoted_first(strong), _promoted_first(weak))


def _promoted_first(tensors: List[Tensor]) -> Tensor:
    first = tensors[0]
    for x in tensors[1:]:
        first = cast(first, torch.result_type(first, x))
    return first


def cast(x: Tensor, dtype: torch.dtype) -> Tensor:
    """`x` itself if it has this dtype, or a converted copy. A number stops promoting weakly."""
    return x if x.dtype == dtype and not prims.is_number(x) else prims.convert(x, dtype)


def cast_factor(x: Tensor, dtype: torch.dtype) -> Tensor:
    """A multiplier or divisor, widened. A 0-d one is not rounded to half, and may exceed it."""
    return cast(x if x.dim() == 0 else cast(x, dtype), wide_dtype(dtype))


def constant(value: Number, dtype: torch.dtype) -> Tensor:
    """A new 0-d tensor, to pass to a primitive."""
    return prims.convert(prims.number(value), dtype)


def checked_constant(value: Number, dtype: torch.dtype) -> Tensor:
    """Like `constant`, except that a value which `dtype` cannot hold is an error."""
    if not _holds(dtype, value):
        raise RuntimeError(f"{value} cannot be converted to {dtype_name(dtype)} without overflow")
    return constant(value, dtype)


def _holds(dtype: torch.dtype, value: Number) -> bool:
    if dtype == torch.bool or is_complex_dtype(dtype):
        return True
    if isinstance(value, complex):
        return value.imag == 0.0 and _is_in_range(value.real, dtype)
    if isinstance(value, int) and dtype == torch.int64:
        return True  # As floats, the greatest ones would round out of range.
    wraps = isinstance(value, int) and dtype == torch.uint8  # A negative integer does.
    return _is_in_range(abs(float(value)) if wraps else float(value), dtype)


def _is_in_range(number: float, dtype: torch.dtype) -> bool:
    low, high = finite_range(dtype)
    if is_floating_dtype(dtype):
        return not (high < abs(number) < math.inf)
    # The fraction is dropped first, so 127.5 fits int8.
    return number - low > -1.0 and number < high + 1.0


def finite_range(dtype: torch.dtype) -> Tuple[float, float]:
    """The least and the greatest finite value of an integer or floating dtype."""
    if dtype == torch.float32:
        return -3.4028234663852886e38, 3.4028234663852886e38
    if dtype == torch.float64:
        return -1.7976931348623157e308, 1.7976931348623157e308
    if dtype == torch.float16:
        return -65504.0, 65504.0
    if dtype == torch.bfloat16:
        return -3.3895313892515355e38, 3.3895313892515355e38
    if dtype == torch.uint8:
        return 0.0, 255.0
    limit = 2.0 ** (8 * prims.empty([0], dtype).element_size() - 1)
    return -limit, limit - 1.0


def widen(x: Tensor) -> Tensor:
    """Half and bfloat16 as float32. Any other tensor is returned as it is."""
    dtype = x.dtype
    if dtype == torch.float16 or dtype == torch.bfloat16:
        return prims.convert(x, torch.float32)
    return x


def to_floating(x: Tensor) -> Tensor:
    """Integers and bool as the default float. Any other tensor is returned as it is."""
    if x.is_floating_point() or x.is_complex():
        return x
    return prims.convert(x, torch.float32)


def to_wide_floating(x: Tensor) -> Tensor:
    """`widen(to_floating(x))`: float32, unless `x` is float64 or complex."""
    if x.dtype == torch.float32 or x.dtype == torch.float64 or x.is_complex():
        return x
    return prims.convert(x, torch.float32)


def cast_floating(result: Tensor, operand: Tensor) -> Tensor:
    """`result` rounded to the dtype of `to_floating(operand)`."""
    return cast(result, floating_dtype(operand.dtype))


def to_double(x: Tensor) -> Tensor:
    return cast(x, torch.complex128 if x.is_complex() else torch.float64)


def promote(a: Tensor, b: Tensor) -> Tuple[Tensor, Tensor]:
    """Both operands in the dtype of their result."""
    if a.dtype == b.dtype and not (prims.is_number(a) or prims.is_number(b)):
        return a, b
    dtype = torch.result_type(a, b)
    return cast(a, dtype), cast(b, dtype)


def promote_floating(a: Tensor, b: Tensor) -> Tuple[Tensor, Tensor]:
    """Like `promote`, except that integers become the default float."""
    dtype = floating_dtype(torch.result_type(a, b))
    return cast(a, dtype), cast(b, dtype)


def require_floating(x: Tensor) -> Tensor:
    if not x.is_floating_point():
        raise RuntimeError(f"expected a floating-point tensor, but got {dtype_name(x.dtype)}")
    return x


def require_floating_or_complex(x: Tensor) -> Tensor:
    if not (x.is_floating_point() or x.is_complex()):
        raise RuntimeError(
            f"expected a floating-point or complex tensor, but got {dtype_name(x.dtype)}"
        )
    return x


def require_real(x: Tensor) -> Tensor:
    if x.is_complex():
        raise RuntimeError(f"expected a real tensor, but got {dtype_name(x.dtype)}")
    return x


def require_integral(x: Tensor) -> Tensor:
    if x.is_floating_point() or x.is_complex():
        raise RuntimeError(f"expected an integer or bool tensor, but got {dtype_name(x.dtype)}")
    return x


def require_not_bool(x: Tensor) -> Tensor:
    if x.dtype == torch.bool:
        raise RuntimeError("bool tensors are not supported")
    return x


def require_dtype(x: Tensor, dtype: torch.dtype, name: str) -> Tensor:
    """`name` is what the message calls `x`."""
    if x.dtype != dtype:
        raise RuntimeError(
            f"expected {name} to be {dtype_name(dtype)}, but got {dtype_name(x.dtype)}"
        )
    return x
