"""Checks that each folder includes only itself and the layers above it in CMakeLists.txt."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')


def layers() -> list[str]:
    built = re.findall(r"^taper_add_layer\((\w+)", (ROOT / "CMakeLists.txt").read_text(), re.M)
    return ["include", *built, "standalone", "tools"]


def includes(folder: str) -> Iterator[tuple[str, str]]:
    """The place and the header of each #include in the folder."""
    for path in sorted((ROOT / folder).rglob("*")):
        if path.suffix in (".h", ".cpp"):
            for number, line in enumerate(path.read_text().splitlines(), 1):
                if match := INCLUDE.match(line):
                    yield f"{path.relative_to(ROOT)}:{number}", match[2]


def is_allowed(header: str, visible: list[str]) -> bool:
    folder = header.split("/")[0]
    if folder == "taper" or folder in visible:
        return True
    if visible == ["include"]:
        return re.fullmatch(r"\w+|std\w+\.h", header) is not None  # The standard library.
    return folder != ".." and not (ROOT / header).exists()


def main() -> int:
    order = layers()
    faults = [
        f"{place}: error: {folder}/ may not include {header}"
        for index, folder in enumerate(order)
        for place, header in includes(folder)
        if not is_allowed(header, order[: index + 1])
    ]
    print("\n".join(faults) or f"each of {', '.join(order)} includes only those before it")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
