"""New random tensors. The distributions are PyTorch's, but the streams of numbers are not."""

from typing import Any, List, Optional

import torch
from taper import register_decomposition
from taper.bits import random_bits, random_integers, random_normal, random_uniform, significant_bits
from taper.factories import chosen_dtype, largest_integer, smallest_integer
from taper.layout import strides_like, with_strides
from taper.promotion import cast, dtype_name, is_integral_dtype
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.rand.default)
def rand(
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return rand_from(size, None, dtype, layout, device, pin_memory)


@register_decomposition(aten.rand.generator)
def rand_from(
    size: List[int],
    generator: Optional[Any],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return random_uniform(size, chosen_dtype(dtype, layout, torch.float32), generator)


@register_decomposition(aten.rand_like.default)
def rand_like(
    self: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    return rand_like_from(self, None, dtype, layout, device, pin_memory, memory_format)


@register_decomposition(aten.rand_like.generator)
def rand_like_from(
    self: Tensor,
    generator: Optional[Any],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    values = random_uniform(self.size(), chosen_dtype(dtype, layout, self.dtype), generator)
    return with_strides(values, strides_like(self, memory_format))


@register_decomposition(aten.randn.default)
def randn(
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return randn_from(size, None, dtype, layout, device, pin_memory)


@register_decomposition(aten.randn.generator)
def randn_from(
    size: List[int],
    generator: Optional[Any],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    chosen = chosen_dtype(dtype, layout, torch.float32)
    return cast(random_normal(size, chosen, generator), chosen)


@register_decomposition(aten.randn_like.default)
def randn_like(
    self: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    return randn_like_from(self, None, dtype, layout, device, pin_memory, memory_format)


@register_decomposition(aten.randn_like.generator)
def randn_like_from(
    self: Tensor,
    generator: Optional[Any],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    values = torch.randn(
        self.size(), generator=generator, dtype=chosen_dtype(dtype, layout, self.dtype)
    )
    return with_strides(values, strides_like(self, memory_format))


def last_exact_integer(dtype: torch.dtype) -> int:
    return largest_integer(dtype) if is_integral_dtype(dtype) else 1 << significant_bits(dtype)


def integers_below(
    size: List[int], low: int, high: int, dtype: torch.dtype, generator: Any
) -> Tensor:
    if low >= high:
        raise RuntimeError(f"the range from {low} up to {high} is empty")
    if is_integral_dtype(dtype) and (
        low < smallest_integer(dtype) or high - 1 > largest_integer(dtype)
    ):
        raise RuntimeError(f"the range from {low} up to {high} does not fit {dtype_name(dtype)}")
    return random_integers(size, low, high - 1, dtype, generator)


@register_decomposition(aten.randint.low)
def randint(
    low: int,
    high: int,
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return randint_from(low, high, size, None, dtype, layout, device, pin_memory)


@register_decomposition(aten.randint.low_generator)
def randint_from(
    low: int,
    high: int,
    size: List[int],
    generator: Optional[Any],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return integers_below(size, low, high, chosen_dtype(dtype, layout, torch.int64), generator)


@register_decomposition(aten.randint.default)
def randint_below(
    high: int,
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return randint(0, high, size, dtype, layout, device, pin_memory)


@register_decomposition(aten.randint.generator)
def randint_below_from(
    high: int,
    size: List[int],
    generator: Optional[Any],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return randint_from(0, high, size, generator, dtype, layout, device, pin_memory)


@register_decomposition(aten.randint_like.low_dtype)
def randint_like(
    self: Tensor,
    low: int,
    high: int,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    return randint_like_from(
        self, low, high, None, dtype, layout, device, pin_memory, memory_format
    )


@register_decomposition(aten.randint_like.default)
def randint_below_like(
    self: Tensor,
    high: int,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    return randint_like(self, 0, high, dtype, layout, device, pin_memory, memory_format)


@register_decomposition(aten.randint_like.low_generator_dtype)
def randint_like_from(
    self: Tensor,
    low: int,
    high: int,
    generator: Optional[Any],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    values = integers_below(
        self.size(), low, high, chosen_dtype(dtype, layout, self.dtype), generator
    )
    return with_strides(values, strides_like(self, memory_format))


@register_decomposition(aten.randint_like.generator)
def randint_below_like_from(
    self: Tensor,
    high: int,
    generator: Optional[Any],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    return randint_like_from(
        self, 0, high, generator, dtype, layout, device, pin_memory, memory_format
    )


@register_decomposition(aten.randint_like.Tensor)
def randint_below_tensor_like(
    self: Tensor,
    high: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    return randint_like(self, 0, int(high), dtype, layout, device, pin_memory, memory_format)


@register_decomposition(aten.randperm.default)
def randperm(
    n: int,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return randperm_from(n, None, dtype, layout, device, pin_memory)


@register_decomposition(aten.randperm.generator)
def randperm_from(
    n: int,
    generator: Optional[Any],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    chosen = chosen_dtype(dtype, layout, torch.int64)
    if n - 1 > last_exact_integer(chosen):
        raise RuntimeError(f"{dtype_name(chosen)} cannot count to {n}")
    return cast(prims.argsort(random_bits([n], generator), 0, False), chosen)


# The overload is named `from`, which Python cannot spell, so the signature selects it.
@register_decomposition(aten.random_)
def random_between_(
    self: Tensor, from_: int, to: Optional[int], generator: Optional[Any]
) -> Tensor:
    if to is None:
        last = last_exact_integer(self.dtype)
        return self.copy_(random_integers(self.size(), from_, last, self.dtype, generator))
    return self.copy_(integers_below(self.size(), from_, to, self.dtype, generator))


@register_decomposition(aten.random_.to)
def random_below_(self: Tensor, to: int, generator: Optional[Any]) -> Tensor:
    return self.copy_(integers_below(self.size(), 0, to, self.dtype, generator))


@register_decomposition(aten.random_.default)
def random_(self: Tensor, generator: Optional[Any]) -> Tensor:
    return self.copy_(
        random_integers(self.size(), 0, last_exact_integer(self.dtype), self.dtype, generator)
    )
