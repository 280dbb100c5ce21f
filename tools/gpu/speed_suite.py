"""Runs the speed suite with taper-run alone, where there may be no PyTorch and no NumPy."""

import ast
import json
import subprocess
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).resolve().parents[2] / "benchmarks" / "workloads.py"

AGREE = """
import torch
from torch import Tensor

def agree(got: Tensor, want: Tensor) -> bool:
    slack = {torch.float16: 4e-3, torch.float32: 2e-5, torch.float64: 1e-10}[want.dtype]
    alike = got.dtype == want.dtype and got.shape == want.shape
    return alike and torch.allclose(got, want, slack, slack)
"""


class RunError(Exception):
    """taper-run failed, or gave a wrong answer."""


def functions_in(script: Path) -> dict[str, ast.FunctionDef]:
    body = ast.parse(script.read_text(encoding="utf-8")).body
    return {node.name: node for node in body if isinstance(node, ast.FunctionDef)}


def workload_names() -> list[str]:
    functions = functions_in(WORKLOADS)
    fixed = {name for name, function in functions.items() if not function.args.args}
    return [name for name in functions if f"{name}_inputs" in fixed]


class Workload:
    """One workload, with its arguments saved in `folder`."""

    def __init__(self, runner: list[str], name: str, folder: Path) -> None:
        self.runner, self.name, self.folder = runner, name, folder
        self.arguments = self.make_arguments()

    def output(self, *words: str | Path) -> str:
        done = subprocess.run([*self.runner, *words], capture_output=True, text=True)
        if done.returncode != 0:
            raise RunError((done.stderr or done.stdout).strip() or f"status {done.returncode}")
        return done.stdout

    def make_arguments(self) -> list[str]:
        """Tensors come from the CPU as .npy files, so that each backend gets the same ones."""
        inputs = f"{self.name}_inputs"
        self.output(WORKLOADS, "--fn", inputs, "--seed", "0", "--save", self.folder / "input")

        arguments, tensors = [], 0
        for index, parameter in enumerate(functions_in(WORKLOADS)[self.name].args.args):
            if parameter.annotation and ast.unparse(parameter.annotation) == "Tensor":
                arguments.append(str(self.folder / f"input{tensors}.npy"))
                tensors += 1
            else:
                script = self.folder / "number.py"
                number = f"\ndef number():\n    return str({inputs}()[{index}])\n"
                script.write_text(WORKLOADS.read_text(encoding="utf-8") + number, encoding="utf-8")
                arguments.append(json.loads(self.output(script, "--fn", "number", "--json")))
        return arguments

    def run(self, *flags: str | Path, script: Path = WORKLOADS) -> str:
        return self.output(script, "--fn", self.name, *flags, "--", *self.arguments)

    def check(self, script: Path = WORKLOADS) -> None:
        """Raises unless the CUDA backend agrees with the CPU's."""
        for backend in ("cpu", "cuda"):
            self.run("--backend", backend, "--save", self.folder / backend, script=script)

        judge = self.folder / "agree.py"
        judge.write_text(AGREE, encoding="utf-8")
        for want in sorted(self.folder.glob("cpu*.npy")):
            got = want.with_name(want.name.replace("cpu", "cuda"))
            if json.loads(self.output(judge, "--json", "--", got, want)) is not True:
                raise RunError(f"result {want.stem.removeprefix('cpu')} differs from the CPU's")

    def timings(self) -> Any:
        return json.loads(self.run("--backend", "cuda", "--bench", "--json"))
