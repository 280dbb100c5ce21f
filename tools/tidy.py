"""Runs clang-tidy on C++ files, on every core: tidy.py BUILD_FOLDER FILE...

Nearly all of clang-tidy's time goes into the headers, so the files of each top-level folder are
checked as one translation unit. A unit that passed is skipped, in any checkout, until a file
that it reads changes.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = "clang-tidy-19"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "taper" / "tidy"


def compiler_flags(build: Path) -> list[str]:
    """Every flag that affects how some file of the project parses."""
    flags: dict[str, None] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if "site-packages" in entry["file"]:
            continue
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags |= {word: None for word in words if re.match(r"-(I|isystem|D|std=|fopenmp)", word)}
    return list(flags)


def can_be_parsed(file: Path, flags: list[str]) -> bool:
    """Without the CUDA Toolkit, the files that need its headers cannot."""
    if "cuda" not in file.parts or any("cuda" in flag for flag in flags):
        return True
    return subprocess.run(["g++", "-M", *flags, file], capture_output=True).returncode == 0


def group_into_units(files: list[Path]) -> dict[str, list[Path]]:
    """One unit for each folder, and another for each `main` after a folder's first.

    Each `absent.cpp` stands in for other files of its folder, so those have a unit to themselves.
    """
    units: dict[str, list[Path]] = defaultdict(list)
    folders_with_main: set[str] = set()
    for file in sorted(files):
        name = "absent" if file.stem == "absent" else file.parts[0]
        if re.search(r"^int main\(", file.read_text(), re.M):
            if name in folders_with_main:
                name = "-".join(file.with_suffix("").parts)
            folders_with_main.add(name)
        units[name].append(file)
    return units


def fingerprint(unit: Path, flags: list[str]) -> str:
    """Covers the tool, its settings, and each of the project's files that the unit reads."""
    rule = subprocess.run(["g++", "-MM", *flags, unit], capture_output=True, text=True).stdout
    digest = hashlib.sha256(subprocess.check_output([CLANG_TIDY, "--version"]))
    digest.update(shlex.join(flags).replace(os.getcwd(), ".").encode())
    for path in [".clang-tidy", str(unit), *shlex.split(rule.replace("\\\n", " "))[1:]]:
        digest.update(Path(path).read_bytes())
    return digest.hexdigest()


def check(unit: Path, files: list[Path], flags: list[str]) -> bool:
    unit.write_text("".join(f'#include "{file}"\n' for file in files))
    stamp = PASSED / fingerprint(unit, flags)
    if stamp.exists():
        return True

    start = time.monotonic()
    command = [CLANG_TIDY, "--quiet", "--config-file=.clang-tidy", str(unit), "--", *flags]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    passed = result.returncode == 0
    if passed:
        stamp.touch()
    outcome = "passed" if passed else f"failed\n{result.stdout}"
    print(f"clang-tidy {unit.stem} ({time.monotonic() - start:.0f} s): {outcome}", flush=True)
    return passed


def main() -> int:
    build, *files = map(Path, sys.argv[1:])
    flags = compiler_flags(build)
    files = [file for file in files if can_be_parsed(file, flags)]
    (build / "tidy").mkdir(exist_ok=True)
    PASSED.mkdir(parents=True, exist_ok=True)

    # The largest go first, so that no core is left alone with one at the end.
    units = sorted(group_into_units(files).items(), key=lambda unit: -len(unit[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = [
            pool.submit(check, build / "tidy" / f"{name}.cpp", members, flags)
            for name, members in units
        ]
    return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
