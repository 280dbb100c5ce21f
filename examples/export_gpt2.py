"""Downloads DistilGPT2 and saves it for generate.cpp. Prints the tokens of a prompt.

Usage: python export_gpt2.py OUTPUT.pt2 PROMPT
"""

import sys

import torch
from torch import Tensor
from torch.export import Dim
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

NAME = "distilbert/distilgpt2"


class NextToken(torch.nn.Module):  # type: ignore[misc]
    """From new tokens and the cache of earlier ones, to a score for each token that might follow.

    The cache is (layers, keys and values, batch, heads, tokens, width).
    """

    def __init__(self) -> None:
        super().__init__()
        self.model = AutoModelForCausalLM.from_pretrained(NAME, attn_implementation="eager")
        config = self.model.config
        size = (config.n_layer, 2, 1, config.n_head, 0, config.n_embd // config.n_head)
        self.register_buffer("empty_cache", torch.zeros(size))

    def forward(self, tokens: Tensor, cache: Tensor) -> tuple[Tensor, Tensor]:
        past = DynamicCache([(keys, values) for keys, values in cache])
        scores = self.model(tokens, past_key_values=past, logits_to_keep=1).logits[:, 0]
        return scores, torch.stack([torch.stack([at.keys, at.values]) for at in past.layers])


def main(output: str, prompt: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    vocabulary = "\0".join(
        tokenizer.decode([token]).replace("\0", "") for token in range(len(tokenizer))
    )
    model = NextToken().eval()
    tokens = torch.arange(5).view(1, 5)
    with torch.no_grad():
        cache = model(tokens[:, :3], model.empty_cache)[1]
    shapes = {"tokens": {1: Dim.DYNAMIC}, "cache": {4: Dim.DYNAMIC}}
    program = torch.export.export(model, (tokens, cache), dynamic_shapes=shapes)
    torch.export.save(program, output, extra_files={"vocabulary": vocabulary})
    print(*tokenizer.encode(prompt))


if __name__ == "__main__":
    main(*sys.argv[1:])
