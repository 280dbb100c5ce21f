import math

import torch


def check_some_bins(count: int, length: int, dtype: torch.dtype, tolerance: float):
    x = torch.randn(length, count, dtype=dtype).t()
    bins = torch.tensor([0, 1, length // 3, length // 2]) % length
    turns = (torch.arange(length)[:, None] * bins % length).double() / length
    expected = x.cdouble() @ torch.polar(torch.ones_like(turns), -2 * math.pi * turns)
    spectra = torch.fft.fft(x) if x.is_complex() else torch.fft.rfft(x)
    assert (spectra[:, bins] - expected).abs().max() < tolerance * math.sqrt(length)
    back = torch.fft.ifft(spectra) if x.is_complex() else torch.fft.irfft(spectra, length)
    assert (back - x).abs().max() < 2 * tolerance
    if not x.is_complex():
        assert (torch.fft.ihfft(x) * length - spectra.conj()).abs().max() < tolerance * length


def test_each_way_through_the_transform():
    for count, length in [(19, 2), (19, 420), (19, 97), (1, 210), (2, 2053), (9, 4410)]:
        check_some_bins(count, length, torch.complex64, 3e-6)
        check_some_bins(count, length, torch.float64, 1e-14)
