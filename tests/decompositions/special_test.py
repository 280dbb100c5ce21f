"""Special functions, against tabulated values and their identities."""

import math

import torch
from taper.testing import assert_close, assert_equal, raises
from torch import tensor


def test_erfinv_undoes_erf():
    x = tensor([-3.5, -0.4, 1e-12, 1.0], dtype=torch.float64)
    assert torch.allclose(x.erf().erfinv(), x, rtol=1e-10, atol=0.0)
    assert_equal(tensor([1.0, -1.0, 2.0]).erfinv(), tensor([math.inf, -math.inf, math.nan]))


def test_ndtri_reaches_the_far_tail():
    x = tensor([-37.0, -5.0, 0.3], dtype=torch.float64)
    assert torch.allclose(torch.special.ndtri(torch.special.ndtr(x)), x, rtol=1e-13, atol=0.0)


def test_log_ndtr_does_not_underflow():
    assert_close(
        torch.special.log_ndtr(tensor([-100.0, 0.0])), tensor([-5005.524209, -math.log(2.0)])
    )


def test_digamma_reflects_and_has_poles():
    want = tensor([-0.5772156649, 0.0364899740, math.nan, -math.inf])
    assert_close(tensor([1.0, -0.5, -2.0, 0.0]).digamma(), want)


def test_zeta_and_polygamma_give_powers_of_pi():
    assert_close(
        torch.special.zeta(tensor([2.0, 4.0]), 1), tensor([math.pi**2 / 6, math.pi**4 / 90])
    )
    assert_close(
        torch.polygamma(1, tensor([0.5, -0.5])), tensor([math.pi**2 / 2, math.pi**2 / 2 + 4])
    )


def test_incomplete_gamma_has_its_closed_forms():
    x = tensor([0.0, 0.2, 1.9, 2.1, 30.0], dtype=torch.float64)
    assert_close(torch.igammac(torch.ones_like(x), x), torch.exp(-x))
    assert_close(torch.igamma(torch.full_like(x, 0.5), x), x.sqrt().erf())


def test_incomplete_gamma_of_a_large_shape_is_near_a_half_at_its_mean():
    assert_close(torch.igamma(tensor([10000.0]), tensor([10000.0])), tensor([0.50132981]))


def test_bessel_functions_satisfy_their_wronskians():
    x = tensor([0.01, 1.9, 2.1, 12.9, 13.1, 19.9, 20.1, 300.0], dtype=torch.float64)
    j0, j1 = torch.special.bessel_j0(x), torch.special.bessel_j1(x)
    y0, y1 = torch.special.bessel_y0(x), torch.special.bessel_y1(x)
    assert_close((j1 * y0 - j0 * y1) * x, torch.full_like(x, 2 / math.pi))
    k0, k1 = torch.special.modified_bessel_k0(x), torch.special.modified_bessel_k1(x)
    assert_close((x.i0() * k1 + torch.special.i1(x) * k0) * x, torch.ones_like(x))


def test_each_element_takes_its_own_degree():
    x, n = tensor([0.5]), tensor([-1, 0, 1, 3])
    assert_close(torch.special.chebyshev_polynomial_t(x, n), tensor([0.0, 1.0, 0.5, -1.0]))
    assert_close(torch.special.legendre_polynomial_p(x, n), tensor([0.0, 1.0, 0.5, -0.4375]))
    assert_close(torch.special.hermite_polynomial_h(x, n), tensor([0.0, 1.0, 1.0, -5.0]))


@raises("at least 0, but got -1")
def test_negative_order_of_polygamma_is_refused():
    print(torch.polygamma(-1, tensor([1.0])))


def test_igamma_at_its_edges():
    a = torch.tensor([0.0, 1.0, float("inf"), 1.0, 0.0])
    x = torch.tensor([1.0, 0.0, 1.0, float("inf"), 0.0])
    assert_equal(torch.igamma(a, x), torch.tensor([1.0, 0.0, 0.0, 1.0, float("nan")]))
