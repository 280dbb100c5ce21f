import torch


def forward(x, twice: bool = True):
    weight = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
    y = torch.relu(x @ weight[:, 0])
    if x.sum() < 0 and twice:
        y = y * 2
    return y, x.abs().sum(1) + torch.arange(x.size(0))
