"""The method forms of `torch.unique` and `torch.unique_consecutive`."""

from torch.distinct import unique, unique_consecutive

__all__ = ["unique", "unique_consecutive"]
