"""The short-time Fourier transform, and its inverse by overlap-add."""

from typing import Optional

import torch
from taper import register_decomposition
from taper.promotion import dtype_name, real_dtype, require_floating_or_complex
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def hop_of(hop_length: Optional[int], n_fft: int) -> int:
    hop = n_fft // 4 if hop_length is None else hop_length
    if n_fft < 1 or hop < 1:
        raise RuntimeError(f"n_fft and hop_length must be positive, but got {n_fft} and {hop}")
    return hop


def centred_window(window: Optional[Tensor], length: int, n_fft: int, x: Tensor) -> Tensor:
    """The window, or by default ones of the precision of `x`, padded with zeros to `n_fft`."""
    if length < 1 or length > n_fft:
        raise RuntimeError(f"expected 0 < win_length <= n_fft={n_fft}, but got {length}")
    weights = x.new_ones([length], dtype=real_dtype(x.dtype)) if window is None else window
    if weights.shape != [length]:
        raise RuntimeError(f"expected a window of shape {[length]}, but got {weights.shape}")
    before = (n_fft - length) // 2
    return torch.constant_pad_nd(weights, [before, n_fft - length - before])


def require_signal(x: Tensor) -> Tensor:
    if x.dim() != 1 and x.dim() != 2:
        raise RuntimeError(f"expected a 1-d or 2-d signal, but got shape {x.shape}")
    return require_floating_or_complex(x)


@register_decomposition(aten.stft.default)
def stft(
    self: Tensor,
    n_fft: int,
    hop_length: Optional[int],
    win_length: Optional[int],
    window: Optional[Tensor],
    normalized: bool,
    onesided: Optional[bool],
    return_complex: Optional[bool],
    align_to_window: Optional[bool],
) -> Tensor:
    x = require_signal(self)
    length = n_fft if win_length is None else win_length
    weights = centred_window(window, length, n_fft, x)
    if x.size(-1) < n_fft:
        raise RuntimeError(f"a signal of length {x.size(-1)} is shorter than n_fft={n_fft}")
    if align_to_window is not None and align_to_window:
        before = (n_fft - length) // 2
        x = torch.constant_pad_nd(x, [before, n_fft - length - before])

    frames = x.unfold(-1, n_fft, hop_of(hop_length, n_fft)) * weights
    if return_complex is None and not frames.is_complex():
        raise RuntimeError("return_complex must be given for a real signal")

    norm = "ortho" if normalized else "backward"
    is_halved = not frames.is_complex() if onesided is None else onesided
    if is_halved:
        spectrum = torch.fft.rfft(frames, norm=norm).mT
    else:
        spectrum = torch.fft.fft(frames, norm=norm).mT
    return spectrum if return_complex is None or return_complex else torch.view_as_real(spectrum)


@register_decomposition(aten.stft.center)
def centred_stft(
    self: Tensor,
    n_fft: int,
    hop_length: Optional[int],
    win_length: Optional[int],
    window: Optional[Tensor],
    center: bool,
    pad_mode: str,
    normalized: bool,
    onesided: Optional[bool],
    return_complex: Optional[bool],
    align_to_window: Optional[bool],
) -> Tensor:
    x = require_signal(self)
    if center:
        if align_to_window is not None:
            raise RuntimeError("align_to_window must be None when center is True")
        x = aten.pad(x.unsqueeze(0), [n_fft // 2, n_fft // 2], pad_mode).squeeze(0)
    return stft(
        x, n_fft, hop_length, win_length, window, normalized, onesided, return_complex,
        align_to_window,
    )  # fmt: skip


def overlap_add(frames: Tensor, hop: int) -> Tensor:
    """Frames are added a hop's worth of samples at a time."""
    count, width = frames.size(-2), frames.size(-1)
    hops = (width + hop - 1) // hop
    whole = (
        frames if hops * hop == width else torch.constant_pad_nd(frames, [0, hops * hop - width])
    )
    places = prims.iota(count).unsqueeze(1) + prims.iota(hops)
    signal = frames.new_zeros(frames.shape[:-2] + [count + hops - 1, hop])
    signal.index_add_(-2, places.flatten(), whole.reshape(frames.shape[:-2] + [count * hops, hop]))
    return signal.flatten(-2).narrow(-1, 0, (count - 1) * hop + width)


def frames_of(
    spectrum: Tensor, n_fft: int, normalized: bool, onesided: Optional[bool], return_complex: bool
) -> Tensor:
    """The inverse transform of each column of `spectrum`, as a row."""
    if not spectrum.is_complex():
        raise RuntimeError(f"expected a complex spectrum, but got {dtype_name(spectrum.dtype)}")
    if spectrum.dim() < 2 or spectrum.dim() > 3 or spectrum.numel() == 0:
        raise RuntimeError(f"expected a 2-d or 3-d spectrum, but got shape {spectrum.shape}")

    is_halved = spectrum.size(-2) != n_fft if onesided is None else onesided
    bins = n_fft // 2 + 1 if is_halved else n_fft
    if spectrum.size(-2) != bins:
        raise RuntimeError(f"expected {bins} frequencies, but got {spectrum.size(-2)}")

    norm = "ortho" if normalized else "backward"
    if not return_complex:
        return torch.fft.irfft(spectrum.mT, n_fft, norm=norm)
    if is_halved:
        raise RuntimeError("a one-sided spectrum cannot give a complex signal")
    return torch.fft.ifft(spectrum.mT, norm=norm)


@register_decomposition(aten.istft.default)
def istft(
    self: Tensor,
    n_fft: int,
    hop_length: Optional[int],
    win_length: Optional[int],
    window: Optional[Tensor],
    center: bool,
    normalized: bool,
    onesided: Optional[bool],
    length: Optional[int],
    return_complex: bool,
) -> Tensor:
    hop = hop_of(hop_length, n_fft)
    width = n_fft if win_length is None else win_length
    if hop > width:
        raise RuntimeError(f"hop_length={hop} leaves gaps between windows of length {width}")
    weights = centred_window(window, width, n_fft, self)
    if weights.is_complex() and not return_complex:
        raise RuntimeError("a complex window needs return_complex=True")

    frames = frames_of(self, n_fft, normalized, onesided, return_complex)
    signal = overlap_add(frames * weights, hop)
    envelope = overlap_add((weights * weights).expand(frames.shape[-2:]), hop)

    start = n_fft // 2 if center else 0
    wanted = signal.size(-1) - 2 * start if length is None else length
    if wanted < 1:
        raise RuntimeError(f"the signal would have length {wanted}")
    signal, envelope = signal[..., start : start + wanted], envelope[start : start + wanted]

    is_covered = envelope.abs() >= 1e-11
    is_covered = prims.check(is_covered, is_covered, "the windows overlap and add to zero")
    result = torch.where(is_covered, signal / envelope, 0.0)
    return torch.constant_pad_nd(result, [0, wanted - result.size(-1)])
