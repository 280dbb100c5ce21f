"""Runs commands through `taper-run --batch`, since a process takes a second to start a GPU."""

import json
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Reply:
    status: int
    output: str  # The standard output and the standard error.


class Batch:
    """One taper-run, which is started when it is needed and again after it has ended."""

    def __init__(self, runner: list[str], seconds: float = 60) -> None:
        self.runner, self.seconds = runner, seconds
        self.process: subprocess.Popen[str] | None = None

    def run(self, *words: str | Path) -> Reply:
        self.process = process = self.process or subprocess.Popen(
            [*self.runner, "--batch"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        assert process.stdin and process.stdout
        print(json.dumps(list(map(str, words))), file=process.stdin, flush=True)

        watchdog = threading.Timer(self.seconds, process.kill)
        watchdog.start()
        try:
            output = ""
            for line in process.stdout:
                if line[:1] == "\x1e":
                    return Reply(int(line[1:]), output)
                output += line
        finally:
            watchdog.cancel()
        self.process = None
        return Reply(process.wait(), output)

    def close(self) -> str:
        """Ends the process, and returns its last words."""
        process, self.process = self.process, None
        return process.communicate()[0] if process else ""
