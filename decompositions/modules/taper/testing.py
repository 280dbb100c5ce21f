"""Assertions for tests that are written in TorchScript.

They compare on the host, so that they do not rest on the operators under test.
"""

import math
from typing import List

import torch
from taper.promotion import dtype_name, is_integral, real_dtype
from torch import Tensor

prims = torch.ops.prims


def raises(text: str) -> None:
    """As a decorator, marks a test that must fail with `text` in its message."""


def assert_equal(got: Tensor, want: Tensor) -> None:
    """The dtypes, shapes and elements are the same. NaN equals NaN, and -0.0 equals 0.0."""
    _compare(got, want, 0.0, 0.0)


def assert_close(got: Tensor, want: Tensor) -> None:
    """As `assert_equal`, but floating elements may differ by a few roundings of their dtype."""
    dtype = real_dtype(want.dtype)
    if dtype == torch.bfloat16:
        _compare(got, want, 1.6e-2, 1e-5)
    elif dtype == torch.float16:
        _compare(got, want, 2e-3, 1e-5)
    elif dtype == torch.float32:
        _compare(got, want, 1e-5, 1e-5)
    else:
        _compare(got, want, 1e-7, 1e-7)


def weighed(results: List[Tensor]) -> Tensor:
    """A float64 sum in which each floating element has a weight of its own."""
    total = torch.zeros([], dtype=torch.float64)
    for position, result in enumerate(results):
        if not is_integral(result):
            parts = (torch.view_as_real(result) if result.is_complex() else result).flatten()
            weights = torch.arange(parts.numel(), dtype=torch.float64) + 0.3 * position
            total = total + (parts * (2 + weights.cos())).sum()
    return total


def assert_gradient(
    gradient: Tensor, above: List[Tensor], below: List[Tensor], step: Tensor
) -> None:
    """`gradient` is that of `weighed`, and the results are those a small `step` to either side."""
    got, want = float((gradient * step).sum()), float(weighed(above) - weighed(below)) / 2
    assert abs(got - want) <= 1e-5 * (abs(want) + float(step.abs().max())), (
        f"got {got}, want {want}"
    )


def _compare(got: Tensor, want: Tensor, relative: float, absolute: float) -> None:
    assert got.dtype == want.dtype, f"got {dtype_name(got.dtype)}, want {dtype_name(want.dtype)}"
    assert got.size() == want.size(), f"got shape {got.size()}, want {want.size()}"

    if is_integral(want):
        got_integers: List[int] = _flatten(got, torch.int64).tolist()
        want_integers: List[int] = _flatten(want, torch.int64).tolist()
        assert got_integers == want_integers, f"got {got}, want {want}"
    else:
        got_reals: List[float] = _flatten(got, torch.float64).tolist()
        want_reals: List[float] = _flatten(want, torch.float64).tolist()
        for x, y in zip(got_reals, want_reals):
            is_same = x == y or (math.isnan(x) and math.isnan(y))
            is_near = math.isfinite(y) and abs(x - y) <= absolute + relative * abs(y)
            assert is_same or is_near, f"{x} should be {y}: got {got}, want {want}"


def _flatten(x: Tensor, dtype: torch.dtype) -> Tensor:
    """The elements in row-major order, with a complex one as its two parts."""
    if x.is_complex():
        x = prims.reinterpret(x, real_dtype(x.dtype))
    return prims.view(prims.contiguous(prims.convert(x, dtype)), [x.numel()], [1], 0)
