#!/usr/bin/env python3
"""Times full-size networks under Taper, ONNX Runtime and OpenVINO, and prints a Markdown table.

Needs torch, timm, transformers, onnx, onnxruntime and openvino. The weights are random, so nothing
is downloaded. The exported files stay in FOLDER, and take about 6 GB.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

# Neither peer is to report its use.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import numpy  # noqa: E402
import onnxruntime  # noqa: E402
import openvino  # noqa: E402
import timm  # noqa: E402
import torch  # noqa: E402
import transformers  # noqa: E402
from compare import TaperRun, chart, peer_microseconds  # noqa: E402

Network = tuple[Any, tuple[Any, ...]]


def as_module(inner: Any, forward: Callable[..., Any]) -> Any:
    """Exporters take a module, and only tensors in and out."""
    outer = type("Network", (torch.nn.Module,), {"forward": lambda _, *inputs: forward(*inputs)})()
    outer.inner = inner
    return outer.eval()


def classifier(name: str) -> Network:
    model = timm.create_model(name)
    for _ in range(30):  # Until the batch norms' statistics suit the weights.
        model(torch.randn(2, 3, 64, 64) if "vit" not in name else torch.randn(1, 3, 224, 224))
    return model.eval(), (torch.randn(1, 3, 224, 224),)


def bert(layers: int, width: int, batch: int, length: int) -> Network:
    sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": layers}
    model = transformers.BertModel(transformers.BertConfig(**sizes))
    present = (torch.arange(length) < length * 7 // 8).long().repeat(batch, 1)
    present[:-1] = 1
    return as_module(model, lambda *inputs: model(*inputs)[0]), (
        torch.randint_like(present, 30000),
        present,
    )


def whisper() -> Network:
    model = transformers.WhisperModel(transformers.WhisperConfig()).encoder
    return as_module(model, lambda frames: model(frames)[0]), (torch.randn(1, 80, 3000),)


def llama_config(layers: int) -> Any:
    heads = {"num_attention_heads": 9, "num_key_value_heads": 3}
    sizes = {"hidden_size": 576, "intermediate_size": 1536, "vocab_size": 49152}
    return transformers.LlamaConfig(
        num_hidden_layers=layers, tie_word_embeddings=True, **heads, **sizes
    )


def llama_prefill() -> Network:
    model, ids = transformers.LlamaModel(llama_config(10)), torch.randint(49152, (1, 512))
    return as_module(model, lambda *inputs: model(*inputs, use_cache=False)[0]), (
        ids,
        torch.ones_like(ids),
    )


def llama_decode() -> Network:
    model = transformers.LlamaForCausalLM(llama_config(30))

    def step(token: Any, *past: Any) -> tuple[Any, ...]:
        cache = transformers.DynamicCache()
        for layer, pair in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(*pair, layer)
        logits = model(token, past_key_values=cache).logits
        return logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))

    return as_module(model, step), (
        torch.tensor([[7]]),
        *(x.clone() for x in torch.randn(60, 1, 3, 256, 64)),
    )


NETWORKS: dict[str, Callable[[], Network]] = {
    "resnet18": partial(classifier, "resnet18"),
    "resnet50": partial(classifier, "resnet50"),
    "mobilenet_v3": partial(classifier, "mobilenetv3_large_100"),
    "efficientnet_b0": partial(classifier, "efficientnet_b0"),
    "convnext_tiny": partial(classifier, "convnext_tiny"),
    "vit_small": partial(classifier, "vit_small_patch16_224"),
    "minilm_query": partial(bert, 6, 384, 1, 16),
    "minilm_batch": partial(bert, 6, 384, 8, 128),
    "bert_base": partial(bert, 12, 768, 1, 128),
    "whisper_encoder": whisper,
    "llama_prefill": llama_prefill,
    "llama_decode": llama_decode,
}


def load_onnx_runtime(path: Path, threads: int) -> Callable[..., Any]:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, settings)
    names = [each.name for each in session.get_inputs()]
    return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))


def load_openvino(path: Path, threads: int) -> Callable[..., Any]:
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    model = openvino.Core().compile_model(path, "CPU", settings)
    return lambda *arrays: model(arrays, share_inputs=True, share_outputs=True)


def milliseconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def measure(name: str, options: argparse.Namespace) -> dict[str, tuple[float, float]]:
    """For each runtime, the milliseconds of a call, and of loading and the first call."""
    folder = options.folder / name
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    model, inputs = NETWORKS[name]()
    if not (folder / "model.onnx").exists():
        torch.jit.trace(model, inputs, check_trace=False).save(folder / "model.pt")
        torch.onnx.export(model, inputs, folder / "model.onnx", dynamo=False, opset_version=18)
    arrays = [each.numpy() for each in inputs]
    command = [options.run, "--threads", str(options.threads), str(folder / "model.pt")]
    taper = TaperRun(command, inputs, folder)

    rounds: dict[str, list[tuple[float, float]]] = {"ONNX Runtime": [], "OpenVINO": [], "Taper": []}
    for _ in range(options.rounds):
        for peer, load in zip(rounds, (load_onnx_runtime, load_openvino), strict=False):
            start = time.perf_counter()
            call = load(folder / "model.onnx", options.threads)
            call(*arrays)
            startup = (time.perf_counter() - start) * 1e3
            rounds[peer].append((peer_microseconds(call, arrays) / 1e3, startup))
            del call
        whole_run = partial(
            subprocess.run, [*command, "--", *taper.words], stdout=subprocess.DEVNULL, check=True
        )
        rounds["Taper"].append((taper.timings()["Taper"] / 1e3, milliseconds(whole_run)))

    want = model(*inputs)
    want = want[0] if isinstance(want, tuple) else want
    got = torch.from_numpy(numpy.load(folder / "result0.npy"))
    torch.testing.assert_close(got, want, rtol=1e-4, atol=1e-4 * float(want.abs().max()))
    return {who: (min(a for a, _ in rows), min(b for _, b in rows)) for who, rows in rounds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("names", nargs="*", default=list(NETWORKS))
    parser.add_argument("--run", default="build/bin/taper-run", help="the path of taper-run")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw an SVG chart")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_grad_enabled(False)

    print("| Network | ONNX Runtime | OpenVINO | Taper | Speed-up | Start, in that order |")
    print("| --- |" + " ---: |" * 5)
    speed_ups = {}
    for name in options.names:
        calls, starts = zip(*measure(name, options).values(), strict=True)
        speed_ups[name] = min(calls[:2]) / calls[2]
        cells = [f"{each:.1f}" for each in calls] + [f"{speed_ups[name]:.2f}×"]
        cells.append(", ".join(f"{each:.0f}" for each in starts))
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    print(f"\nGeometric mean: {statistics.geometric_mean(speed_ups.values()):.2f}×")
    if options.chart:
        options.chart.write_text(chart(speed_ups), encoding="utf-8")


if __name__ == "__main__":
    main()
