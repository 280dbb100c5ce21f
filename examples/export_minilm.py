"""Downloads a model of sentence embeddings, and saves it for similarity.cpp.

Usage: python export_minilm.py OUTPUT.pt2
"""

import sys

import torch
from torch import Tensor
from torch.export import Dim
from transformers import AutoModel, AutoTokenizer

NAME = "sentence-transformers/all-MiniLM-L6-v2"


class Embedder(torch.nn.Module):  # type: ignore[misc]
    """From rows of tokens, padded with zeros, to a vector of length 1 for each."""

    def __init__(self) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained(NAME)

    def forward(self, tokens: Tensor) -> Tensor:
        mask = tokens != 0
        states = self.model(input_ids=tokens, attention_mask=mask).last_hidden_state
        return torch.nn.functional.normalize((states * mask[..., None]).sum(1))


def main(output: str) -> None:
    numbers = AutoTokenizer.from_pretrained(NAME).get_vocab()
    vocabulary = "\n".join(sorted(numbers, key=numbers.get))
    shapes = {"tokens": {0: Dim.DYNAMIC, 1: Dim.DYNAMIC}}
    example = torch.arange(16).view(2, 8)
    program = torch.export.export(Embedder().eval(), (example,), dynamic_shapes=shapes)
    torch.export.save(program, output, extra_files={"vocabulary": vocabulary})


if __name__ == "__main__":
    main(*sys.argv[1:])
