"""Gathers a Python function, and what it names, into the text of one script."""

import ast
import enum
import inspect
import math
import re
import sys
import typing
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Scope = Mapping[str, Any]


class Script:
    """`text` has the definitions of the function's own file at their own lines.

    Constants are written out with the values that they have now. What belongs to another module
    is imported, and `folders` says from where.
    """

    def __init__(self, function: Any, caller_scope: Scope) -> None:
        if not inspect.isfunction(function) or function.__name__ == "<lambda>":
            raise TypeError(
                f"expected a function that 'def' made, not {function!r}; for an nn.Module use "
                "torch.compile(module, backend='taper'), or taper.load of its export"
            )
        self.file: str = function.__code__.co_filename
        self.folders: list[Path] = []
        self._module: str = function.__module__
        self._scope = ChainMap(function.__globals__, dict(caller_scope))
        self._meanings: dict[str, Any] = {function.__name__: function}
        self._closed: set[str] = set()
        self._definitions: dict[Any, tuple[int, list[str]]] = {}
        self._bindings: list[str] = []
        self._aliases: list[str] = []  # These may name the definitions.
        self._define(function)

    def text(self) -> str:
        lines: list[str] = []
        moved: list[str] = []
        for start, definition in sorted(self._definitions.values()):
            if start > len(lines):
                lines += [""] * (start - 1 - len(lines)) + definition
            else:
                moved += definition
        rest = lines[1:] if lines[:1] == [""] else lines
        return "\n".join(["; ".join(self._bindings), *rest, *moved, *self._aliases, ""])

    def text_ending_with_function(self) -> str:
        definitions = [line for _, lines in reversed(self._definitions.values()) for line in lines]
        return "\n".join([*self._bindings, *definitions, *self._aliases, ""])

    def _define(self, definition: Any) -> None:
        if definition in self._definitions:
            return
        lines, start = inspect.getsourcelines(definition)
        indent = len(lines[0]) - len(lines[0].lstrip())
        lines = [re.sub(rf"^[ \t]{{0,{indent}}}", "", line.rstrip("\r\n")) for line in lines]
        self._drop_own_decorators(lines)
        is_in_file = inspect.getfile(definition) == self.file
        self._definitions[definition] = (start if is_in_file else 0, lines)

        methods = vars(definition).values() if inspect.isclass(definition) else [definition]
        closed = {name: value for each in methods for name, value in _closure(each).items()}
        own_globals = getattr(definition, "__globals__", {})
        scope = ChainMap(closed, own_globals, self._scope)
        # Words and not syntax, since types are also written in strings and comments.
        for name in dict.fromkeys(re.findall(r"(?<![\w.])[^\W\d]\w*", "\n".join(lines))):
            if name in scope:
                self._bind(name, scope[name], name in closed)

    def _drop_own_decorators(self, lines: list[str]) -> None:
        for decorator in getattr(ast.parse("\n".join(lines)).body[0], "decorator_list", []):
            name = ast.unparse(decorator).partition("(")[0].rpartition(".")[2]
            if name in ("script", "register_decomposition", "register_derivative"):
                span = range(decorator.lineno - 1, decorator.end_lineno)
                lines[span.start : span.stop] = [""] * len(span)

    def _bind(self, name: str, value: Any, is_closed: bool) -> None:
        if type(value).__module__ == "taper._native":
            value = getattr(value, "__wrapped__", value)
        if is_closed:
            self._closed.add(name)
        if name in self._meanings:
            earlier = self._meanings[name]
            is_same = earlier is value or (_literal(value) or 1) == _literal(earlier)
            if name in self._closed and not is_same:
                raise ValueError(f"'{name}' means different things in two of the functions")
            return
        self._meanings[name] = value

        if inspect.ismodule(value):
            self._import(value.__name__, f"import {value.__name__} as {name}")
        elif isinstance(value, enum.Enum):
            self._bind(type(value).__name__, type(value), False)
            self._aliases.append(f"{name} = {type(value).__name__}.{value.name}")
        elif typing.get_args(value):
            for part in _classes_in(value):
                self._bind(part.__name__, part, False)
            unqualified = re.sub(r"\b(?!torch\.)[\w.<>]+\.(?=\w)", "", repr(value))
            self._aliases.append(f"{name} = {unqualified}")
        elif (literal := _literal(value)) is not None:
            self._bindings.append(f"{name} = {literal}")
        elif inspect.isfunction(value) or inspect.isclass(value):
            self._bind_definition(name, inspect.unwrap(value))
        elif isinstance(getattr(value, "__name__", None), str):
            self._import_name(name, value)

    def _bind_definition(self, name: str, value: Any) -> None:
        if value.__module__ != self._module and "<locals>" not in value.__qualname__:
            return self._import_name(name, value)
        if value.__name__ == "<lambda>":
            return
        try:
            self._define(value)
        except (OSError, TypeError):
            return  # It has no source, which matters only if a call reaches it.
        if name != value.__name__:
            self._bind(value.__name__, value, True)
            self._aliases.append(f"{name} = {value.__name__}")

    def _import_name(self, name: str, value: Any) -> None:
        module = getattr(value, "__module__", None)
        if module is not None and value.__name__.isidentifier():
            self._import(module, f"from {module} import {value.__name__} as {name}")

    def _import(self, module: str, line: str) -> None:
        if all(part.isidentifier() for part in module.split(".")):
            self._bindings.append(line)
        package = sys.modules.get(module.partition(".")[0])
        for place in getattr(package, "__path__", [getattr(package, "__file__", None)]):
            if place is not None and Path(place).parent not in self.folders:
                self.folders.append(Path(place).parent)


def _closure(function: Any) -> dict[str, Any]:
    values = {}
    if inspect.isfunction(function):
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            try:
                values[name] = cell.cell_contents
            except ValueError:
                pass  # It has not been assigned yet.
    return values


def _classes_in(annotation: Any) -> list[type]:
    if inspect.isclass(annotation) and annotation.__module__ not in ("builtins", "torch"):
        return [annotation]
    return [found for part in typing.get_args(annotation) for found in _classes_in(part)]


def _literal(value: Any, depth: int = 0) -> str | None:
    """An expression for a constant, or None if there is none."""
    kind = f"{type(value).__module__}.{type(value).__name__}"
    if kind.startswith("numpy.") and getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or type(value) in (bool, int, float, complex, str):
        return repr(value)
    if kind in ("torch.dtype", "torch.layout", "torch.memory_format"):
        return repr(value)
    if kind == "torch.device":
        return f"torch.device('{value}')"
    if depth > 32 or (type(value) not in (list, tuple, dict) and kind != "torch.Size"):
        return None

    flat = [part for entry in value.items() for part in entry] if type(value) is dict else value
    items = [text for item in flat if (text := _literal(item, depth + 1)) is not None]
    if len(items) < len(flat):
        return None
    if type(value) is dict:
        return "{" + ", ".join(map("{}: {}".format, items[::2], items[1::2])) + "}"
    return ("({})" if type(value) is tuple else "[{}]").format("".join(f"{x}, " for x in items))
