"""Checks Taper's answers and its speed on the GPU, from an unpacked bundle.

The parts run in the order below, and each prints its results as it goes.
"""

import argparse
import ctypes
import importlib
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from conformance import Conformance
from speed_suite import RunError, Workload, workload_names

BUNDLE = Path(__file__).resolve().parents[2]
RUNNER = str(BUNDLE / "bin" / "taper-run")
SCHEDULES = BUNDLE / "tests" / "backends" / "cuda" / "schedules.test"


def gpu_name() -> str:
    """Exits with Taper's own message if it cannot use a GPU."""
    trial = ["--fn", "small_var", "--backend", "cuda", "--", "torch.ones(8)"]
    workloads = BUNDLE / "benchmarks" / "workloads.py"
    if subprocess.run([RUNNER, workloads, *trial], stdout=subprocess.DEVNULL).returncode != 0:
        sys.exit("gpu-check: Taper cannot use a GPU here")

    driver, name = ctypes.CDLL("libcuda.so.1"), ctypes.create_string_buffer(256)
    if driver.cuInit(0) != 0 or driver.cuDeviceGetName(name, len(name), 0) != 0:
        sys.exit("gpu-check: the driver does not name its GPU")
    return name.value.decode()


def has_pytorch() -> bool:
    try:
        return bool(importlib.import_module("torch").cuda.is_available())
    except ImportError:
        return False


def skip(reason: str) -> bool:
    print(f"Skipped: {reason}.")
    return True


def check_schedules(_: argparse.Namespace) -> bool:
    """Each way of sharing a kernel between threads, against the CPU."""
    return subprocess.run([RUNNER, SCHEDULES], stdout=subprocess.DEVNULL).returncode == 0


def check_shapes(_: argparse.Namespace) -> bool:
    """A function and its gradient at many sizes, against the CPU."""
    return (
        subprocess.run(
            [RUNNER, SCHEDULES.with_stem("shapes")], stdout=subprocess.DEVNULL
        ).returncode
        == 0
    )


def check_a_few(options: argparse.Namespace) -> bool:
    """For an early verdict."""
    return check_conformance(argparse.Namespace(sample=50 * options.sample, only=""))


def check_conformance(options: argparse.Namespace) -> bool:
    folder = BUNDLE / "conformance"
    if not folder.exists():
        print("The bundle was made where there were no conformance cases.")
        return False
    suite = Conformance(folder, folder / "disputed.txt")
    return suite.run(suite.chosen(options.sample, options.only), [RUNNER])


def check_under_sanitizer(_: argparse.Namespace) -> bool:
    if not shutil.which("compute-sanitizer"):
        return skip("there is no compute-sanitizer")
    command = ["compute-sanitizer", "--error-exitcode=1", "--target-processes=all"]
    tools = ("memcheck", "racecheck", "synccheck")
    runs = [subprocess.Popen([*command, f"--tool={tool}", RUNNER, SCHEDULES]) for tool in tools]
    return not any([run.wait() for run in runs])


def time_alone(names: list[str]) -> bool:
    print("There is no PyTorch for this GPU, so answers are checked against the CPU backend.\n")
    print("| Workload | Taper, µs | First call, ms |\n| --- | ---: | ---: |")
    passed = True
    for name in names:
        try:
            with tempfile.TemporaryDirectory() as folder:
                workload = Workload([RUNNER], name, Path(folder))
                workload.check()
                times = workload.timings()
            print(f"| `{name}` | {times['median_us']:.1f} | {times['first_call_ms']:.0f} |")
        except RunError as error:
            print(f"FAIL {name}: {error}")
            passed = False
    return passed


def check_fused(options: argparse.Namespace) -> bool:
    if not has_pytorch():
        return time_alone(options.workloads or workload_names())
    compare = [sys.executable, str(BUNDLE / "benchmarks" / "compare.py"), "--device", "cuda"]
    compare += ["--rounds", "1", "--run", RUNNER]
    return subprocess.run([*compare, *options.workloads]).returncode == 0


def check_operators(options: argparse.Namespace) -> bool:
    if not has_pytorch():
        return skip("there is no PyTorch for this GPU")
    from beside_pytorch import compare, operators

    return compare(operators(BUNDLE / "benchmarks" / "gpu_operators.txt", options.only), [RUNNER])


def check_models(options: argparse.Namespace) -> bool:
    if not options.models or not has_pytorch():
        return skip("it needs --models, and PyTorch for this GPU")
    from beside_pytorch import compare, models

    return compare(models(options.models, options.only), [RUNNER])


PARTS = {
    "schedules": check_schedules,
    "shapes": check_shapes,
    "few": check_a_few,
    "conformance": check_conformance,
    "sanitizer": check_under_sanitizer,
    "fused": check_fused,
    "operators": check_operators,
    "models": check_models,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="gpu-check", description=__doc__)
    parser.add_argument("workloads", nargs="*", help="the fused ones to time; all by default")
    parser.add_argument("--part", choices=PARTS, action="append", help="run only those given")
    parser.add_argument("--sample", type=int, default=1, metavar="N", help="a fixed 1 case in N")
    parser.add_argument("--only", default="", help="a pattern for cases, operators and models")
    parser.add_argument("--models", type=Path, metavar="FOLDER", help="of NAME/model.pt and inputs")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(workload_names()):
        parser.error(f"no workload is named {', '.join(sorted(unknown))}")

    print(f"GPU: {gpu_name()}")
    failed = []
    for part in options.part or PARTS:
        print(f"\n== {part}")
        start = time.monotonic()
        if not PARTS[part](options):
            failed.append(part)
        verdict = "failed" if part in failed else "passed"
        print(f"== {part} {verdict} in {time.monotonic() - start:.0f} s")
    print(f"\ngpu-check failed: {', '.join(failed)}" if failed else "\ngpu-check passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
