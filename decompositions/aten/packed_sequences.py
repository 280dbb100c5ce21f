"""Packing a padded batch of sequences step by step, and padding it again."""

from typing import Tuple

import torch
from taper import register_decomposition
from taper.promotion import constant
from taper.recurrence import falling_counts
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten._pack_padded_sequence.default)
def pack_padded_sequence(
    input: Tensor, lengths: Tensor, batch_first: bool
) -> Tuple[Tensor, Tensor]:
    steps = input.transpose(0, 1) if batch_first else input
    longest = falling_counts(lengths, "lengths")[0]
    if lengths.numel() != steps.size(1) or longest > steps.size(0):
        raise RuntimeError(
            f"{lengths.numel()} sequences of up to {longest} steps do not fit shape {input.shape}"
        )
    is_running = prims.iota(longest).unsqueeze(1) < lengths
    return steps[:longest][is_running], is_running.sum(1).cpu()


@register_decomposition(aten._pad_packed_sequence.default)
def pad_packed_sequence(
    data: Tensor, batch_sizes: Tensor, batch_first: bool, padding_value: Number, total_length: int
) -> Tuple[Tensor, Tensor]:
    sizes = falling_counts(batch_sizes, "batch_sizes")
    if 0 < total_length < len(sizes):
        raise RuntimeError(f"total_length={total_length} is less than the {len(sizes)} steps")

    counts = torch.constant_pad_nd(batch_sizes, [0, max(total_length - len(sizes), 0)]).unsqueeze(1)
    sequences = prims.iota(sizes[0])
    is_running = sequences < counts
    rows = torch.where(is_running, counts.cumsum(0) - counts + sequences, 0)
    is_kept = is_running.view(rows.shape + [1] * (data.dim() - 1))
    padded = torch.where(is_kept, data[rows], constant(padding_value, data.dtype))
    return padded.transpose(0, 1) if batch_first else padded, is_running.sum(0).cpu()
