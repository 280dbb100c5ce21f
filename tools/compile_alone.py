"""Checks that each C++ file compiles with no other before it: compile_alone.py BUILD_FOLDER FILE...

The development build joins files, which hides a missing include. Users' builds do not.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tidy import can_be_parsed, compiler_flags


def main() -> int:
    build, *files = map(Path, sys.argv[1:])
    flags = compiler_flags(build)

    def compiles(file: Path) -> bool:
        command = ["ccache", "g++", "-c", "-fsyntax-only", *flags, str(file)]
        return not can_be_parsed(file, flags) or subprocess.run(command).returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(compiles, files))) else 1


if __name__ == "__main__":
    sys.exit(main())
