"""Taking gradients: the checks of what is asked, around the tape's walk."""

from typing import List, Optional

import torch
from taper import register_decomposition
from taper.promotion import cast
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def seed_for(output: Tensor, given: Optional[Tensor], position: int) -> Tensor:
    if not output.requires_grad:
        raise RuntimeError(
            f"element {position} of tensors does not require grad and does not have a grad_fn"
        )
    if given is None:
        if output.numel() != 1:
            raise RuntimeError("grad can be implicitly created only for scalar outputs")
        if output.is_complex():
            raise RuntimeError("grad can be implicitly created only for real scalar outputs")
        return torch.ones_like(output)
    if given.shape != output.shape:
        raise RuntimeError(
            f"mismatch in shape: grad_output[{position}] has a shape of {given.shape} and "
            f"output[{position}] has a shape of {output.shape}"
        )
    if given.is_complex() != output.is_complex():
        raise RuntimeError(f"grad_output[{position}] must be complex just if its output is")
    return cast(given, output.dtype).to(output.device)


def seeds_for(outputs: List[Tensor], given: Optional[List[Optional[Tensor]]]) -> List[Tensor]:
    if given is None or len(given) == 0:
        return [seed_for(output, None, position) for position, output in enumerate(outputs)]
    if len(given) != len(outputs):
        raise RuntimeError(f"got {len(outputs)} tensors and {len(given)} gradients")
    return [seed_for(output, given[position], position) for position, output in enumerate(outputs)]


@register_decomposition(aten.grad.default)
def grad(
    outputs: List[Tensor],
    inputs: List[Tensor],
    grad_outputs: Optional[List[Optional[Tensor]]],
    retain_graph: Optional[bool],
    create_graph: bool,
    allow_unused: bool,
) -> List[Optional[Tensor]]:
    seeds = seeds_for(outputs, grad_outputs)
    for x in inputs:
        if not x.requires_grad:
            raise RuntimeError("one of the differentiated Tensors does not require grad")
    keeps_graph = create_graph if retain_graph is None else retain_graph
    gradients = prims.gradients(outputs, seeds, keeps_graph, create_graph, inputs)
    for position, gradient in enumerate(gradients):
        if gradient is None and not allow_unused:
            raise RuntimeError(
                f"the differentiated Tensor at index {position} appears to not have been used in "
                "the graph; set allow_unused=True if this is the desired behavior"
            )
    return gradients


@register_decomposition(aten.backward.TensorList)
def backward_from_all(
    tensors: List[Tensor],
    grad_tensors: Optional[List[Optional[Tensor]]],
    retain_graph: Optional[bool],
    create_graph: bool,
) -> None:
    keeps_graph = create_graph if retain_graph is None else retain_graph
    prims.backward(tensors, seeds_for(tensors, grad_tensors), keeps_graph, create_graph, None)


@register_decomposition(aten.backward.default)
def backward(
    self: Tensor, gradient: Optional[Tensor], retain_graph: Optional[bool], create_graph: bool
) -> None:
    backward_from_all([self], [gradient], retain_graph, create_graph)


@register_decomposition(aten.dist_backward.default)
def dist_backward(context_id: int, roots: List[Tensor], retain_graph: bool) -> None:
    prims.backward(roots, seeds_for(roots, None), retain_graph, False, context_id)
