import enum
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias

_Path: TypeAlias = str | os.PathLike[str]
_Ranges: TypeAlias = Sequence[tuple[str, int, int]]
_ArgumentsAt: TypeAlias = Callable[[list[int]], Iterable[Any]]

class Error(RuntimeError):
    kind: Literal["compile", "runtime", "unsupported", "input", "resource"]
    line: int

class Device(enum.Enum):
    cpu = 0
    cuda = 1

class Object:
    """An instance of a script class, which can be passed to another call."""

class Function:
    def __call__(self, *arguments: Any, **keywords: Any) -> Any: ...
    def call(
        self,
        arguments: Iterable[Any],
        keywords: dict[str, Any] | None = None,
        *,
        seed: int | None = None,
        timeout: float | None = None,
        max_memory: int | None = None,
    ) -> Any: ...
    def with_gradients(self, names: Sequence[str], output: int | str | None = None) -> Function:
        """A function that returns this one's result, and then the gradients of its sum."""
    @property
    def signature(self) -> str: ...

class Module:
    def __call__(self, *arguments: Any, **keywords: Any) -> Any: ...
    def __getattr__(self, name: str) -> Function: ...
    def function(self, name: str | None = None) -> Function: ...
    def function_names(self) -> list[str]: ...
    def attribute_names(self) -> list[str]: ...
    def attribute(self, name: str, /) -> Any: ...
    def set_attribute(self, name: str, value: Any) -> None: ...
    def extra_files(self) -> dict[str, bytes]: ...

class Backend(enum.Enum):
    cpu = 0
    reference = 1
    cuda = 2

class Options:
    backend: Backend
    threads: int
    vary_all_sizes: bool
    cache_directory: _Path
    import_paths: Sequence[_Path]
    source_name: str

class Registration:
    def destroy(self) -> None: ...

class Library:
    def compile(self, source: str, options: Options, /) -> Module: ...
    def load(self, path: _Path, options: Options, /) -> Module: ...
    def load_from_memory(self, contents: bytes, options: Options, /) -> Module: ...
    def register_decomposition(self, name: str, source: str, /) -> Registration: ...
    def register_derivative(self, name: str, source: str, /) -> Registration: ...

def prepare(function: Function, ranges: _Ranges, arguments_at: _ArgumentsAt, /) -> None: ...
def write_bundle(
    path: _Path, entries: list[tuple[Function, _Ranges, _ArgumentsAt, str]], /
) -> None: ...
