"""Padding. Amounts come in pairs, last dimension first, and a negative one crops."""

from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import replaced, require_images
from taper.layout import in_format_of, repeated, reversed_view
from taper.promotion import checked_constant
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


def check_pairs(x: Tensor, pad: List[int]) -> None:
    if len(pad) % 2 != 0 or len(pad) > 2 * x.dim():
        raise RuntimeError(
            f"padding {pad} is not a pair for each of the last dimensions of {x.size()}"
        )


def cropped(x: Tensor, dim: int, before: int, after: int) -> Tensor:
    """`x` less what negative amounts of padding take away."""
    if before >= 0 and after >= 0:
        return x
    length = x.size(dim) + min(before, 0) + min(after, 0)
    if length < 0:
        raise RuntimeError(
            f"padding by {before} and {after} crops more than the {x.size(dim)} there are"
        )
    return x.narrow(dim, max(-before, 0), length)


@register_decomposition(aten.constant_pad_nd.default)
def constant_pad_nd(self: Tensor, pad: List[int], value: Number) -> Tensor:
    check_pairs(self, pad)
    element = checked_constant(value, self.dtype)
    x = self
    for pair in range(len(pad) // 2):
        dim, before, after = self.dim() - 1 - pair, pad[2 * pair], pad[2 * pair + 1]
        parts = [cropped(x, dim, before, after)]
        if before > 0:
            parts.insert(0, repeated(element, replaced(x.size(), dim, before)))
        if after > 0:
            parts.append(repeated(element, replaced(x.size(), dim, after)))
        x = prims.concatenate(parts, dim) if len(parts) > 1 else parts[0]
    return in_format_of(x, self) if max(pad + [0]) > 0 else x.clone()


def margins(x: Tensor, dim: int, before: int, after: int, mode: str) -> Tuple[Tensor, Tensor]:
    """Views of `x` to put before and after it."""
    size = x.size(dim)
    if mode == "replicate":
        return (
            x.narrow(dim, 0, 1).expand(replaced(x.size(), dim, before)),
            x.narrow(dim, size - 1, 1).expand(replaced(x.size(), dim, after)),
        )
    most = size if mode == "circular" else size - 1
    if before > most or after > most:
        raise RuntimeError(
            f"{mode} padding of dimension {dim} with size {size} can be at most {most}, "
            f"but got {before} and {after}"
        )
    if mode == "circular":
        return x.narrow(dim, size - before, before), x.narrow(dim, 0, after)
    return (
        reversed_view(x.narrow(dim, 1, before), [dim]),
        reversed_view(x.narrow(dim, most - after, after), [dim]),
    )


def pad_from_edges(image: Tensor, pad: List[int], rank: int, mode: str) -> Tensor:
    if len(pad) != 2 * rank:
        raise RuntimeError(f"expected {2 * rank} amounts of padding, but got {pad}")
    x = require_images(image, rank)
    for pair in range(rank):
        dim, before, after = x.dim() - 1 - pair, pad[2 * pair], pad[2 * pair + 1]
        if mode == "circular":
            # It wraps around what is left after cropping; the other modes crop last.
            x = cropped(x, dim, before, after)
        elif x.size(dim) + before + after < 1:
            raise RuntimeError(f"padding {pad} leaves nothing of shape {image.size()}")
        head, tail = margins(x, dim, max(before, 0), max(after, 0), mode)
        x = prims.concatenate([head, x, tail], dim)
        if mode != "circular":
            x = cropped(x, dim, before, after)
    return x if mode == "circular" else in_format_of(x, image)


@register_decomposition(aten.pad.default)
def pad(self: Tensor, pad: List[int], mode: str, value: Optional[float]) -> Tensor:
    check_pairs(self, pad)
    fill = 0.0 if value is None else value
    if mode == "constant":
        return constant_pad_nd(self, pad, fill)
    if mode not in ["reflect", "replicate", "circular"]:
        raise RuntimeError(f"mode must be constant, reflect, replicate or circular, but got {mode}")
    if fill != 0.0:
        raise RuntimeError(f"{mode} padding takes no value, but got {fill}")
    return pad_from_edges(self, pad, len(pad) // 2, mode)


@register_decomposition(aten._pad_circular.default)
def pad_circular(self: Tensor, pad: List[int]) -> Tensor:
    return pad_from_edges(self, pad, len(pad) // 2, "circular")


@register_decomposition(aten.reflection_pad1d.default)
def reflection_pad1d(self: Tensor, padding: List[int]) -> Tensor:
    return pad_from_edges(self, padding, 1, "reflect")


@register_decomposition(aten.reflection_pad2d.default)
def reflection_pad2d(self: Tensor, padding: List[int]) -> Tensor:
    return pad_from_edges(self, padding, 2, "reflect")


@register_decomposition(aten.reflection_pad3d.default)
def reflection_pad3d(self: Tensor, padding: List[int]) -> Tensor:
    return pad_from_edges(self, padding, 3, "reflect")


@register_decomposition(aten.replication_pad1d.default)
def replication_pad1d(self: Tensor, padding: List[int]) -> Tensor:
    return pad_from_edges(self, padding, 1, "replicate")


@register_decomposition(aten.replication_pad2d.default)
def replication_pad2d(self: Tensor, padding: List[int]) -> Tensor:
    return pad_from_edges(self, padding, 2, "replicate")


@register_decomposition(aten.replication_pad3d.default)
def replication_pad3d(self: Tensor, padding: List[int]) -> Tensor:
    return pad_from_edges(self, padding, 3, "replicate")
