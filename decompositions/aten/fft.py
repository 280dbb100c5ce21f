"""Discrete Fourier transforms. Each is one of three kinds, over a list of dimensions."""

import math
from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import product, wrap_dims
from taper.promotion import (
    cast,
    complex_dtype,
    dtype_name,
    is_integral_dtype,
    is_narrow_dtype,
    require_real,
    to_floating,
)
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def signal_of(x: Tensor) -> Tensor:
    if is_narrow_dtype(x.dtype):
        raise RuntimeError(f"{dtype_name(x.dtype)} tensors are not supported")
    return to_floating(x)


def dims_and_lengths(
    x: Tensor, s: Optional[List[int]], dim: Optional[List[int]], is_halved: bool
) -> Tuple[List[int], List[int]]:
    """The dimensions to transform, and the signal's length along each, where -1 is the default.

    If `is_halved`, `x` holds only the first half of the last of them.
    """
    count = x.dim() if s is None else len(s)
    dims = list(range(x.dim() - count, x.dim())) if dim is None else wrap_dims(dim, x.dim())
    lengths = [-1] * len(dims) if s is None else list(s)
    if len(lengths) != len(dims):
        raise RuntimeError(f"the lengths {lengths} do not match the dimensions {dims}")
    if len(dims) > x.dim():
        raise RuntimeError(f"cannot transform {len(dims)} dimensions of shape {x.shape}")

    for index, axis in enumerate(dims):
        if lengths[index] == -1:
            doubles = is_halved and index == len(dims) - 1
            lengths[index] = 2 * (x.size(axis) - 1) if doubles else x.size(axis)
        require_length(lengths[index])
    return dims, lengths


def require_length(n: int) -> int:
    if n < 1:
        raise RuntimeError(f"invalid number of data points ({n})")
    return n


def length_list(n: Optional[int]) -> List[int]:
    return [-1 if n is None else require_length(n)]


def last_dim(dims: List[int]) -> int:
    if len(dims) == 0:
        raise RuntimeError("expected at least one dimension to transform")
    return dims[-1]


def resized(x: Tensor, dim: int, length: int) -> Tensor:
    """`x` with `dim` moved last, and cut or padded with zeros to `length`."""
    rows = x.movedim(dim, -1)
    if length <= rows.size(-1):
        return rows.narrow(-1, 0, length)
    return torch.constant_pad_nd(rows, [0, length - rows.size(-1)])


def transformed(x: Tensor, dims: List[int], lengths: List[int], inverse: bool) -> Tensor:
    for dim, length in zip(dims, lengths):
        x = prims.fft(resized(x, dim, length), inverse).movedim(-1, dim)
    return x


def normalised(x: Tensor, lengths: List[int], norm: Optional[str], inverse: bool) -> Tensor:
    """`norm` names the direction that is divided by the length. With "ortho", they share it."""
    mode = "backward" if norm is None else norm
    if mode == "ortho":
        return x * (1.0 / math.sqrt(product(lengths)))
    if mode != "backward" and mode != "forward":
        raise RuntimeError(
            f"expected norm to be 'backward', 'forward' or 'ortho', but got '{mode}'"
        )
    return x * (1.0 / product(lengths)) if inverse == (mode == "backward") else x


def complex_to_complex(
    self: Tensor,
    s: Optional[List[int]],
    dim: Optional[List[int]],
    norm: Optional[str],
    inverse: bool,
) -> Tensor:
    x = cast(self, complex_dtype(signal_of(self).dtype))
    dims, lengths = dims_and_lengths(x, s, dim, False)
    if len(dims) == 0:
        return x.clone()
    return normalised(transformed(x, dims, lengths, inverse), lengths, norm, inverse)


def real_to_half(
    self: Tensor,
    s: Optional[List[int]],
    dim: Optional[List[int]],
    norm: Optional[str],
    inverse: bool,
) -> Tensor:
    x = signal_of(require_real(self))
    dims, lengths = dims_and_lengths(x, s, dim, False)
    half = transformed(x, [last_dim(dims)], lengths[-1:], inverse)
    return normalised(transformed(half, dims[:-1], lengths[:-1], inverse), lengths, norm, inverse)


def half_to_real(
    self: Tensor,
    s: Optional[List[int]],
    dim: Optional[List[int]],
    norm: Optional[str],
    inverse: bool,
) -> Tensor:
    x = cast(self, complex_dtype(signal_of(self).dtype))
    dims, lengths = dims_and_lengths(x, s, dim, True)
    last, length = last_dim(dims), lengths[-1]

    half = resized(transformed(x, dims[:-1], lengths[:-1], inverse), last, length // 2 + 1)
    mirrored = half[..., 1 : (length + 1) // 2].flip([-1]).conj()
    signal = prims.fft(torch.cat([half, mirrored], -1), inverse).real
    return normalised(signal, lengths, norm, inverse).contiguous().movedim(-1, last)


def norm_named(normalization: int, inverse: bool) -> str:
    """The private operators divide by nothing for 0, the root of the length for 1, and it for 2."""
    if normalization == 1:
        return "ortho"
    return "backward" if inverse == (normalization == 2) else "forward"


@register_decomposition(aten._fft_c2c.default)
def fft_c2c(self: Tensor, dim: List[int], normalization: int, forward: bool) -> Tensor:
    return complex_to_complex(self, None, dim, norm_named(normalization, not forward), not forward)


@register_decomposition(aten._fft_r2c.default)
def fft_r2c(self: Tensor, dim: List[int], normalization: int, onesided: bool) -> Tensor:
    if onesided:
        return real_to_half(self, None, dim, norm_named(normalization, False), inverse=False)
    return fft_c2c(require_real(self), dim, normalization, True)


@register_decomposition(aten._fft_c2r.default)
def fft_c2r(self: Tensor, dim: List[int], normalization: int, last_dim_size: int) -> Tensor:
    lengths = [-1] * (len(dim) - 1) + [require_length(last_dim_size)]
    return half_to_real(self, lengths, dim, norm_named(normalization, True), inverse=True)


@register_decomposition(aten.fft_fft.default)
def fft(self: Tensor, n: Optional[int], dim: int, norm: Optional[str]) -> Tensor:
    return complex_to_complex(self, length_list(n), [dim], norm, inverse=False)


@register_decomposition(aten.fft_fft2.default)
def fft2(self: Tensor, s: Optional[List[int]], dim: List[int], norm: Optional[str]) -> Tensor:
    return complex_to_complex(self, s, dim, norm, inverse=False)


@register_decomposition(aten.fft_fftn.default)
def fftn(
    self: Tensor, s: Optional[List[int]], dim: Optional[List[int]], norm: Optional[str]
) -> Tensor:
    return complex_to_complex(self, s, dim, norm, inverse=False)


@register_decomposition(aten.fft_ifft.default)
def ifft(self: Tensor, n: Optional[int], dim: int, norm: Optional[str]) -> Tensor:
    return complex_to_complex(self, length_list(n), [dim], norm, inverse=True)


@register_decomposition(aten.fft_ifft2.default)
def ifft2(self: Tensor, s: Optional[List[int]], dim: List[int], norm: Optional[str]) -> Tensor:
    return complex_to_complex(self, s, dim, norm, inverse=True)


@register_decomposition(aten.fft_ifftn.default)
def ifftn(
    self: Tensor, s: Optional[List[int]], dim: Optional[List[int]], norm: Optional[str]
) -> Tensor:
    return complex_to_complex(self, s, dim, norm, inverse=True)


@register_decomposition(aten.fft_rfft.default)
def rfft(self: Tensor, n: Optional[int], dim: int, norm: Optional[str]) -> Tensor:
    return real_to_half(self, length_list(n), [dim], norm, inverse=False)


@register_decomposition(aten.fft_rfft2.default)
def rfft2(self: Tensor, s: Optional[List[int]], dim: List[int], norm: Optional[str]) -> Tensor:
    return real_to_half(self, s, dim, norm, inverse=False)


@register_decomposition(aten.fft_rfftn.default)
def rfftn(
    self: Tensor, s: Optional[List[int]], dim: Optional[List[int]], norm: Optional[str]
) -> Tensor:
    return real_to_half(self, s, dim, norm, inverse=False)


@register_decomposition(aten.fft_irfft.default)
def irfft(self: Tensor, n: Optional[int], dim: int, norm: Optional[str]) -> Tensor:
    return half_to_real(self, length_list(n), [dim], norm, inverse=True)


@register_decomposition(aten.fft_irfft2.default)
def irfft2(self: Tensor, s: Optional[List[int]], dim: List[int], norm: Optional[str]) -> Tensor:
    return half_to_real(self, s, dim, norm, inverse=True)


@register_decomposition(aten.fft_irfftn.default)
def irfftn(
    self: Tensor, s: Optional[List[int]], dim: Optional[List[int]], norm: Optional[str]
) -> Tensor:
    return half_to_real(self, s, dim, norm, inverse=True)


@register_decomposition(aten.fft_hfft.default)
def hfft(self: Tensor, n: Optional[int], dim: int, norm: Optional[str]) -> Tensor:
    return half_to_real(self, length_list(n), [dim], norm, inverse=False)


@register_decomposition(aten.fft_hfft2.default)
def hfft2(self: Tensor, s: Optional[List[int]], dim: List[int], norm: Optional[str]) -> Tensor:
    return half_to_real(self, s, dim, norm, inverse=False)


@register_decomposition(aten.fft_hfftn.default)
def hfftn(
    self: Tensor, s: Optional[List[int]], dim: Optional[List[int]], norm: Optional[str]
) -> Tensor:
    return half_to_real(self, s, dim, norm, inverse=False)


@register_decomposition(aten.fft_ihfft.default)
def ihfft(self: Tensor, n: Optional[int], dim: int, norm: Optional[str]) -> Tensor:
    return real_to_half(self, length_list(n), [dim], norm, inverse=True)


@register_decomposition(aten.fft_ihfft2.default)
def ihfft2(self: Tensor, s: Optional[List[int]], dim: List[int], norm: Optional[str]) -> Tensor:
    return real_to_half(self, s, dim, norm, inverse=True)


@register_decomposition(aten.fft_ihfftn.default)
def ihfftn(
    self: Tensor, s: Optional[List[int]], dim: Optional[List[int]], norm: Optional[str]
) -> Tensor:
    return real_to_half(self, s, dim, norm, inverse=True)


@register_decomposition(aten.fft_fftshift.default)
def fftshift(self: Tensor, dim: Optional[List[int]]) -> Tensor:
    dims = list(range(self.dim())) if dim is None else dim
    return self.roll([self.size(axis) // 2 for axis in dims], dims)


@register_decomposition(aten.fft_ifftshift.default)
def ifftshift(self: Tensor, dim: Optional[List[int]]) -> Tensor:
    dims = list(range(self.dim())) if dim is None else dim
    return self.roll([(self.size(axis) + 1) // 2 for axis in dims], dims)


def frequencies(bins: Tensor, n: int, d: float, dtype: Optional[torch.dtype]) -> Tensor:
    result_dtype = torch.float32 if dtype is None else dtype
    if is_integral_dtype(result_dtype):
        raise RuntimeError(f"frequencies cannot be {dtype_name(result_dtype)}")
    return cast(cast(bins, torch.float64) / (n * d), result_dtype)


@register_decomposition(aten.fft_fftfreq.default)
def fftfreq(
    n: int,
    d: float,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    bins = torch.arange(n, layout=layout, device=device)
    return frequencies(torch.where(bins < (n + 1) // 2, bins, bins - n), n, d, dtype)


@register_decomposition(aten.fft_rfftfreq.default)
def rfftfreq(
    n: int,
    d: float,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return frequencies(torch.arange(n // 2 + 1, layout=layout, device=device), n, d, dtype)
