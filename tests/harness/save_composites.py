"""Rewrites tests/frontend/archive/programs with the installed PyTorch, which no test needs.

Each model holds an input and PyTorch's answer, and gives its own error as a share of that.
"""

import io
import zipfile
from pathlib import Path

import torch
from torch import nn
from torch.ao import quantization

FOLDER = Path(__file__).resolve().parents[1] / "frontend/archive/programs"


class Compared(nn.Module):
    def __init__(self, model, x):
        super().__init__()
        self.model, self.x, self.want = model, x, model(x).detach()

    def forward(self) -> float:
        return float((self.model(self.x) - self.want).abs().max() / self.want.abs().max())


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1), nn.ReLU())
        self.depthwise, self.add = (
            nn.Conv2d(4, 4, 3, padding=1, groups=4),
            nn.quantized.FloatFunctional(),
        )
        self.last = nn.Sequential(
            nn.MaxPool2d(2), nn.Flatten(2), nn.Conv1d(4, 2, 3), nn.Linear(7, 3)
        )

    def forward(self, x):
        y = self.first(x)
        return self.last(self.add.add(y, self.depthwise(y)))


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.gru, self.out = (
            nn.LSTM(3, 4, bidirectional=True),
            nn.GRU(8, 5),
            nn.Linear(5, 2, False),
        )

    def forward(self, x):
        return self.out(self.gru(self.lstm(x)[0])[0])


class Sparse(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("coo", torch.randn(4, 3).relu().to_sparse())
        self.register_buffer("csr", torch.randn(2, 4).relu().to_sparse_csr())

    def forward(self, x):
        return self.csr @ torch.sparse.mm(self.coo, x)


def save(name, model, x, freeze=False):
    """Compressed, and without the debugging records, which name folders."""
    scripted, saved = torch.jit.script(Compared(model.eval(), x).eval()), io.BytesIO()
    torch.jit.save(torch.jit.freeze(scripted) if freeze else scripted, saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(FOLDER / f"{name}.pt", "w") as target:
        for member in source.namelist():
            if not member.endswith(".debug_pkl"):
                target.writestr(zipfile.ZipInfo(member), source.read(member), zipfile.ZIP_DEFLATED)


def main():
    torch.manual_seed(0)
    FOLDER.mkdir(exist_ok=True)
    images = torch.randn(2, 3, 6, 6)
    model = quantization.QuantWrapper(
        quantization.fuse_modules(Residual().eval(), ["first.0", "first.1"])
    )
    model.qconfig = quantization.get_default_qconfig("x86")
    quantization.prepare(model, inplace=True)(images)
    save("static", quantization.convert(model), images)
    save("frozen", quantization.convert(model), images, freeze=True)
    for name, dtype in ("dynamic", torch.qint8), ("half", torch.float16):
        save(name, quantization.quantize_dynamic(Recurrent(), dtype=dtype), torch.randn(4, 2, 3))
    save("sparse", Sparse(), torch.randn(3, 2))


if __name__ == "__main__":
    main()
