"""Interpolation and grid sampling."""

import torch
import torch.nn.functional as F
from taper.testing import assert_close, assert_equal, raises


def test_nearest():
    x = torch.tensor([[[1.0, 2.0, 3.0]]])
    assert_equal(
        F.interpolate(x, scale_factor=2.0)[0, 0], torch.tensor([1.0, 1.0, 2.0, 2.0, 3.0, 3.0])
    )
    assert_equal(F.interpolate(x, 2)[0, 0], torch.tensor([1.0, 2.0]))
    assert_equal(F.interpolate(x, 2, mode="nearest-exact")[0, 0], torch.tensor([1.0, 3.0]))


def test_linear_with_and_without_aligned_corners():
    x = torch.tensor([[[0.0, 12.0]]])
    assert_close(F.interpolate(x, 4, mode="linear")[0, 0], torch.tensor([0.0, 3.0, 9.0, 12.0]))
    assert_close(
        F.interpolate(x, 4, mode="linear", align_corners=True)[0, 0],
        torch.tensor([0.0, 4.0, 8.0, 12.0]),
    )


def test_lanczos_grows_and_shrinks():
    x = torch.arange(14.0).square().remainder(9).view(1, 1, 2, 7)
    assert_close(
        F.interpolate(x, [3, 4], mode="lanczos", antialias=True)[0, 0, 0],
        torch.tensor([0.509247, 2.068120, 5.801554, 3.579730]),
    )
    assert_equal(
        F.interpolate((x * 30).byte(), [3, 4], mode="lanczos", antialias=True)[0, 0, 2],
        torch.tensor([86, 3, 51, 120], dtype=torch.uint8),
    )


def test_bicubic_overshoots():
    x = torch.tensor([[[[0.0, 256.0]]]])
    assert_close(
        F.interpolate(x, [1, 4], mode="bicubic").flatten(),
        torch.tensor([-27.0, 58.0, 198.0, 283.0]),
    )


def test_antialiasing_widens_the_kernel():
    x = torch.tensor([[[[0.0, 7.0, 14.0, 21.0], [0.0, 7.0, 14.0, 21.0]]]])
    assert_close(
        F.interpolate(x, [2, 2], mode="bilinear", antialias=True)[0, 0, 0],
        torch.tensor([5.0, 16.0]),
    )


def test_grid_padding_modes():
    x = torch.tensor([[[[2.0, 4.0]]]])
    grid = torch.tensor([[[[0.0, 0.0], [2.0, 0.0]]]])
    assert_close(
        F.grid_sample(x, grid, "bilinear", "zeros", True).flatten(), torch.tensor([3.0, 2.0])
    )
    assert_close(
        F.grid_sample(x, grid, "bilinear", "border", True).flatten(), torch.tensor([3.0, 4.0])
    )
    assert_close(
        F.grid_sample(x, grid, "bilinear", "reflection", True).flatten(), torch.tensor([3.0, 3.0])
    )


def test_identity_grid_samples_the_image_itself():
    x = torch.arange(12.0).view(1, 2, 2, 3)
    grid = F.affine_grid(torch.eye(2, 3).unsqueeze(0), x.size())
    assert_close(F.grid_sample(x, grid), x)


@raises("either a size or a scale factor")
def test_size_and_scale_exclude_each_other():
    return F.interpolate(torch.zeros(1, 1, 2), 4, 2.0)


@raises("mode bilinear to be 4-d")
def test_mode_must_match_the_rank():
    return F.interpolate(torch.zeros(1, 1, 2), 4, mode="bilinear")


def test_a_resize_that_keeps_a_size_is_not_always_a_copy():
    cubic = F.interpolate(torch.tensor([[[[0.0, 1.0]]]]), scale_factor=[1.0, 1.3], mode="bicubic")
    assert float((cubic - torch.tensor([-0.0677, 0.6713])).abs().max()) < 1e-4
    row = torch.arange(3.0).view(1, 1, 3)
    assert_equal(F.interpolate(row, scale_factor=1.3).flatten(), torch.tensor([0.0, 0.0, 1.0]))
    assert_equal(F.interpolate(row[None], scale_factor=1.3), row[None])
