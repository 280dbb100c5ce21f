"""Connectionist temporal classification: the loss of a label sequence over all its alignments."""

import math
from typing import List

import torch
from taper import register_decomposition
from taper.loss_reduction import reduce_loss
from taper.promotion import cast, require_floating, require_integral, widen
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


def padded_labels(targets: Tensor, lengths: Tensor, longest: int, blank: int) -> Tensor:
    """One row of labels for each sequence, given as rows or end to end, and padded with blanks."""
    positions = prims.iota(longest)
    present = positions < lengths
    if targets.dim() == 1:
        labels = targets[torch.where(present, lengths.cumsum(0) - lengths + positions, 0)]
    else:
        labels = targets.narrow(1, 0, longest)
    return torch.where(present, cast(require_integral(labels), torch.int64), blank)


def moved_right(x: Tensor, places: int, fill: Number) -> Tensor:
    """A gather, since padding would split each later step's kernels at the joins."""
    sources = prims.iota(x.size(1)).unsqueeze(0) - places
    return torch.where(sources >= 0, prims.gather(x, [1], [sources.clamp(min=0)]), fill)


def log_sum(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    largest = torch.maximum(torch.maximum(a, b), c).detach()
    is_impossible = largest == -math.inf
    shift = torch.where(is_impossible, 0.0, largest)
    total = (a - shift).exp() + (b - shift).exp() + (c - shift).exp()
    return largest + torch.where(is_impossible, 1.0, total).log()


def log_likelihoods(
    log_probs: Tensor, labels: Tensor, input_lengths: Tensor, target_lengths: Tensor, blank: int
) -> Tensor:
    """The forward algorithm, whose states are the labels with a blank before and after each."""
    blanks = torch.full_like(labels, blank)
    states = torch.constant_pad_nd(torch.stack([blanks, labels], 2).flatten(1), [0, 1], blank)
    may_skip = states != moved_right(states, 2, blank)

    start = torch.where(prims.iota(states.size(1)) == 0, 0.0, -math.inf)
    paths = cast(start, log_probs.dtype).expand(states.shape)
    for time in range(log_probs.size(0)):
        skipping = torch.where(may_skip, moved_right(paths, 2, -math.inf), -math.inf)
        arriving = log_sum(paths, moved_right(paths, 1, -math.inf), skipping)
        paths = torch.where(
            input_lengths > time, arriving + log_probs[time].gather(1, states), paths
        )

    last = 2 * target_lengths
    return torch.logaddexp(paths.gather(1, last), moved_right(paths, 1, -math.inf).gather(1, last))


def length_column(lengths: List[int], batch: int, limit: int, name: str) -> Tensor:
    if len(lengths) != batch or min(lengths) < 0 or max(lengths) > limit:
        raise RuntimeError(f"expected {batch} {name} from 0 to {limit}, but got {lengths}")
    return torch.tensor(lengths).unsqueeze(1)


@register_decomposition(aten.ctc_loss.IntList)
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: List[int],
    target_lengths: List[int],
    blank: int,
    reduction: int,
    zero_infinity: bool,
) -> Tensor:
    if log_probs.dim() not in [2, 3] or log_probs.numel() == 0 or targets.dim() not in [1, 2]:
        raise RuntimeError(
            "expected log_probs of shape [time, batch, classes] and 1-d or 2-d targets, "
            f"but got shapes {log_probs.shape} and {targets.shape}"
        )
    x = widen(require_floating(log_probs if log_probs.dim() == 3 else log_probs.unsqueeze(1)))
    if not (0 <= blank < x.size(2)):
        raise RuntimeError(f"the blank {blank} is not one of the {x.size(2)} classes")
    steps = length_column(input_lengths, x.size(1), x.size(0), "input lengths")
    counts = length_column(target_lengths, x.size(1), targets.size(-1), "target lengths")

    labels = padded_labels(targets, counts, max(target_lengths), blank)
    losses = -log_likelihoods(x, labels, steps, counts, blank)
    if zero_infinity:
        losses = torch.where(losses == math.inf, 0.0, losses)
    if reduction == 1:
        losses = losses / counts.clamp(min=1)
    return reduce_loss(losses.view(log_probs.shape[1:-1]), reduction, log_probs.dtype)


@register_decomposition(aten.ctc_loss.Tensor)
def ctc_loss_with_tensor_lengths(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor,
    target_lengths: Tensor,
    blank: int,
    reduction: int,
    zero_infinity: bool,
) -> Tensor:
    steps: List[int] = require_integral(input_lengths).flatten().tolist()
    counts: List[int] = require_integral(target_lengths).flatten().tolist()
    return ctc_loss(log_probs, targets, steps, counts, blank, reduction, zero_infinity)
