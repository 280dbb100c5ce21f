"""Recurrent layers with quantised weights. Each product is that of a dynamic linear layer."""

from typing import List, Optional, Tuple, overload

import torch
from torch import Tensor

aten = torch.ops.aten

Linear = Tuple[Tensor, Optional[Tensor]]
Cell = Tuple[Linear, Linear]


def _bias(layer: Linear) -> Tensor:
    weight, bias = layer
    return torch.zeros([weight.size(0)]) if bias is None else bias


def _weights(cells: List[Cell]) -> List[Tensor]:
    return [x for ih, hh in cells for x in [ih[0], hh[0], _bias(ih), _bias(hh)]]


@overload
def quantized_lstm(
    input: Tensor,
    hx: List[Tensor],
    params: List[Cell],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
    dtype: Optional[int] = None,
    use_dynamic: bool = False,
) -> Tuple[Tensor, Tensor, Tensor]:
    return aten.lstm(
        input, hx, _weights(params), True, num_layers, dropout, train, bidirectional, batch_first
    )


@overload
def quantized_lstm(
    data: Tensor,
    batch_sizes: Tensor,
    hx: List[Tensor],
    params: List[Cell],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    dtype: Optional[int] = None,
    use_dynamic: bool = False,
) -> Tuple[Tensor, Tensor, Tensor]:
    return aten.lstm(
        data, batch_sizes, hx, _weights(params), True, num_layers, dropout, train, bidirectional
    )


@overload
def quantized_gru(
    input: Tensor,
    hx: Tensor,
    params: List[Cell],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
) -> Tuple[Tensor, Tensor]:
    return aten.gru(
        input, hx, _weights(params), True, num_layers, dropout, train, bidirectional, batch_first
    )


@overload
def quantized_gru(
    data: Tensor,
    batch_sizes: Tensor,
    hx: Tensor,
    params: List[Cell],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> Tuple[Tensor, Tensor]:
    return aten.gru(
        data, batch_sizes, hx, _weights(params), True, num_layers, dropout, train, bidirectional
    )
