"""Batches of sequences that differ in length."""

from typing import List, NamedTuple, Optional, Tuple, overload

import torch
from torch import Tensor

aten = torch.ops.aten


def pad_sequence(
    sequences: List[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    return aten.pad_sequence(sequences, batch_first, padding_value, padding_side)


class PackedSequence(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Optional[Tensor]
    unsorted_indices: Optional[Tensor]


def invert_permutation(permutation: Optional[Tensor]) -> Optional[Tensor]:
    return None if permutation is None else permutation.argsort()


@overload
def pack_padded_sequence(
    input: Tensor, lengths: Tensor, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    return _packed(input, lengths.to(torch.int64), batch_first, enforce_sorted)


@overload
def pack_padded_sequence(
    input: Tensor, lengths: List[int], batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    return _packed(input, torch.tensor(lengths, device="cpu"), batch_first, enforce_sorted)


def _packed(input: Tensor, lengths: Tensor, batch_first: bool, is_sorted: bool) -> PackedSequence:
    order: Optional[Tensor] = None
    if not is_sorted:
        lengths, longest_first = lengths.sort(descending=True, stable=True)
        order = longest_first.to(input.device)
        input = input.index_select(0 if batch_first else 1, order)
    data, batch_sizes = aten._pack_padded_sequence(input, lengths, batch_first)
    return PackedSequence(data, batch_sizes, order, invert_permutation(order))


def pack_sequence(sequences: List[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    lengths = torch.tensor([x.size(0) for x in sequences], device="cpu")
    return _packed(pad_sequence(sequences), lengths, False, enforce_sorted)


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: Optional[int] = None,
) -> Tuple[Tensor, Tensor]:
    steps = sequence.batch_sizes.size(0) if total_length is None else total_length
    padded, lengths = aten._pad_packed_sequence(
        sequence.data, sequence.batch_sizes, batch_first, padding_value, steps
    )
    order = sequence.unsorted_indices
    if order is None:
        return padded, lengths
    return padded.index_select(0 if batch_first else 1, order), lengths[order.to(lengths.device)]
