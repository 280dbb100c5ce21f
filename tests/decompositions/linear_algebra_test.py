"""Factorisations, checked by multiplying their factors, and what is built on them."""

import math
from typing import List

import torch
from taper.testing import assert_close, assert_equal, raises
from torch import Tensor, linalg


def samples(rows: int, columns: int) -> List[Tensor]:
    """A real and a complex batch of two matrices of full rank."""
    steps = torch.arange(2 * rows * columns, dtype=torch.float64).view(2, rows, columns)
    x = steps.pow(1.5).cos()
    return [x, torch.complex(x, steps.pow(1.7).sin())]


def assert_orthonormal(q: Tensor) -> None:
    gram = q.mH @ q
    assert_close(gram, torch.eye(q.size(-1), dtype=q.dtype).expand_as(gram))


def test_lu_pivots_on_the_largest_element():
    factors, pivots = linalg.lu_factor(torch.tensor([[1.0, 2.0], [4.0, 4.0]]))
    assert_equal(factors, torch.tensor([[4.0, 4.0], [0.25, 1.0]]))
    assert_equal(pivots, torch.tensor([2, 2], dtype=torch.int32))


def test_a_complex_pivot_is_measured_by_the_sum_of_its_parts():
    column = torch.complex(torch.tensor([[5.0], [3.0]]), torch.tensor([[0.0], [3.0]]))
    assert_equal(linalg.lu_factor(column)[1], torch.tensor([2], dtype=torch.int32))


def test_lu_factors_tall_and_wide_matrices():
    for a in samples(11, 5) + samples(4, 9):
        p, l, u = linalg.lu(a)
        assert_close(p @ l @ u, a)


def test_solve_takes_either_side_and_vectors():
    for a, b in zip(samples(9, 9), samples(9, 3)):
        assert_close(a @ linalg.solve(a, b), b)
        assert_close(linalg.solve(a, b.mT, left=False) @ a, b.mT)
        assert_close(linalg.solve(a, b[..., 0]), (linalg.inv(a) @ b)[..., 0])


def test_a_triangular_solve_reads_one_triangle():
    a, b = torch.tensor([[2.0, math.nan], [1.0, 4.0]]), torch.tensor([[2.0], [9.0]])
    assert_equal(linalg.solve_triangular(a, b, upper=False), torch.tensor([[1.0], [2.0]]))
    got = linalg.solve_triangular(a, b, upper=False, unitriangular=True)
    assert_equal(got, torch.tensor([[2.0], [7.0]]))


def test_determinants_count_row_swaps():
    a = torch.tensor([[0.0, 2.0], [3.0, 1.0]])
    assert_close(linalg.det(a), torch.tensor(-6.0))
    assert_close(linalg.slogdet(a).logabsdet, torch.tensor(math.log(6.0)))
    assert_equal(linalg.det(torch.ones(2, 0, 0)), torch.ones(2))


def test_cholesky_gives_either_triangle():
    for a in samples(7, 12):
        gram = a @ a.mH
        lower = linalg.cholesky(gram)
        assert_close(lower.tril() @ lower.mH, gram)
        assert_close(linalg.cholesky(gram, upper=True), lower.mH)


def test_qr_factors_tall_and_wide_matrices():
    for a in samples(7, 4) + samples(3, 5):
        q, r = linalg.qr(a, "complete")
        assert_orthonormal(q)
        assert_close(q @ r.triu(), a)


def test_eigh_reads_one_triangle():
    for a in samples(6, 6):
        hermitian = a + a.mH
        values, vectors = linalg.eigh(hermitian.triu(), "U")
        assert_orthonormal(vectors)
        assert_close(hermitian @ vectors, vectors * values.unsqueeze(-2))
        assert_equal(values, values.sort().values)


def test_svd_factors_matrices_of_any_shape_and_rank():
    for a in samples(20, 20) + samples(7, 3) + samples(2, 5) + [samples(6, 6)[0].tril(-2)]:
        u, s, vh = linalg.svd(a, False)
        assert_orthonormal(u)
        assert_orthonormal(vh.mH)
        assert_close(u * s.unsqueeze(-2) @ vh, a)
        assert_close(linalg.svdvals(a), s.abs().sort(descending=True).values)


def test_small_singular_values_count_as_zero():
    ones = torch.ones(2, 3)
    assert_equal(linalg.matrix_rank(ones), torch.tensor(1))
    assert_close(linalg.pinv(ones), ones.t() / 6)


def test_lstsq_fits_a_line():
    a, b = torch.tensor([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]), torch.tensor([0.0, 3.0, 0.0])
    fit = linalg.lstsq(a, b, driver="gelsd")
    assert_close(fit.solution, torch.tensor([1.0, 0.0]))
    assert_close(fit.residuals, torch.tensor([6.0]))


def test_matrix_norms():
    a = torch.tensor([[3.0, 0.0], [4.0, 5.0]])
    assert_close(linalg.matrix_norm(a, 1), torch.tensor(7.0))
    assert_close(linalg.matrix_norm(a, -math.inf), torch.tensor(3.0))
    assert_close(linalg.norm(a, 2), torch.tensor(math.sqrt(45.0)))
    assert_close(torch.norm(a, "nuc"), torch.tensor(math.sqrt(80.0)))
    assert_close(a.norm(dim=0), torch.tensor([5.0, 5.0]))


def test_matrix_powers_may_be_zero_or_negative():
    shear = torch.tensor([[1.0, 1.0], [0.0, 1.0]])
    for n in [-5, 0, 1, 6]:
        assert_equal(linalg.matrix_power(shear, n), torch.tensor([[1.0, float(n)], [0.0, 1.0]]))


def test_the_exponential_of_a_skew_matrix_is_a_rotation():
    c, s = math.cos(20.0), math.sin(20.0)
    got = linalg.matrix_exp(torch.tensor([[0.0, -20.0], [20.0, 0.0]]))
    assert_close(got, torch.tensor([[c, -s], [s, c]]))


@raises("singular: its pivot 2 is zero")
def test_a_singular_matrix_has_no_inverse():
    print(linalg.inv(torch.ones(2, 2)))


@raises("leading minor of order 2")
def test_cholesky_needs_a_positive_definite_matrix():
    print(linalg.cholesky(torch.tensor([[1.0, 2.0], [2.0, 1.0]])))


@raises("pivots must be between 1 and 2, but got 3")
def test_given_pivots_are_checked():
    print(linalg.lu_solve(torch.eye(2), torch.tensor([3, 2], dtype=torch.int32), torch.eye(2)))


def uneven(size: int):
    return (torch.arange(size * size, dtype=torch.float64).view(size, size) ** 2 * 0.37).sin()


def assert_near(got: Tensor, want: Tensor, limit: float = 1e-10):
    assert got.shape == want.shape and float((got - want).abs().max()) < limit


def test_eigenvectors_are_scaled_by_their_eigenvalues():
    rotation = torch.tensor([[0.0, -2.0], [2.0, 0.0]])
    assert_close(torch.linalg.eigvals(rotation), torch.tensor([2j, -2j]))
    for a in [uneven(5), torch.complex(uneven(4), uneven(4).t())]:
        values, vectors = torch.linalg.eig(a)
        assert_near(a.to(vectors.dtype) @ vectors, vectors * values)


def test_reflectors_multiply_as_q_does():
    a = torch.complex(uneven(5), uneven(5).t())[:, :3]
    reflectors, scales = torch.geqrf(a)
    assert_near(torch.orgqr(reflectors, scales), torch.linalg.qr(a)[0])
    assert_near(torch.ormqr(reflectors, scales, a, True, True), reflectors.triu())


def test_ldl_solves_an_indefinite_system():
    a, b = (uneven(6) + uneven(6).t()).fill_diagonal_(0), uneven(6)[:, :2]
    factors, pivots = torch.linalg.ldl_factor(a)
    assert_near(a @ torch.linalg.ldl_solve(factors, pivots, b), b)


@raises("cannot be pivot")
def test_ldl_pivots_are_checked():
    return torch.linalg.ldl_solve(torch.eye(2), torch.tensor([1, -1]), torch.eye(2))


def test_polar_factors_and_square_roots():
    u, h = torch.linalg.polar(uneven(4))
    assert_near(u @ h, uneven(4))
    assert_near(h, torch.linalg.matrix_sqrth(uneven(4).t() @ uneven(4)))


def test_large_float32_matrices_keep_their_precision():
    a = (uneven(70) + 20 * torch.eye(70)).float()
    u, s, vh = torch.linalg.svd(a)
    assert_near(u * s @ vh, a, 1e-3)
    assert_near(a @ torch.linalg.inv(a), torch.eye(70), 1e-5)
    assert_near(torch.linalg.lstsq(a, a[:, :1])[0], torch.eye(70, 1), 1e-5)
