"""Counter-based random numbers: each element hashes its position with the launch's seed."""

import math
from typing import Any, List

import torch
from taper.dims import any_below, product
from taper.layout import contiguous_strides
from taper.promotion import cast, constant, dtype_name, is_complex_dtype, real_dtype, wide_dtype
from torch import Tensor

prims = torch.ops.prims


def high_bits(x: Tensor, count: int) -> Tensor:
    """The top `count` bits of an int64, as a number that is not negative."""
    shifted = prims.shift_right(x, prims.number(64 - count))
    return prims.bitwise_and(shifted, prims.number((1 << count) - 1))


def stir(x: Tensor, shift: int) -> Tensor:
    return prims.bitwise_xor(x, high_bits(x, 64 - shift))


def mixed(seed: Tensor, position: Tensor) -> Tensor:
    """SplitMix64. Its constants are written as signed numbers."""
    x = prims.add(seed, prims.mul(position, prims.number(-0x61C8864680B583EB)))
    x = prims.mul(stir(x, 30), prims.number(-0x40A7B892E31B1A47))
    x = prims.mul(stir(x, 27), prims.number(-0x6B2FB644ECCEEE15))
    return stir(x, 31)


def generator_state(generator: Any) -> Tensor:
    if isinstance(generator, Tensor):
        if generator.dtype == torch.int64 and generator.size() == [2]:
            return generator
    raise TypeError("expected a torch.Generator")


def next_seed(generator: Any) -> Tensor:
    if generator is None:
        return prims.seed()
    state = generator_state(generator)
    return mixed(mixed(state[0], prims.number(1)), state[1].add_(1))


def random_bits(size: List[int], generator: Any) -> Tensor:
    """Uniform int64 values."""
    if any_below(size, 0):
        raise RuntimeError(f"sizes must not be negative, but got {size}")
    position = prims.view(prims.iota(product(size)), size, contiguous_strides(size), 0)
    return mixed(next_seed(generator), position)


def significant_bits(dtype: torch.dtype) -> int:
    if dtype == torch.float64:
        return 53
    if dtype == torch.float32:
        return 24
    if dtype == torch.float16:
        return 11
    if dtype == torch.bfloat16:
        return 8
    raise RuntimeError(f"expected a floating-point dtype, but got {dtype_name(dtype)}")


def random_uniform(size: List[int], dtype: torch.dtype, generator: Any) -> Tensor:
    """Uniform in [0, 1). Each value is exact in the dtype, so none rounds up to 1."""
    if is_complex_dtype(dtype):
        return torch.view_as_complex(random_fractions(size + [2], real_dtype(dtype), generator))
    return random_fractions(size, dtype, generator)


def random_fractions(size: List[int], dtype: torch.dtype, generator: Any) -> Tensor:
    count = significant_bits(dtype)
    # Narrow integers convert to floats faster.
    whole = cast(
        high_bits(random_bits(size, generator), count), torch.int32 if count < 32 else torch.int64
    )
    return prims.mul(prims.convert(whole, dtype), constant(1 / (1 << count), dtype))


def random_exponential(size: List[int], dtype: torch.dtype, generator: Any) -> Tensor:
    """Rate 1, in the dtype that `dtype` is computed in. No value is 0 or infinite."""
    wide = wide_dtype(dtype)
    half_step = 0.5 / (1 << significant_bits(wide))
    return -torch.log(random_fractions(size, wide, generator).clamp_min(half_step))


def random_normal(size: List[int], dtype: torch.dtype, generator: Any) -> Tensor:
    """Mean 0 and variance 1, by the Box-Muller method, in the dtype that `dtype` is computed in."""
    real = wide_dtype(real_dtype(dtype))
    energy = random_exponential(size, real, generator)
    angle = random_fractions(size, real, generator) * (2 * math.pi)
    if is_complex_dtype(dtype):
        return torch.polar(energy.sqrt(), angle)
    return torch.sqrt(2 * energy) * angle.cos()


def random_integers(
    size: List[int], low: int, last: int, dtype: torch.dtype, generator: Any
) -> Tensor:
    """Uniform from `low` to `last`, both included."""
    bits = random_bits(size, generator)
    count = last - low + 1
    if count > 0:
        return cast(high_bits(bits, 63) % count + low, dtype)
    # The range holds at least half of all values: fold the others into it.
    return cast(torch.where((bits >= low) & (bits <= last), bits, bits + count), dtype)
