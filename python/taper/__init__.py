"""Compiles TorchScript, and runs `.pt2` and `.pt` models, on NumPy arrays or torch tensors."""

import dataclasses
import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, Any, Literal, TypedDict, TypeVar, Unpack, overload

from . import _native
from ._native import Device, Error, Function, Module, Object, Registration
from ._source import Script

__all__ = [
    "Calls",
    "Device",
    "Error",
    "Function",
    "Module",
    "Object",
    "Options",
    "Registration",
    "compile",
    "load",
    "prepare",
    "register_decomposition",
    "register_derivative",
    "script",
    "write_bundle",
]

_Path = str | os.PathLike[str]
_Class = TypeVar("_Class", bound=type)
_Rule = TypeVar("_Rule", bound=Callable[..., Any])

_library = _native.Library()


class Options(TypedDict, total=False):
    """The keywords of `script`, `compile` and `load`, as in C++."""

    backend: Literal["cpu", "cuda", "reference"]
    threads: int
    vary_all_sizes: bool
    cache_directory: _Path
    import_paths: Sequence[_Path]


def _options(given: Options) -> _native.Options:
    options = _native.Options()
    for name, value in given.items():
        if name not in Options.__annotations__:
            raise TypeError(f"there is no option '{name}'")
        setattr(options, name, _native.Backend[str(value)] if name == "backend" else value)
    return options


def compile(source: str, **options: Unpack[Options]) -> Module:
    """Reads Python source or IR text, without running it."""
    return _library.compile(source, _options(options))


def load(file: _Path | bytes | IO[bytes], **options: Unpack[Options]) -> Module:
    """Reads a `.pt2`, a `.pt` or a bundle. A path may also be that of a script or of IR text."""
    if isinstance(file, str | os.PathLike):
        return _library.load(file, _options(options))
    contents = file if isinstance(file, bytes) else file.read()
    return _library.load_from_memory(contents, _options(options))


@overload
def script(function: _Class, /) -> _Class: ...  # type: ignore[overload-overlap]
@overload
def script(function: Callable[..., Any], /, **options: Unpack[Options]) -> Function: ...
def script(function: Any, /, **options: Unpack[Options]) -> Any:
    """Compiles a function and those that it calls. A class is compiled where it is used."""
    if inspect.isclass(function) or isinstance(function, Function):
        return function
    gathered = Script(function, sys._getframe(1).f_locals)
    chosen = _options(options)
    chosen.source_name = gathered.file
    chosen.import_paths = [*chosen.import_paths, *gathered.folders]
    compiled = _library.compile(gathered.text(), chosen).function(function.__name__)
    functools.update_wrapper(compiled, function)
    return compiled


def _registrar(
    register: Callable[[str, str], Registration], operator: Any
) -> Callable[[_Rule], _Rule]:
    if not isinstance(operator, str):
        namespace, _, name = str(operator).partition(".")
        operator = f"{namespace}::{name}"

    def decorate(function: _Rule) -> _Rule:
        source = Script(function, sys._getframe(1).f_locals).text_ending_with_function()
        setattr(function, "registration", register(operator, source))
        _registered.append(function)
        return function

    return decorate


_registered: list[object] = []


def register_decomposition(operator: Any) -> Callable[[_Rule], _Rule]:
    """A decorator that defines `"aten::gelu"` or `torch.ops.aten.gelu` for modules made later.

    `function.registration.destroy()` undoes it.
    """
    return _registrar(_library.register_decomposition, operator)


def register_derivative(operator: Any) -> Callable[[_Rule], _Rule]:
    """As `register_decomposition`, for the operator's derivative."""
    return _registrar(_library.register_derivative, operator)


@dataclasses.dataclass
class Calls:
    """Calls of a function, or of a module's default one.

    `arguments` is an example, or a function that gives one for a value of each of `sizes`, which it
    takes by name. Both ends of a range are included. With none, a `.pt2` has its own.
    """

    function: Function | Module
    arguments: Sequence[Any] | Callable[..., Sequence[Any]]
    sizes: Mapping[str, tuple[int, int]] = dataclasses.field(default_factory=dict)
    name: str = ""

    def _parts(
        self,
    ) -> tuple[Function, list[tuple[str, int, int]], Callable[[list[int]], Iterable[Any]]]:
        def arguments_at(values: list[int]) -> Sequence[Any]:
            given = self.arguments
            arguments = given(**dict(zip(self.sizes, values))) if callable(given) else given
            return arguments if isinstance(arguments, list | tuple) else [arguments]

        function = self.function.function() if isinstance(self.function, Module) else self.function
        return function, [(name, *ends) for name, ends in self.sizes.items()], arguments_at


def prepare(calls: Calls) -> None:
    """Plans and compiles now, so that none of these calls has to."""
    _native.prepare(*calls._parts())


def write_bundle(path: _Path, *calls: Calls) -> None:
    """Writes machine code and weights for these calls, which are of one module, to one file."""
    _native.write_bundle(path, [(*each._parts(), each.name) for each in calls])
