"""Rewrites tests/frontend/exported/programs with the installed PyTorch, which no test needs."""

import io
import re
import zipfile
from pathlib import Path

import torch
from torch import nn
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan
from torch.export import Dim

FOLDER = Path(__file__).resolve().parents[1] / "frontend/exported/programs"


def save(name, module, *arguments, shapes=None, core=False, extra=None, **keywords):
    """Compressed, and without the sample inputs or the folders in its stack traces."""
    program = torch.export.export(module.eval(), arguments, keywords, dynamic_shapes=shapes)
    saved = io.BytesIO()
    torch.export.save(program.run_decompositions() if core else program, saved, extra_files=extra)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(FOLDER / f"{name}.pt2", "w") as target:
        for member in source.namelist():
            data = source.read(member)
            if member.endswith("model.json"):
                data = re.sub(
                    rb'(File \\")[^"]*?/(site-packages/|(?=export_programs))', rb"\1\2", data
                )
            if "sample_inputs" not in member and "serialization_id" not in member:
                target.writestr(zipfile.ZipInfo(member), data, zipfile.ZIP_DEFLATED)


class Weights(nn.Module):
    """A tied weight, a strided view of a larger storage, and a literal."""

    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Embedding.from_pretrained(torch.arange(6.0).view(3, 2)))
        self.head = nn.Linear(2, 3, bias=False)
        self.head.weight = self.encoder[0].weight
        self.shift = torch.arange(10.0)[3:9:2]

    def forward(self, tokens):
        scores = self.head(self.encoder(tokens)) + self.shift
        return scores.masked_fill(torch.tensor([False, True, False]), -torch.inf)


class Sizes(nn.Module):
    def forward(self, x, y, count):
        pairs = x.view(x.size(0), x.size(1) // 2, 2).sum(2) + y[:, None]
        return pairs * count if count % 3 == 1 else pairs


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(2))

    def forward(self, x):
        self.total += x
        x.neg_()
        return self.total * 10


class Nested(nn.Module):
    def forward(self, seen, state, *, scale):
        moved = seen["place"] + seen["speed"] * scale
        return {"state": (state[1], moved), "rest": [state[0] + 1, None]}


class Control(nn.Module):
    def forward(self, x):
        signed = torch.cond(x.sum() > 0, lambda x: x + 100, lambda x: -x, (x,))
        steps, _ = torch.while_loop(
            lambda steps, y: y.abs().max() < 50,
            lambda steps, y: (steps + 1, y * 2),
            (torch.tensor(0), x),
        )
        squares = map_rows(lambda row, first: row * first, x, x[0].clone())
        total, sums = scan(lambda sum, row: (sum + row, sum + row), torch.zeros(2), x)
        return signed, steps, squares, total, sums


class FromData(nn.Module):
    def forward(self, x, limit):
        torch._assert_async(x.isfinite().all(), "an input is not finite")
        count = limit.item()
        torch._check(count >= 0)
        torch._check(count <= x.size(0))
        return x[x > 0], x.topk(count)[0], x.nonzero().size(0)


class Precision(nn.Module):
    def forward(self, x):
        with torch.no_grad():
            y = x + 1
        with torch.autocast("cpu"):
            product = y @ y
            return product + 1, nn.functional.mse_loss(product, product * 2)


@torch.library.custom_op("demo::raise_by", mutates_args=["x"])
def raise_by(x: torch.Tensor, amount: float) -> None:
    x.add_(amount)


class Effects(nn.Module):
    def forward(self, x):
        torch.ops.aten._print("inverting")
        inverse = torch.linalg.inv(x)
        raise_by(inverse[1:], 10.0)
        return inverse


class Cycle(nn.Module):
    """A language model whose next token is the length of its cache, modulo 3."""

    def __init__(self):
        super().__init__()
        self.register_buffer("empty_cache", torch.zeros(0, dtype=torch.int64))

    def forward(self, tokens, cache):
        cache = torch.cat([cache, tokens[0]])
        return (torch.arange(3) == cache.size(0) % 3).float()[None], cache


class WordCounts(nn.Module):
    """Embeds a sentence as how often it has each of the last three tokens."""

    def forward(self, tokens):
        return nn.functional.normalize(nn.functional.one_hot(tokens, 7).sum(1)[:, 4:].float())


def main():
    def ones(*size):
        return torch.ones(size)

    varies = Dim.DYNAMIC
    batch, pairs = Dim("batch", min=3, max=8), Dim("pairs", max=4)
    save("weights", Weights(), torch.tensor([2, 0]), extra={"labels": "cat\ndog"})
    save(
        "sizes",
        Sizes(),
        ones(4, 6),
        ones(4),
        4,
        shapes=({0: batch, 1: 2 * pairs}, {0: batch}, Dim.AUTO),
    )
    save("counter", Counter(), ones(2))
    save("core_counter", Counter(), ones(2), core=True)
    save("nested", Nested(), {"place": ones(1), "speed": ones(1)}, (ones(1), ones(1)), scale=0.5)
    save("control", Control(), ones(3, 2))
    save("from_data", FromData(), ones(4), torch.tensor(2))
    save("precision", Precision(), ones(2, 2))
    save("effects", Effects(), torch.eye(2), core=True)
    words = {"vocabulary": " rock\0 paper\0 scissors"}
    save(
        "cycle",
        Cycle(),
        ones(1, 3).long(),
        ones(2).long(),
        shapes=({1: varies}, {0: varies}),
        extra=words,
    )
    pieces = {"vocabulary": "[PAD]\n[UNK]\n[CLS]\n[SEP]\ncat\n##s\ndog"}
    save(
        "word_counts",
        WordCounts(),
        ones(2, 3).long(),
        shapes=({0: varies, 1: varies},),
        extra=pieces,
    )


if __name__ == "__main__":
    main()
