#!/usr/bin/env python3
"""Checks Taper's answers on workloads.py, then times it beside PyTorch. Needs torch and numpy.

Prints a Markdown table. The peers are eager PyTorch, TorchScript and torch.compile.
"""

import argparse
import ctypes
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
import torch
import workloads

OVERHEAD_WORKLOADS = ("small_var", "small_recurrence", "scalar_loop")
TOLERANCES = {torch.float16: 4e-3, torch.float32: 2e-5, torch.float64: 1e-10}


def favour_the_peers() -> None:
    """Removes two handicaps that are no fault of PyTorch's kernels."""
    from torch._inductor import config

    # Otherwise glibc returns each result's pages to the system, and faults them in again.
    trim_threshold, mmap_threshold = -1, -3
    ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
    ctypes.CDLL(None).mallopt(mmap_threshold, 1 << 25)

    # Where SLEEF is a library apart, as on conda-forge, torch.compile falls back to scalar code.
    sleef = Path(sys.prefix) / "lib" / "libsleef.so"
    if sleef.exists():
        ctypes.CDLL(str(sleef), ctypes.RTLD_GLOBAL)
        config.cpp.vec_isa_ok = True


def fresh(arguments: tuple[Any, ...]) -> list[Any]:
    return [each.clone() if isinstance(each, torch.Tensor) else each for each in arguments]


def placed(arguments: tuple[Any, ...], device: str) -> tuple[Any, ...]:
    return tuple(each.to(device) if isinstance(each, torch.Tensor) else each for each in arguments)


def waiting_for_the_gpu(function: Callable[..., Any]) -> Callable[..., None]:
    """A timed call ends when its work does, as under `taper-run --bench`."""

    def call(*arguments: Any) -> None:
        function(*arguments)
        torch.cuda.synchronize()

    return call


def peer_microseconds(function: Callable[..., Any], arguments: list[Any]) -> float:
    """The median over a quarter of a second, once the peer has compiled and warmed up."""
    for _ in range(3):
        function(*arguments)
    samples: list[float] = []
    end = time.perf_counter() + 0.25
    while time.perf_counter() < end or len(samples) < 5:
        start = time.perf_counter()
        function(*arguments)
        samples.append(time.perf_counter() - start)
    return statistics.median(samples) * 1e6


class TaperRun:
    """One workload under taper-run, with its tensors saved in `folder`."""

    def __init__(self, command: list[str], arguments: tuple[Any, ...], folder: Path) -> None:
        self.command, self.folder, self.words = command, folder, list(map(repr, arguments))
        for index, argument in enumerate(arguments):
            if isinstance(argument, torch.Tensor):
                self.words[index] = str(folder / f"input{index}.npy")
                numpy.save(self.words[index], argument.cpu().numpy())

    def timings(self) -> dict[str, float]:
        """Also saves the first call's results."""
        time.sleep(0.3)  # until PyTorch's threads stop spinning
        flags = ["--bench", "--json", "--save", str(self.folder / "result")]
        said = json.loads(subprocess.check_output([*self.command, *flags, "--", *self.words]))
        return {"Taper": said["median_us"], "first": said["first_call_ms"]}

    def check(self, expected: Any) -> None:
        for index, want in enumerate(expected if isinstance(expected, tuple) else [expected]):
            got = torch.from_numpy(numpy.load(self.folder / f"result{index}.npy"))
            slack = TOLERANCES[want.dtype]
            torch.testing.assert_close(got, want.cpu(), rtol=slack, atol=slack)


def measure(name: str, runner: list[str], device: str, round_count: int) -> dict[str, float]:
    """The best of several interleaved rounds for each column."""
    function = getattr(workloads, name)
    arguments = placed(getattr(workloads, f"{name}_inputs")(), device)
    peers = {"eager": function, "script": torch.jit.script(function)}
    if name != "scalar_loop":
        peers["compile"] = torch.compile(function, dynamic=False)
    if device == "cuda":
        peers = {peer: waiting_for_the_gpu(run) for peer, run in peers.items()}

    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        taper = TaperRun([*runner, workloads.__file__, "--fn", name], arguments, Path(folder))
        for _ in range(round_count):
            times = {peer: peer_microseconds(run, fresh(arguments)) for peer, run in peers.items()}
            rounds.append(times | taper.timings())
        taper.check(function(*fresh(arguments)))
    best = {column: min(each[column] for each in rounds) for column in rounds[0]}
    return best | {"speed-up": min(best[peer] for peer in peers) / best["Taper"]}


def chart(speed_ups: dict[str, float]) -> str:
    """Horizontal bars on a logarithmic scale, which start at parity."""
    parity, per_doubling, row = 230, 90, 20
    height = row * (len(speed_ups) + 2)
    shapes = [
        f'<rect width="760" height="{height}" fill="white"/>',
        f'<text x="{parity}" y="15">Speed-up over the fastest peer (log scale)</text>',
        f'<path d="M{parity} {row + 4}V{height - 12}" stroke="gray"/>',
    ]
    for index, (name, ratio) in enumerate(sorted(speed_ups.items(), key=lambda item: -item[1])):
        top, end = row * (index + 1) + 8, parity + per_doubling * math.log2(ratio)
        shapes += [
            f'<text x="8" y="{top + 11}">{name}</text>',
            f'<path d="M{parity} {top + 7}H{end:.0f}" stroke="steelblue" stroke-width="14"/>',
            f'<text x="{max(end, parity) + 6:.0f}" y="{top + 11}">{ratio:.2f}×</text>',
        ]
    size = f'width="760" height="{height}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=workloads.workload_names())
    parser.add_argument("--run", default="build/bin/taper-run", help="the path of taper-run")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw an SVG chart")
    options = parser.parse_args()

    warnings.simplefilter("ignore")
    favour_the_peers()
    torch.manual_seed(0)
    torch.set_num_threads(options.threads)
    torch.set_grad_enabled(False)

    print("| Workload | Eager | TorchScript | torch.compile | Taper | Speed-up | First call |")
    print("| --- |" + " ---: |" * 6)
    runner = [options.run, "--backend", options.device, "--threads", str(options.threads)]
    speed_ups = {}
    for name in options.names:
        row = measure(name, runner, options.device, options.rounds)
        speed_ups[name] = row["speed-up"]
        times = [row.get(column) for column in ("eager", "script", "compile", "Taper")]
        cells = ["" if us is None else f"{us:.{0 if us >= 100 else 2}f}" for us in times]
        cells += [f"{row['speed-up']:.2f}×", f"{row['first']:.0f} ms"]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)

    fused = [ratio for name, ratio in speed_ups.items() if name not in OVERHEAD_WORKLOADS]
    if fused:
        print(f"\nGeometric mean of the fused workloads: {statistics.geometric_mean(fused):.2f}×")
    if options.chart:
        options.chart.write_text(chart(speed_ups), encoding="utf-8")


if __name__ == "__main__":
    main()
