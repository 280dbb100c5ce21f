"""Checks Taper's CUDA kernels with the real NVRTC, which needs no GPU.

It collects them by running the speed suite and a sample of the conformance cases on the stand-in.
Every kernel must compile with no warning, and those of the speed suite must spill no register.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import product
from pathlib import Path

from nvrtc import Nvrtc, Report
from speed_suite import WORKLOADS, RunError, Workload, functions_in, workload_names

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
ARCHITECTURES = ("sm_80", "sm_90")
CORES = len(os.sched_getaffinity(0))


class StandIn:
    """A command for taper-run on the stand-in, which notes the kernels that it loads."""

    def __init__(self, program: str, folder: Path) -> None:
        self.log = folder / "log"
        self.log.touch()
        simulated = str(ROOT / "tests" / "cuda" / "simulated")
        self.command = ["env", f"TAPER_SIMULATED_LOG={self.log}", simulated, program]
        self.command += ["--threads", "1"]

    def kernels(self) -> set[Path]:
        return set(map(Path, re.findall(r"^load (.*)", self.log.read_text(), re.M)))


def workload_kernels(program: str, name: str) -> set[Path]:
    """Also checks the workload's answers."""
    with tempfile.TemporaryDirectory() as folder:
        stand_in = StandIn(program, Path(folder))
        try:
            workload = Workload(stand_in.command, name, Path(folder))
            for script in (WORKLOADS, SHARED / "bench" / "workloads.py"):
                if script.exists() and name in functions_in(script):
                    workload.check(script)
        except RunError as error:
            sys.exit(f"FAIL {name}: {error}")
        return stand_in.kernels()


def schedule_kernels(program: str) -> set[Path]:
    """Those of the test that goes through every schedule and routine."""
    with tempfile.TemporaryDirectory() as folder:
        stand_in = StandIn(program, Path(folder))
        test = ROOT / "tests" / "backends" / "cuda" / "schedules.test"
        subprocess.run([*stand_in.command, test], check=True, stdout=subprocess.DEVNULL)
        return stand_in.kernels()


def conformance_kernels(program: str, sample: int) -> tuple[set[Path], bool]:
    """And whether the cases passed."""
    with tempfile.TemporaryDirectory() as folder:
        stand_in = StandIn(program, Path(folder))
        command = [sys.executable, str(SHARED / "conformance" / "check.py")]
        command += ["--sample", str(sample), "--skip", str(ROOT / "tests/conformance/disputed.txt")]
        command += ["--run", shlex.join([*stand_in.command, "--backend", "cuda"])]
        passed = subprocess.run(command).returncode == 0
        return stand_in.kernels(), passed


def compile_kernel(job: tuple[Path, str]) -> Report:
    return Nvrtc().compile(*job)


def check_kernels(title: str, kernels: set[Path], may_spill: bool) -> bool:
    jobs = list(product(sorted(kernels), ARCHITECTURES))
    with ProcessPoolExecutor(CORES) as pool:
        reports = list(pool.map(compile_kernel, jobs))

    passed = True
    for (source, architecture), report in zip(jobs, reports):
        if report.complaints or (report.spilled_bytes and not may_spill):
            why = report.complaints or f"spills {report.spilled_bytes} bytes"
            print(f"FAIL {source} for {architecture}: {why}")
            passed = False
    print(
        f"{title}: {len(kernels)} kernels for {' and '.join(ARCHITECTURES)};",
        f"{sum(bool(report.complaints) for report in reports)} compiles warn or fail,",
        f"{sum(report.spilled_bytes > 0 for report in reports)} spill;",
        f"at most {max((report.registers for report in reports), default=0)} registers",
        flush=True,
    )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="gpu-kernels", description=__doc__)
    parser.add_argument("workloads", nargs="*", default=workload_names())
    parser.add_argument("--run", default="build/bin/taper-run", help="the path of taper-run")
    parser.add_argument("--sample", type=int, default=20, metavar="N", help="1 case in N; 0: none")
    parser.add_argument("--source", type=Path, metavar="FILE", help="check only this CUDA file")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(workload_names()):
        parser.error(f"no workload is named {', '.join(sorted(unknown))}")
    if options.source:
        return 0 if check_kernels(options.source.name, {options.source}, may_spill=False) else 1

    with ThreadPoolExecutor(CORES) as pool:
        found = list(pool.map(lambda name: workload_kernels(options.run, name), options.workloads))
    passed = check_kernels("speed suite", set().union(*found), may_spill=False)

    if options.sample > 0:
        passed &= check_kernels("schedules", schedule_kernels(options.run), may_spill=True)
    if options.sample > 0 and (SHARED / "conformance").is_dir():
        kernels, cases_passed = conformance_kernels(options.run, options.sample)
        passed &= check_kernels("conformance", kernels, may_spill=True) and cases_passed
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
