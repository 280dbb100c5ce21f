"""Embedding lookups. With `max_norm`, the rows that are read are first rescaled in place."""

from typing import Optional

import torch
from taper.indexing import padding_row
from taper.promotion import require_floating
from torch import Tensor

aten = torch.ops.aten


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: Optional[int] = None,
    max_norm: Optional[float] = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    if max_norm is not None:
        aten.embedding_renorm_(weight, input, max_norm, norm_type)
    row = -1 if padding_idx is None else padding_row(weight, padding_idx)
    return aten.embedding(weight, input, row, scale_grad_by_freq)


def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Optional[Tensor] = None,
    max_norm: Optional[float] = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Optional[Tensor] = None,
    include_last_offset: bool = False,
    padding_idx: Optional[int] = None,
) -> Tensor:
    modes = ["sum", "mean", "max"]
    if mode not in modes:
        raise ValueError(f"mode must be one of {modes}, but got '{mode}'")
    if input.dim() != (2 if offsets is None else 1):
        raise ValueError(
            f"expected a matrix, or a vector with offsets, but got shape {input.size()}"
        )
    if per_sample_weights is not None:
        if per_sample_weights.size() != input.size():
            raise ValueError(f"expected per_sample_weights to have shape {input.size()}")
        per_sample_weights = per_sample_weights.flatten()
    if max_norm is not None:
        aten.embedding_renorm_(weight, input, max_norm, norm_type)

    if offsets is None and padding_idx is None and per_sample_weights is None and mode != "max":
        vectors = torch.embedding(require_floating(weight), input, -1, scale_grad_by_freq)
        return vectors.sum(1) if mode == "sum" or input.size(1) == 0 else vectors.mean(1)

    rows = torch.arange(input.size(0), device=input.device)
    starts = rows * input.size(1) if offsets is None else offsets
    has_end = include_last_offset and offsets is not None
    return aten.embedding_bag(
        weight,
        input.flatten(),
        starts,
        scale_grad_by_freq,
        modes.index(mode),
        False,
        per_sample_weights,
        has_end,
        padding_idx,
    )[0]


def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    return aten.one_hot(tensor, num_classes)
