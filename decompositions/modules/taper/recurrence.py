"""Running recurrent cells, and layers of them.

A `kind` is "lstm", "gru", "tanh" or "relu". A state is a list: `[h, c]` for an LSTM, else `[h]`.
"""

from typing import List, NamedTuple, Optional

import torch
from taper.dims import require_rank
from taper.promotion import require_dtype
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def next_state(kind: str, drive: Tensor, feedback: Tensor, state: List[Tensor]) -> List[Tensor]:
    """`drive` and `feedback` are what the input and the hidden state add to the gates."""
    if kind == "lstm":
        remember, forget, candidate, output = (drive + feedback).chunk(4, 1)
        c = forget.sigmoid() * state[1] + remember.sigmoid() * candidate.tanh()
        return [output.sigmoid() * c.tanh(), c]
    if kind == "gru":
        drives, feedbacks = drive.chunk(3, 1), feedback.chunk(3, 1)
        reset = torch.sigmoid(drives[0] + feedbacks[0])
        update = torch.sigmoid(drives[1] + feedbacks[1])
        candidate = torch.tanh(drives[2] + reset * feedbacks[2])
        return [candidate + update * (state[0] - candidate)]
    return [torch.tanh(drive + feedback) if kind == "tanh" else torch.relu(drive + feedback)]


def require_state(kind: str, state: List[Tensor], leading: List[int]) -> None:
    count = 2 if kind == "lstm" else 1
    if len(state) != count:
        raise RuntimeError(f"expected {count} hidden states, but got {len(state)}")
    for x in state:
        if x.shape[:-1] != leading:
            raise RuntimeError(
                f"expected a hidden state whose shape starts with {leading}, but got {x.shape}"
            )


def cell(
    kind: str,
    input: Tensor,
    state: List[Tensor],
    w_ih: Tensor,
    w_hh: Tensor,
    b_ih: Optional[Tensor],
    b_hh: Optional[Tensor],
) -> List[Tensor]:
    require_state(kind, state, [require_rank(input, 2, "input").size(0)])
    return next_state(
        kind, aten.linear(input, w_ih, b_ih), aten.linear(state[0], w_hh, b_hh), state
    )


class Network(NamedTuple):
    kind: str
    params: List[Tensor]  # For each layer and direction: w_ih, w_hh, any biases, any projection.
    has_biases: bool
    layers: int
    directions: int
    dropout: float


def network_of(
    kind: str,
    params: List[Tensor],
    has_biases: bool,
    layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> Network:
    directions = 2 if bidirectional else 1
    sweeps, each = layers * directions, 4 if has_biases else 2
    is_projected = kind == "lstm" and len(params) == sweeps * (each + 1)
    if layers < 1 or (len(params) != sweeps * each and not is_projected):
        raise RuntimeError(f"{len(params)} parameters do not fit {layers} layers")
    return Network(kind, params, has_biases, layers, directions, dropout if train else 0.0)


class Steps(NamedTuple):
    """The rows of the data are the first step of each sequence, then the second, and so on."""

    count: int
    batch: int
    running: Optional[List[int]]  # How many sequences run at each step, unless all of them do.


def sweep_(
    network: Network,
    params: List[Tensor],
    data: Tensor,
    steps: Steps,
    state: List[Tensor],
    output: Tensor,
    backward: bool,
) -> None:
    """One layer in one direction. It updates `state` and fills `output`."""
    kind, w_hh, counts = network.kind, params[1], steps.running
    b_hh = params[3] if network.has_biases else None
    projection = params[-1] if len(params) % 2 == 1 else None
    drives = aten.linear(data, params[0], params[2] if network.has_biases else None)

    done = 0
    for step in range(steps.count):
        running = steps.batch
        if counts is not None:
            running = counts[-1 - step if backward else step]
        first = data.size(0) - done - running if backward else done
        step_(kind, rows(drives, first, running), w_hh, b_hh, projection, state, output, first)
        done += running


def rows(x: Tensor, first: int, count: int) -> Tensor:
    return prims.view(x, [count, x.size(1)], x.stride(), first * x.stride(0))


def step_(
    kind: str,
    drive: Tensor,
    w_hh: Tensor,
    b_hh: Optional[Tensor],
    projection: Optional[Tensor],
    state: List[Tensor],
    output: Tensor,
    first: int,
) -> None:
    current = [rows(x, 0, drive.size(0)) for x in state]
    following = next_state(kind, drive, aten.linear(current[0], w_hh, b_hh), current)
    if projection is not None:
        following[0] = aten.linear(following[0], projection)
    rows(output, first, drive.size(0)).copy_(following[0])
    for old, new in zip(current, following):
        old.copy_(new)


def run_layers(network: Network, data: Tensor, steps: Steps, hx: List[Tensor]) -> List[Tensor]:
    """The last layer's outputs, packed like `data`, and then the final state."""
    sweeps = network.layers * network.directions
    if steps.count == 0:
        raise RuntimeError("expected a sequence of at least one step")
    require_state(network.kind, hx, [sweeps, steps.batch])

    count, width = len(network.params) // sweeps, hx[0].size(-1)
    finals = [prims.contiguous(x) for x in hx]
    for layer in range(network.layers):
        if layer > 0 and network.dropout != 0:
            data = torch.dropout(data, network.dropout, True)
        output = data.new_empty([data.size(0), network.directions * width])
        for direction in range(network.directions):
            index = layer * network.directions + direction
            params = network.params[index * count : (index + 1) * count]
            columns = output.narrow(1, direction * width, width)
            state = [x[index] for x in finals]
            sweep_(network, params, data, steps, state, columns, direction == 1)
        data = output
    return [data] + finals


def run_padded(
    network: Network, input: Tensor, hx: List[Tensor], batch_first: bool
) -> List[Tensor]:
    x = require_rank(input, 3, "input")
    x = x.transpose(0, 1) if batch_first else x
    results = run_layers(network, x.flatten(0, 1), Steps(x.size(0), x.size(1), None), hx)
    output = results[0].unflatten(0, x.shape[:2])
    return [output.transpose(0, 1) if batch_first else output] + results[1:]


def falling_counts(counts: Tensor, name: str) -> List[int]:
    """Sequence lengths or batch sizes, which must be positive and may not rise."""
    values: List[int] = require_dtype(require_rank(counts, 1, name), torch.int64, name).tolist()
    if len(values) == 0 or values[-1] < 1 or values[::-1] != sorted(values):
        raise RuntimeError(f"expected {name} to be positive and in falling order, but got {values}")
    return values


def run_packed(network: Network, data: Tensor, sizes: Tensor, hx: List[Tensor]) -> List[Tensor]:
    counts = falling_counts(sizes, "batch_sizes")
    if sum(counts) != require_rank(data, 2, "data").size(0):
        raise RuntimeError(
            f"batch_sizes add up to {sum(counts)}, but there are {data.size(0)} rows"
        )
    return run_layers(network, data, Steps(len(counts), counts[0], counts), hx)
