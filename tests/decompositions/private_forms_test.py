"""The operators that `run_decompositions` leaves in place of public ones."""

import torch
from taper.testing import assert_close, assert_equal

aten = torch.ops.aten


def test_linear_algebra():
    a = torch.tensor([[2.0, 1.0], [1.0, 2.0]])
    assert_close(aten._linalg_det(a)[0], torch.tensor(3.0))
    assert_close(aten._linalg_slogdet(-a[[1, 0]])[0], torch.tensor(-1.0))
    assert_close(aten._linalg_solve_ex(a, torch.tensor([4.0, 5.0]))[0], torch.tensor([1.0, 2.0]))
    assert_close(aten._linalg_eigh(a, "L", False)[0], torch.tensor([1.0, 3.0]))
    assert_close(aten._linalg_svd(a)[1], torch.tensor([3.0, 1.0]))
    x, weight = a[:1], torch.arange(12.0).view(3, 2, 2)
    product = aten._trilinear(x, weight, x, [1, 3], [0], [1, 2], [2, 3])
    assert_close(product, torch.bilinear(x, x, weight, None))


def test_transforms_divide_as_their_number_says():
    x = torch.tensor([1.0, 2.0, 4.0, 8.0])
    assert_close(aten._fft_r2c(x, [0], 1, True), torch.fft.rfft(x) / 2)
    assert_close(aten._fft_c2c(aten._fft_r2c(x, [0], 2, False), [0], 0, False).real, x)
    assert_close(aten._fft_c2r(torch.fft.rfft(x), [0], 0, 4), 4 * x)


def test_a_functional_form_leaves_its_operand_alone():
    x = torch.full([50], 9.0)
    assert bool((aten.uniform(x, 1.0, 2.0) < 2).all())
    assert_equal(aten.normal_functional(x, 3.0, 0.0), x / 3)
    mean, variance = torch.zeros(1), torch.ones(1)
    results = aten._native_batch_norm_legit_functional(
        x[:, None], None, None, mean, variance, True, 0.5, 1e-5
    )
    assert_equal(torch.cat([mean, results[3]]), torch.tensor([0.0, 4.5]))


def test_layouts():
    x = aten.empty_permuted([2, 3, 4], [2, 0, 1])
    assert (aten.sym_size(x, 2), aten.sym_stride(x), aten.sym_numel(x)) == (4, [3, 1, 6], 24)
    assert aten.sym_storage_offset(x[1]) == 3 and not aten.sym_is_contiguous(x)
