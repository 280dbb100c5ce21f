import torch
from taper.testing import assert_close, assert_equal


def test_a_batch_of_tiny_systems_agrees_with_lapack():
    a, b = torch.randn(2, 3, 3, dtype=torch.float64), torch.randn(2, 3, 2, dtype=torch.float64)
    a[0, 0, 0] = 0
    assert_close(torch.linalg.solve(a, b)[0], torch.linalg.solve(a[0], b[0]))


def test_it_names_the_first_zero_pivot():
    a = torch.tensor([[[1.0, 2.0], [2.0, 4.0]], [[0.0, 1.0], [1.0, 0.0]], [[0.0, 1.0], [0.0, 1.0]]])
    assert_equal(torch.linalg.inv_ex(a)[1], torch.tensor([2, 0, 1], dtype=torch.int32))
