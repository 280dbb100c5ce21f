"""The Python package, with NumPy alone. Those that need PyTorch run where it is installed."""

import contextlib
import enum
import gc
import importlib.util
import io
import math
import re
import runpy
import tempfile
import threading
import time
import unittest
import weakref
from pathlib import Path
from typing import Dict, List, NamedTuple, Optional, Tuple

import numpy as np
import taper
from numpy.testing import assert_array_equal

PROGRAMS = Path(__file__).resolve().parents[1] / "frontend/exported/programs"
SCALE = float("2")
Pair = Tuple[int, float]


class Span(NamedTuple):
    low: float
    high: float


class Mode(enum.Enum):
    UP = 1
    DOWN = 2


def widen(span: Span) -> Span:
    return Span(span.low * SCALE, span.high * SCALE)


@taper.script
def double(x):
    return x * SCALE


@taper.script
def increment(x):
    return x.add_(1)


class Scripts(unittest.TestCase):
    def test_gathers_helpers_classes_constants_and_closures(self):
        limits = [1.0, math.inf]

        @taper.script
        def clip(x, pair: Pair, mode: Mode, shift: float = SCALE):
            span = widen(Span(limits[0], limits[1]))
            sign = 1 if mode == Mode.UP else -1
            return sign * double(x).clamp(span.low, span.high) + math.sqrt(pair[1]) + shift

        assert_array_equal(clip(np.array([0.0, 5.0]), (0, 9), Mode.UP), [7, 15])
        assert_array_equal(clip(np.ones(1), (0, 0), shift=0, mode=Mode.DOWN), [-2])
        self.assertEqual(clip.__name__, "clip")

    def test_an_error_names_the_real_line(self):
        def wrong(x):
            return x.view(7)

        with self.assertRaisesRegex(taper.Error, "package_tests.py") as caught:
            taper.script(wrong)(np.ones(2))
        self.assertEqual(caught.exception.line, wrong.__code__.co_firstlineno + 1)
        self.assertEqual(caught.exception.kind, "runtime")

    def test_containers_numbers_and_printing(self):
        @taper.script
        def echo(table: Dict[str, List[Optional[int]]], flag: bool, z: complex):
            print("got", flag)
            return table, flag, z

        with contextlib.redirect_stdout(io.StringIO()) as printed:
            result = echo({"é": [None, np.int32(3)]}, np.True_, 1j)
        self.assertEqual(result, ({"é": [None, 3]}, True, 1j))
        self.assertEqual(printed.getvalue(), "got True\n")

    def test_bad_arguments_raise(self):
        cycle = []
        cycle.append(cycle)
        self.assertRaises(RecursionError, double, cycle)
        self.assertRaises(OverflowError, double, 1 << 70)
        self.assertRaises(TypeError, double, object())
        self.assertRaises(TypeError, double, np.array(["text"]))
        self.assertRaises(taper.Error, double, "text")
        self.assertRaises(TypeError, taper.script, lambda x: x)

    def test_a_call_lets_other_threads_run(self):
        spin = taper.compile("def f(n: int):\n    while n > 0:\n        n = n % 7 + 1").function()
        ticks = []
        other = threading.Timer(0.05, lambda: ticks.append(time.monotonic()))
        other.start()
        self.assertRaisesRegex(taper.Error, "timed out", spin.call, [1], timeout=1)
        ended = time.monotonic()
        other.join()
        self.assertLess(ticks[0], ended - 0.2)

    def test_a_decomposition_applies_until_it_is_destroyed(self):
        @taper.register_decomposition("aten::relu")
        def leaky(x):
            return x.maximum(x / SCALE)

        source = "def f(x):\n    return x.relu()"
        assert_array_equal(taper.compile(source)(np.array([-4.0])), [-2])
        leaky.registration.destroy()
        assert_array_equal(taper.compile(source)(np.array([-4.0])), [0])


class Arrays(unittest.TestCase):
    def test_memory_is_shared_and_then_let_go(self):
        array = np.zeros((2, 3), np.float32)
        result = increment(array.T[1:])
        assert_array_equal(array, [[0, 1, 1], [0, 1, 1]])
        self.assertTrue(np.shares_memory(array, result) and result.flags.writeable)
        watched = weakref.ref(array)
        del array, result
        gc.collect()
        self.assertIsNone(watched())

    def test_what_cannot_be_written_is_read(self):
        frozen = np.arange(3.0)
        frozen.flags.writeable = False
        for array in (frozen, np.arange(3.0)[::-1], np.arange(3.0).astype(">f8")):
            assert_array_equal(double(array), array * 2)
            self.assertRaisesRegex(taper.Error, "read-only", increment, array)


class Models(unittest.TestCase):
    def test_state_and_attributes(self):
        with (PROGRAMS / "counter.pt2").open("rb") as file:
            counter = taper.load(file, threads=1)
        counter.set_attribute("total", np.ones(2, np.float32))
        counter(np.ones(2, np.float32))
        assert_array_equal(counter.forward(np.ones(2, np.float32)), [30, 30])
        assert_array_equal(counter.attribute("total"), [3, 3])
        self.assertFalse(hasattr(counter, "backward"))

    def test_a_bundle_with_gradients(self):
        calls = taper.Calls(double.with_gradients(["x"]), lambda n: [np.ones(n)], {"n": (1, 9)})
        with tempfile.TemporaryDirectory() as folder:
            taper.write_bundle(Path(folder, "f.taper"), calls)
            bundle = taper.load(Path(folder, "f.taper"))
        assert_array_equal(bundle(np.arange(3.0)), [[0, 2, 4], [2, 2, 2]])
        self.assertRaisesRegex(taper.Error, "1 to 9", bundle, np.ones(10))


class Manual(unittest.TestCase):
    def test_the_page_runs(self):
        page = (Path(__file__).resolve().parents[2] / "docs/python.md").read_text()
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            Path("page.py").write_text("".join(re.findall(r"```python\n(.*?)```", page, re.S)))
            runpy.run_path("page.py")
            self.assertEqual(taper.load("standardize.taper").function_names(), ["standardize"])


@unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
class WithTorch(unittest.TestCase):
    def test_tensors_stay_tensors(self):
        import torch

        x = torch.ones(2, dtype=torch.bfloat16)
        self.assertEqual(increment(x).data_ptr(), x.data_ptr())
        self.assertEqual(double(torch.tensor([1j]).conj()).tolist(), [-2j])
        self.assertRaisesRegex(TypeError, "requires grad", double, x.requires_grad_())

    def test_compile_infers_and_trains_at_changing_sizes(self):
        import torch
        from taper.dynamo import backend
        from torch import nn

        torch.manual_seed(0)
        model = nn.Sequential(
            nn.Conv1d(4, 4, 3), nn.GELU(), nn.TransformerEncoderLayer(8, 2, 16, 0.0)
        )
        compiled = torch.compile(model, backend=backend)
        for batch in (2, 3, 5):
            x = torch.randn(batch, 4, 10)
            with torch.no_grad():
                torch.testing.assert_close(compiled(x), model(x))
            gradients = [
                torch.autograd.grad(each(x).sin().sum(), list(model.parameters()))
                for each in (compiled, model)
            ]
            torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    unittest.main()
