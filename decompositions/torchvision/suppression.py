"""Non-maximum suppression: from the best box down, each that is kept drops those it overlaps."""

from typing import Tuple

import torch
from taper import register_decomposition
from taper.promotion import require_dtype, require_floating, to_double, widen
from torch import Tensor

torchvision = torch.ops.torchvision
prims = torch.ops.prims

BLOCK = 128


def shared_length(low: Tensor, high: Tensor, other_low: Tensor, other_high: Tensor) -> Tensor:
    return (torch.minimum(high, other_high) - torch.maximum(low, other_low)).clamp_min(0)


def overlaps(first: Tensor, second: Tensor, threshold: float) -> Tensor:
    """Whether the intersection of each pair is above a share of its union. Boxes are columns."""
    left, top, right, bottom = first[:, :, None].unbind()
    other_left, other_top, other_right, other_bottom = second[:, None, :].unbind()
    width = shared_length(left, right, other_left, other_right)
    both = width * shared_length(top, bottom, other_top, other_bottom)
    area = (right - left) * (bottom - top)
    other_area = (other_right - other_left) * (other_bottom - other_top)
    return to_double(both / (area + other_area - both)) > threshold


def survivors(alive: Tensor, drops: Tensor) -> Tensor:
    """Each round settles at least one more box, and most chains of overlaps are short."""
    kept, is_settled = alive, False
    while not is_settled:
        before, kept = kept, alive & ~(drops & kept[:, None]).any(0)
        is_settled = torch.equal(before, kept)
    return kept


def ranked_columns(boxes: Tensor, scores: Tensor) -> Tuple[Tensor, Tensor]:
    """Best first, and padded to whole blocks, so that few shapes need plans."""
    order = scores.sort(stable=True, dim=0, descending=True)[1]
    columns = torch.constant_pad_nd(widen(boxes)[order].t(), [0, -boxes.size(0) % BLOCK])
    return order, columns.contiguous()


@register_decomposition(torchvision.nms.default)
def nms(dets: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """The table of all pairs is never stored: a block of boxes at a time meets the others."""
    if dets.dim() != 2 or dets.size(1) != 4 or scores.size() != dets.size()[:1]:
        raise RuntimeError(
            f"expected n boxes of 4 numbers and n scores, but got {dets.shape} and {scores.shape}"
        )
    require_dtype(scores, require_floating(dets).dtype, "scores")
    order, boxes = ranked_columns(dets, scores)
    ranks = prims.iota(boxes.size(1))
    alive = ranks < dets.size(0)
    block = prims.iota(BLOCK)
    while int(block[0]) < dets.size(0):
        own = boxes[:, block]
        kept = survivors(alive[block], overlaps(own, own, iou_threshold).triu(1))
        drops = overlaps(own, boxes, iou_threshold) & (ranks > block[:, None])
        alive = alive & ~(drops & kept[:, None]).any(0)
        block = block + BLOCK
    return order[alive[: dets.size(0)]]
