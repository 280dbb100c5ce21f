import torch
from taper.testing import assert_close, assert_equal, raises


def matrix():
    return torch.tensor([[0.0, 2.0, -1.0], [3.0, 0.0, 0.0]])


def with_duplicates():
    indices = torch.tensor([[1, 0, 0, 0], [0, 2, 1, 2]])
    return torch.sparse_coo_tensor(indices, torch.tensor([3.0, 4.0, 2.0, -5.0]), [2, 3])


def layouts():
    return [
        with_duplicates(),
        matrix().to_sparse(),
        matrix().to_sparse_csr(),
        matrix().to_sparse_csc(),
    ]


def test_each_layout_gives_what_the_dense_matrix_does():
    x, dense = torch.arange(6.0).view(3, 2), matrix()
    for s in layouts():
        assert_equal(s.to_dense(), dense)
        assert_equal(s @ x, dense @ x)
        assert_equal(x @ s, x @ dense)
        assert_equal((s @ s.t()).to_dense(), dense @ dense.t())
        assert_equal(s.relu().to_dense(), dense.relu())
        assert_equal((s * s - s / 2).to_dense(), dense * dense - dense / 2)
        assert_equal(torch.add(dense, s, alpha=2), 3 * dense)
        assert_equal(s.sum(0).to_dense(), dense.sum(0))
        assert_equal(s.to_sparse_csc().to_sparse_csr().values(), torch.tensor([2.0, -1.0, 3.0]))


def test_coalescing_sorts_and_sums():
    s = with_duplicates().coalesce()
    assert s.is_coalesced() and s.is_sparse and s._nnz() == 3
    assert_equal(s.indices(), torch.tensor([[0, 0, 1], [1, 2, 0]]))
    assert_equal(s.values(), torch.tensor([2.0, -1.0, 3.0]))


def test_a_write_shows_through_each_name():
    s = matrix().to_sparse()
    same, values = [s], s.values()
    s.mul_(2)
    assert_equal(values, torch.tensor([4.0, -2.0, 6.0]))
    s += torch.ones(2, 3).to_sparse()
    assert_equal(same[0].to_dense(), 2 * matrix() + 1)


def test_a_huge_matrix_costs_its_entries():
    s = torch.sparse_coo_tensor(torch.tensor([[5], [7]]), torch.ones(1), [1 << 26, 1 << 26])
    assert_equal((s @ s.t()).coalesce().indices(), torch.tensor([[5], [5]]))


def test_softmax_skips_what_is_absent():
    assert_close(torch.sparse.softmax(matrix().to_sparse(), 1).to_dense()[1], torch.eye(3)[0])


def test_gradients_reach_the_values_and_the_dense_factor():
    values, x = torch.tensor([2.0, 3.0], requires_grad=True), torch.ones(2, 1, requires_grad=True)
    s = torch.sparse_coo_tensor(torch.tensor([[0, 0], [1, 1]]), values, [2, 2]).coalesce()
    torch.sparse.mm(s, x).square().sum().backward()
    by_values, by_x = values.grad, x.grad
    assert by_values is not None and by_x is not None
    assert_equal(by_values, torch.tensor([10.0, 10.0]))
    assert_equal(by_x, torch.tensor([[0.0], [50.0]]))


@raises("does not implement aten::cos for sparse tensors")
def test_nothing_is_made_dense_in_silence():
    return with_duplicates().cos()


@raises("the index 2 lies outside the sparse tensor")
def test_indices_are_checked():
    return torch.sparse_coo_tensor(torch.tensor([[0], [2]]), torch.ones(1), [2, 2]).to_dense()


@raises("call to_dense() first")
def test_elements_are_not_read_in_place():
    return float(torch.ones(1).to_sparse())
