"""Compiles CUDA C++ with the toolkit's own NVRTC, and says what it and ptxas reported."""

import ctypes
import os
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Report:
    complaints: str  # Errors and warnings.
    spilled_bytes: int
    registers: int


class Nvrtc:
    def __init__(self) -> None:
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
        self.library = ctypes.CDLL(str(toolkit / "lib64" / "libnvrtc.so"))

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, function)(*arguments):
            raise RuntimeError(f"{function} returned {status}")

    def compile(self, source: Path, architecture: str) -> Report:
        """With the options that Taper uses."""
        words = [f"--gpu-architecture={architecture}", "--fmad=false", "--std=c++17"]
        words += ["--modify-stack-limit=false", "--ptxas-options=--verbose"]
        options = (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
        program, size = ctypes.c_void_p(), ctypes.c_size_t()

        text, name = source.read_bytes(), bytes(source)
        self.call("nvrtcCreateProgram", ctypes.byref(program), text, name, 0, None, None)
        status = self.library.nvrtcCompileProgram(program, len(words), options)
        self.call("nvrtcGetProgramLogSize", program, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        self.call("nvrtcGetProgramLog", program, log)
        self.call("nvrtcDestroyProgram", ctypes.byref(program))
        return read_log(status, log.value.decode())


def read_log(status: int, log: str) -> Report:
    spills = re.findall(r"(\d+) bytes spill stores", log)
    registers = re.findall(r"Used (\d+) registers", log)
    complaints = re.sub(r"(?m)^ptxas info.*|^.*bytes stack frame.*", "", log).strip()
    if not complaints and (status != 0 or not spills):
        complaints = f"NVRTC returned {status}, and ptxas reported nothing"
    return Report(complaints, sum(map(int, spills)), max(map(int, registers), default=0))
