import torch


def test_float32_is_within_a_few_ulp_up_to_the_last_number_below_one():
    tails = 1 - torch.logspace(-24, -1, 500, 2.0)
    y = torch.cat([torch.linspace(-0.999, 0.999, 1000), tails, torch.tensor([1e-30])])
    assert (y.erfinv().double() / y.double().erfinv() - 1).abs().max() < 3e-7
