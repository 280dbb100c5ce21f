"""The tensor work of a tape, besides that of the derivatives."""

from typing import List, Optional

import torch
from taper.factories import filled
from taper.layout import copy_with_strides, span, strides_like
from taper.promotion import cast
from torch import Tensor

prims = torch.ops.prims


def zeros_for(outline: Tensor) -> Tensor:
    return filled(outline.size(), 0, outline.dtype)


def added(total: Tensor, gradient: Tensor) -> Tensor:
    return prims.add(total, gradient)


def fitted(gradient: Tensor, outline: Tensor, name: str) -> Tensor:
    """Undoes the broadcasting, the promotion and the move of an operator's argument."""
    size = outline.size()
    extra = gradient.dim() - len(size)
    if extra < 0 or any([n != 1 and n != m for n, m in zip(size, gradient.size()[extra:])]):
        raise RuntimeError(
            f"the derivative of {name} gave shape {gradient.shape} for a tensor of shape {size}"
        )
    total = gradient.sum_to_size(size)
    return cast(total if outline.is_complex() else total.real, outline.dtype).to(outline.device)


def keeping_zeros(gradient: Tensor, grad: Tensor) -> Tensor:
    """Zero times an infinite slope is zero, where nothing has used the result."""
    if gradient.shape != grad.shape:
        return gradient
    return torch.where((grad == 0) & (gradient != gradient), 0, gradient)


def kept(gradient: Tensor, total: Optional[Tensor], outline: Tensor, creates_graph: bool) -> Tensor:
    """The new `.grad`. It is the old tensor, unless its history has to be kept."""
    if total is None:
        return copy_with_strides(gradient, strides_like(outline, None))
    return total + gradient if creates_graph else total.add_(gradient)


def dense_copy(x: Tensor) -> Tensor:
    return prims.convert(x, x.dtype)


def another_view(x: Tensor) -> Tensor:
    return prims.view(x, x.size(), x.stride(), 0)


def stand_in(x: Tensor, has_elements: bool) -> Tensor:
    """A tensor with the layout of `x` in memory of its own."""
    memory = prims.empty([span(x.size(), x.stride())], x.dtype)
    if has_elements:
        size = [1 if step == 0 else count for count, step in zip(x.size(), x.stride())]
        prims.copy_(prims.view(memory, size, x.stride(), 0), prims.view(x, size, x.stride(), 0))
    return prims.view(memory, x.size(), x.stride(), 0)


def of_sum(output: Tensor, inputs: List[Tensor]) -> List[Tensor]:
    gradients: List[Tensor] = []
    for gradient in torch.autograd.grad([output.sum()], inputs):
        assert gradient is not None
        gradients.append(gradient)
    return gradients
