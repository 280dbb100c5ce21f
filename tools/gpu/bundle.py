"""Packs what gpu-check needs into an archive that runs from any folder, with no LLVM."""

import argparse
import io
import re
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDER = "taper-gpu-check"
MAX_MEBIBYTES = 50

# These must be the machine's own, since its driver uses them too.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")

SCRIPTS = {
    "gpu-check": """#!/bin/sh
exec "${PYTHON:-python3}" -u -B "$(dirname "$0")/tools/gpu/check.py" "$@"
""",
    "bin/taper-run": """#!/bin/sh
bundle=${0%/*}/..
toolkit=${CUDA_HOME:-/usr/local/cuda}/lib64
export LD_LIBRARY_PATH="$bundle/lib:${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$toolkit"
export TAPER_LAPACK="$bundle/lib/libopenblas.so.0"
exec "$bundle/libexec/taper-run" "$@"
""",
}


def libraries_of(program: Path) -> dict[str, Path]:
    found = re.findall(r"(\S+) => (/.*) \(0x", subprocess.check_output(["ldd", program], text=True))
    return {f"lib/{name}": Path(path) for name, path in found if not SYSTEM_LIBRARIES.match(name)}


def contents(program: Path, cases: Path) -> dict[str, Path]:
    """Where each member of the archive comes from."""
    patterns = ["LICENSE", "benchmarks/*.py", "benchmarks/gpu_operators.txt", "tools/gpu/*.py"]
    patterns += [f"tests/backends/cuda/{name}.test" for name in ("schedules", "shapes")]
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    members = {str(file.relative_to(ROOT)): file for file in files}
    members |= {"libexec/taper-run": program, **libraries_of(program)}
    lapack = next(Path("/usr/lib").glob("*/openblas-serial/libopenblas.so.0"))
    members |= {f"lib/{lapack.name}": lapack, **libraries_of(lapack)}
    if cases.is_dir():
        parts = [cases / name for name in ("check.py", "cases", "wanted")]
        members |= {f"conformance/{part.name}": part for part in parts if part.exists()}
        members["conformance/disputed.txt"] = ROOT / "tests" / "conformance" / "disputed.txt"
    else:
        print(f"warning: there are no conformance cases in {cases}", file=sys.stderr)
    return members


def write_archive(path: Path, members: dict[str, Path]) -> None:
    with tarfile.open(path, "w:gz", compresslevel=6, dereference=True) as archive:
        for name, source in members.items():
            archive.add(source, f"{FOLDER}/{name}")
        for name, text in SCRIPTS.items():
            entry = archive.gettarinfo(__file__, f"{FOLDER}/{name}")
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="taper-run")
    parser.add_argument("archive", type=Path, help="the .tar.gz to write")
    parser.add_argument("--cases", type=Path, default=ROOT.parent / "shared" / "conformance")
    options = parser.parse_args()

    write_archive(options.archive, contents(options.program, options.cases))
    mebibytes = options.archive.stat().st_size / 2**20
    print(f"{options.archive}: {mebibytes:.1f} MiB")
    if mebibytes >= MAX_MEBIBYTES:
        sys.exit(f"error: the bundle must be under {MAX_MEBIBYTES} MiB")
    return 0


if __name__ == "__main__":
    sys.exit(main())
