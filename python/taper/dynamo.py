"""The backend of `torch.compile(model, backend="taper")`. Each graph goes through a `.pt2`."""

import io
from collections.abc import Callable, Sequence
from typing import Any

import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd

import taper


def backend(
    graph: Any, examples: Sequence[Any], options: taper.Options | None = None
) -> Callable[..., Any]:
    """Where gradients are wanted, PyTorch derives the backward graph and Taper runs both."""
    chosen = options or {}
    tensors = [each for each in examples if isinstance(each, torch.Tensor)]
    if not (torch.is_grad_enabled() and any(each.requires_grad for each in tensors)):
        return _Compiled(graph, chosen)

    def compile_half(half: Any, _: Sequence[Any]) -> Any:
        return make_boxed_func(_Compiled(half, chosen))

    decompositions = torch.export.default_decompositions().materialize()
    # What it is decomposed into does not give what its backward operator takes.
    del decompositions[torch.ops.aten._scaled_dot_product_flash_attention_for_cpu.default]
    compiler = aot_autograd(fw_compiler=compile_half, decompositions=decompositions)
    compiled: Callable[..., Any] = compiler(graph, examples)
    return compiled


def _varying(example: Any) -> Any:
    """What `torch.export` is to leave open of an input."""
    if isinstance(example, torch.Tensor):
        return [_varying(size) or torch.export.Dim.STATIC for size in example.shape]
    return torch.export.Dim.AUTO if isinstance(example, torch.SymInt) else None


class _Flat(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """One signature for every graph."""

    def __init__(self, graph: Any) -> None:
        super().__init__()
        self.graph = graph

    def forward(self, *arguments: Any) -> Any:
        return self.graph(*arguments), None  # PyTorch cannot save a program with no results.


class _Compiled:
    """It is exported at the first call, outside the tracing that made its graph."""

    def __init__(self, graph: Any, options: taper.Options) -> None:
        self.graph = graph
        self.options = options
        inputs = graph.graph.find_nodes(op="placeholder")
        self.shapes = [_varying(x.meta.get("example_value", x.meta.get("val"))) for x in inputs]
        self.function: taper.Function | None = None
        self.is_random = False

    def __call__(self, *arguments: Any) -> Any:
        with torch.no_grad():
            function = self.function or self._load(arguments)
            # So that `torch.manual_seed` makes it repeatable.
            seed = int(torch.randint(2**62, ())) if self.is_random else None
            return function.call(arguments, seed=seed)[0]

    def _load(self, arguments: tuple[Any, ...]) -> taper.Function:
        examples = tuple(x.detach() if isinstance(x, torch.Tensor) else x for x in arguments)
        shapes = (tuple(self.shapes),) if examples else None
        program = torch.export.export(_Flat(self.graph), examples, dynamic_shapes=shapes)
        program.example_inputs = None
        self.is_random = any(
            torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
            for module in program.graph_module.modules()
            for node in module.graph.nodes
        )
        file = io.BytesIO()
        torch.export.save(program, file)
        self.function = taper.load(file.getvalue(), **self.options).function("forward")
        return self.function
