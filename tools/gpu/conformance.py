"""Runs the conformance cases on the GPU, many to a process. Their own check.py judges them."""

import json
import os
import re
import runpy
import tempfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from batch import Batch

Case = dict[str, Any]


class Conformance:
    def __init__(self, folder: Path, disputed: Path) -> None:
        self.check = runpy.run_path(str(folder / "check.py"))
        skipped = set(re.findall(r"^\S+", disputed.read_text(encoding="utf-8"), re.M))
        cases = self.check["read_cases"]([folder / "cases", *folder.glob("wanted/*.jsonl.gz")])
        self.cases = [case for case in cases if case["id"] not in skipped]

    def chosen(self, sample: int, only: str) -> list[Case]:
        """The cases that check.py takes for `--sample` and `--only`."""
        return [
            case
            for case in self.cases
            if re.search(only, case["id"]) and zlib.crc32(case["id"].encode()) % sample == 0
        ]

    def failure(self, case: Case, batch: Batch, script: Path) -> str | None:
        flags = ["--backend", "cuda", "--threads", "1"]
        reply = batch.run(*self.check["command_for"](case, flags, script))
        try:
            answer = json.loads(reply.output.removesuffix("\n").rpartition("\n")[2])
        except ValueError:
            return f"exit status {reply.status}, no JSON: {reply.output[-300:]!r}"
        why: str | None = self.check["judge"](case, reply.status, answer)
        return why

    def failures(self, cases: Iterator[Case], runner: list[str]) -> int:
        count, batch = 0, Batch(runner)
        with tempfile.TemporaryDirectory() as folder:
            for case in cases:
                if why := self.failure(case, batch, Path(folder) / "case.py"):
                    print(f"FAIL {case['id']}: {why}", flush=True)
                    count += 1
                    if "CUDA could not" in why:
                        batch.close()  # A fault in a kernel breaks the context for good.
        batch.close()
        return count

    def run(self, cases: list[Case], runner: list[str]) -> bool:
        workers, pending = len(os.sched_getaffinity(0)), iter(cases)
        with ThreadPoolExecutor(workers) as pool:
            failed = sum(pool.map(lambda _: self.failures(pending, runner), range(workers)))
        print(f"{len(cases) - failed} passed, {failed} failed")
        return bool(cases) and failed == 0
