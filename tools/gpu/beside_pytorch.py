"""Checks and times single operators and whole models on the GPU, beside PyTorch on the same one."""

import json
import re
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
import torch
from batch import Batch

IMPORTS = "import torch\nimport torch.nn.functional as F\n"
TOLERANCES = {torch.float16: 4e-3, torch.float64: 1e-9, torch.complex128: 1e-9}
FLOAT32_TOLERANCE = 2e-4


@dataclass
class Program:
    name: str
    file: Path
    peer: Callable[..., Any]
    inputs: list[torch.Tensor]


def integers(limit: int, *sizes: int) -> torch.Tensor:
    return torch.randint(limit, sizes)


def operators(table: Path, only: str) -> Iterable[Program]:
    """A line is `expression | inputs`, and the expression calls its inputs x, y, z and w."""
    rows = [row for row in table.read_text(encoding="utf-8").splitlines() if " | " in row]
    with tempfile.TemporaryDirectory() as folder:
        for row in filter(re.compile(only).search, rows):
            expression, recipe = row.split(" | ")
            with torch.device("cuda"):
                inputs = eval(
                    f"[{recipe}]", {"torch": torch, "randn": torch.randn, "ints": integers}
                )
            source = (
                f"{IMPORTS}def f({', '.join('xyzw'[: len(inputs)])}):\n    return {expression}\n"
            )
            script, scope = Path(folder) / "operator.py", dict[str, Any]()
            script.write_text(source, encoding="utf-8")
            exec(source, scope)
            yield Program(f"`{expression}` of `{recipe}`", script, scope["f"], inputs)


def models(folder: Path, only: str) -> Iterable[Program]:
    """Each NAME/model.pt lies beside its input0.npy, input1.npy..."""
    for archive in sorted(folder.glob("*/model.pt")):
        if re.search(only, archive.parent.name):
            files = sorted(archive.parent.glob("input*.npy"))
            inputs = [torch.from_numpy(numpy.load(file)).cuda() for file in files]
            yield Program(archive.parent.name, archive, torch.jit.load(archive, "cuda"), inputs)


def peer_microseconds(program: Program) -> float:
    """The median of calls that each wait for the GPU, once TorchScript has optimised."""
    samples: list[float] = []
    while len(samples) < 8 or sum(samples[3:]) < 0.05:
        start = time.perf_counter()
        program.peer(*program.inputs)
        torch.cuda.synchronize()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples[3:]) * 1e6


def check_results(expected: Any, folder: Path) -> None:
    for index, want in enumerate(expected if isinstance(expected, tuple) else [expected]):
        got = torch.from_numpy(numpy.load(folder / f"result{index}.npy")).cuda()
        if want.is_floating_point() or want.is_complex():
            slack = TOLERANCES.get(want.dtype, FLOAT32_TOLERANCE)
            scale = float(want.abs().nan_to_num(posinf=0).max())
            torch.testing.assert_close(got, want, rtol=slack, atol=slack * scale, equal_nan=True)
        elif index == 0:  # Later ones are indices, which ties leave open.
            torch.testing.assert_close(got, want)


def taper_timings(program: Program, batch: Batch, folder: Path) -> Any:
    files = [folder / f"input{index}.npy" for index in range(len(program.inputs))]
    for file, tensor in zip(files, program.inputs):
        numpy.save(file, tensor.contiguous().cpu().numpy())
    flags = ["--backend", "cuda", "--bench", "--json", "--save", str(folder / "result")]
    reply = batch.run(program.file, *flags, "--", *files)
    assert reply.status == 0, f"status {reply.status}: {reply.output}"
    return json.loads(reply.output)


def compare(programs: Iterable[Program], runner: list[str]) -> bool:
    """Prints a Markdown table. PyTorch computes float32 in float32, as Taper does."""
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.backends.cudnn.allow_tf32 = False

    print("| Program | PyTorch, µs | Taper, µs | Speed-up | First call, ms |")
    print("| --- |" + " ---: |" * 4)
    passed, ratios, batch = True, [], Batch(runner, seconds=20)
    for program in programs:
        try:
            with tempfile.TemporaryDirectory() as folder:
                ours = taper_timings(program, batch, Path(folder))
                check_results(program.peer(*map(torch.clone, program.inputs)), Path(folder))
            theirs = peer_microseconds(program)
        except (AssertionError, RuntimeError) as error:
            print(f"FAIL {program.name}: {' '.join(str(error).split())[-300:]}")
            passed = False
            batch.close()
            continue
        ratios.append(theirs / ours["median_us"])
        times = f"{theirs:.0f} | {ours['median_us']:.0f} | {ratios[-1]:.2f}×"
        print(f"| {program.name} | {times} | {ours['first_call_ms']:.0f} |")
    batch.close()
    if ratios:
        print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}×")
    return passed
