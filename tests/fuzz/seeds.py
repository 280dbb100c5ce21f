"""Fills a folder with inputs from the tests, for a fuzzer to start from: seeds.py READER DIR"""

import ast
import hashlib
import re
import struct
import sys
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.append(str(TESTS / "harness"))

import write_archive  # noqa: E402


def texts(pattern: str) -> Iterator[str]:
    return (path.read_text() for path in sorted(TESTS.rglob(pattern)))


def lit_inputs() -> Iterator[str]:
    """The bodies of the lit tests and of their split files, without the comments."""
    for text in texts("*.test"):
        for part in re.split(r"^# ?-{3,}.*\n", text, flags=re.M):
            yield re.sub(r"^\s*#.*\n", "", part, flags=re.M)


def with_what_it_uses(test: ast.stmt, module: ast.Module) -> str:
    kept, used = [test], set[str]()
    for statement in reversed(module.body[: module.body.index(test)]):
        used |= {node.id for node in ast.walk(kept[-1]) if isinstance(node, ast.Name)}
        words = set(re.findall(r"\w+", ast.unparse(statement).split("(")[0]))
        if words & used and not getattr(statement, "name", "").startswith("test_"):
            kept.append(statement)
    return "\n".join(map(ast.unparse, reversed(kept)))


def sources() -> Iterator[bytes]:
    yield from (text.encode() for text in lit_inputs() if "def " in text)
    # The operators' tests would spend the time in their decompositions.
    for folder in ("frontend", "builtins", "trace"):
        for module in map(ast.parse, texts(f"{folder}/*_test.py")):
            for statement in module.body:
                if getattr(statement, "name", "").startswith("test_"):
                    yield with_what_it_uses(statement, module).encode()


def graphs() -> Iterator[bytes]:
    return (text.encode() for text in lit_inputs() if text.lstrip().startswith("graph("))


def schemas() -> Iterator[bytes]:
    table = (TESTS.parent / "builtins/aten_schemas.txt").read_bytes()
    yield from (line.partition(b"  #")[0] for line in table.splitlines()[::10])
    for text in texts("*_test.cpp"):
        yield from (found.encode() for found in re.findall(r'"(\w+::[^"]* -> [^"]*)"', text))


def arrays() -> Iterator[bytes]:
    for text in texts("npy_test.cpp"):
        for code, shape in re.findall(r'npy_header\("(\S+)", "(\([^"]*)"', text):
            for version, length, order in ((1, "<H", False), (3, "<I", True)):
                header = f"{{'descr': '{code}', 'fortran_order': {order}, 'shape': {shape}}}"
                start = b"\x93NUMPY" + bytes([version, 0]) + struct.pack(length, len(header))
                for size in (0, 1, 2, 4, 8):
                    yield start + header.encode() + bytes(range(size))


def pickles() -> Iterator[bytes]:
    for text in texts("*.test"):
        commands = re.sub(r"\\\n# RUN:", "", text)
        for expression in re.findall(r"%write-archive [^']*'([^']*)'", commands):
            value = eval(expression, vars(write_archive))
            yield b"\x80\x02" + write_archive.encode(value, {}) + b"."


def profiles() -> Iterator[bytes]:
    for text in texts("profiles_test.cpp"):
        yield from (found.encode() for found in re.findall(r'R"\((.*?)\)"', text, re.S))


def programs() -> Iterator[bytes]:
    for path in sorted(TESTS.rglob("*.pt2")):
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.endswith(".json")]
            yield b"\n".join(map(archive.read, sorted(names, reverse=True)))


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "source": sources,
    "ir": graphs,
    "schema": schemas,
    "npy": arrays,
    "pickle": pickles,
    "profile": profiles,
    "pt2": programs,
}


def main() -> None:
    reader, folder = sys.argv[1], Path(sys.argv[2])
    if reader not in SEEDS:
        sys.exit(f"there is no reader '{reader}'; there are: {', '.join(SEEDS)}")
    folder.mkdir(parents=True, exist_ok=True)
    for seed in SEEDS[reader]():
        (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main()
