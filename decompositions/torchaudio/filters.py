"""Recursive filters. Signals are (batch, channels, time), with a row of coefficients a channel.

A polynomial's k-th coefficient goes with a delay of k samples.
"""

import torch
from taper import register_decomposition
from taper.dims import require_rank
from taper.promotion import cast, require_floating, to_double
from torch import Tensor

torchaudio = torch.ops.torchaudio
prims = torch.ops.prims


def times(x: Tensor, polynomial: Tensor, gap: int) -> Tensor:
    """The sum of the delayed signals, where a delay is `gap` samples."""
    taps = min(polynomial.size(1), (x.size(-1) - 1) // gap + 1)
    reach = (taps - 1) * gap
    delayed = torch.constant_pad_nd(x, [reach, 0]).unfold(-1, x.size(-1), gap)
    return (delayed * polynomial[:, :taps].flip(1)[:, :, None]).sum(-2)


def divided(x: Tensor, denominator: Tensor) -> Tensor:
    """The recursion in a logarithmic number of steps. The denominator starts with 1.

    1 / A(z) is A(-z) / (A(z) A(-z)), whose denominator has only even delays. Doubled often enough,
    they all reach past the signal's end.
    """
    count = denominator.size(1)
    signs = 1 - 2 * (prims.iota(count) % 2)
    gap = 1
    while gap < x.size(-1):
        mirrored = denominator * signs
        x = times(x, mirrored, gap)
        denominator = times(torch.constant_pad_nd(denominator, [0, count - 1]), mirrored, 1)[:, ::2]
        gap *= 2
    return x


def recursion(x: Tensor, denominator: Tensor, earlier: Tensor) -> Tensor:
    """`earlier` is the outputs before the first, one for each delay."""
    if denominator.dim() != 2 or denominator.size(0) != require_rank(x, 3, "the signal").size(1):
        raise RuntimeError(f"coefficients of shape {denominator.shape} do not fit {x.shape}")
    if require_floating(x).numel() == 0:
        return x.clone()
    wide, start = to_double(denominator), earlier.size(-1)
    y = torch.zeros_like(x, dtype=torch.float64)
    # Where float64 leaves no digits to spare, a second round corrects the first.
    for _ in range(2 if x.dtype == torch.float64 else 1):
        explained = times(torch.cat([to_double(earlier), y], -1), wide, 1)[..., start:]
        y = y + divided(x - explained, wide)
    return cast(y, x.dtype)


@register_decomposition(torchaudio._lfilter_core_loop.default)
def lfilter_core_loop(
    input_signal_windows: Tensor, a_coeff_flipped: Tensor, padded_output_waveform: Tensor
) -> Tensor:
    delays = require_rank(a_coeff_flipped, 2, "the coefficients").size(1) - 1
    denominator = torch.constant_pad_nd(a_coeff_flipped[:, :-1].flip(1), [1, 0], 1)
    earlier = padded_output_waveform[..., :delays]
    padded_output_waveform[..., delays:].copy_(
        recursion(input_signal_windows, denominator, earlier)
    )
    return padded_output_waveform


@register_decomposition(torchaudio._lfilter.default)
def lfilter(waveform: Tensor, a_coeffs: Tensor, b_coeffs: Tensor) -> Tensor:
    first = require_rank(a_coeffs, 2, "a_coeffs")[:, :1]
    if b_coeffs.size() != a_coeffs.size():
        raise RuntimeError(f"the coefficients have shapes {a_coeffs.shape} and {b_coeffs.shape}")
    x = times(waveform, b_coeffs / first, 1) if waveform.numel() > 0 else waveform
    return recursion(x, a_coeffs / first, waveform[..., :0])
