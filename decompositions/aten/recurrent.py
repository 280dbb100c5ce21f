"""Recurrent networks and their cells."""

from typing import List, Optional, Tuple

import torch
from taper import register_decomposition, register_quantized
from taper.recurrence import cell, network_of, run_packed, run_padded
from torch import Tensor

aten = torch.ops.aten


@register_decomposition(aten.lstm_cell.default)
def lstm_cell(
    input: Tensor,
    hx: List[Tensor],
    w_ih: Tensor,
    w_hh: Tensor,
    b_ih: Optional[Tensor],
    b_hh: Optional[Tensor],
) -> Tuple[Tensor, Tensor]:
    h, c = cell("lstm", input, hx, w_ih, w_hh, b_ih, b_hh)
    return h, c


@register_decomposition(aten.lstm.input)
@register_quantized(aten.lstm.input)
def lstm(
    input: Tensor,
    hx: List[Tensor],
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
) -> Tuple[Tensor, Tensor, Tensor]:
    network = network_of("lstm", params, has_biases, num_layers, dropout, train, bidirectional)
    output, h, c = run_padded(network, input, hx, batch_first)
    return output, h, c


@register_decomposition(aten.lstm.data)
@register_quantized(aten.lstm.data)
def packed_lstm(
    data: Tensor,
    batch_sizes: Tensor,
    hx: List[Tensor],
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> Tuple[Tensor, Tensor, Tensor]:
    network = network_of("lstm", params, has_biases, num_layers, dropout, train, bidirectional)
    output, h, c = run_packed(network, data, batch_sizes, hx)
    return output, h, c


@register_decomposition(aten.gru_cell.default)
def gru_cell(
    input: Tensor,
    hx: Tensor,
    w_ih: Tensor,
    w_hh: Tensor,
    b_ih: Optional[Tensor],
    b_hh: Optional[Tensor],
) -> Tensor:
    return cell("gru", input, [hx], w_ih, w_hh, b_ih, b_hh)[0]


@register_decomposition(aten.gru.input)
@register_quantized(aten.gru.input)
def gru(
    input: Tensor,
    hx: Tensor,
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
) -> Tuple[Tensor, Tensor]:
    network = network_of("gru", params, has_biases, num_layers, dropout, train, bidirectional)
    output, h = run_padded(network, input, [hx], batch_first)
    return output, h


@register_decomposition(aten.gru.data)
@register_quantized(aten.gru.data)
def packed_gru(
    data: Tensor,
    batch_sizes: Tensor,
    hx: Tensor,
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> Tuple[Tensor, Tensor]:
    network = network_of("gru", params, has_biases, num_layers, dropout, train, bidirectional)
    output, h = run_packed(network, data, batch_sizes, [hx])
    return output, h


@register_decomposition(aten.rnn_tanh_cell.default)
def rnn_tanh_cell(
    input: Tensor,
    hx: Tensor,
    w_ih: Tensor,
    w_hh: Tensor,
    b_ih: Optional[Tensor],
    b_hh: Optional[Tensor],
) -> Tensor:
    return cell("tanh", input, [hx], w_ih, w_hh, b_ih, b_hh)[0]


@register_decomposition(aten.rnn_tanh.input)
def rnn_tanh(
    input: Tensor,
    hx: Tensor,
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
) -> Tuple[Tensor, Tensor]:
    network = network_of("tanh", params, has_biases, num_layers, dropout, train, bidirectional)
    output, h = run_padded(network, input, [hx], batch_first)
    return output, h


@register_decomposition(aten.rnn_tanh.data)
def packed_rnn_tanh(
    data: Tensor,
    batch_sizes: Tensor,
    hx: Tensor,
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> Tuple[Tensor, Tensor]:
    network = network_of("tanh", params, has_biases, num_layers, dropout, train, bidirectional)
    output, h = run_packed(network, data, batch_sizes, [hx])
    return output, h


@register_decomposition(aten.rnn_relu_cell.default)
def rnn_relu_cell(
    input: Tensor,
    hx: Tensor,
    w_ih: Tensor,
    w_hh: Tensor,
    b_ih: Optional[Tensor],
    b_hh: Optional[Tensor],
) -> Tensor:
    return cell("relu", input, [hx], w_ih, w_hh, b_ih, b_hh)[0]


@register_decomposition(aten.rnn_relu.input)
def rnn_relu(
    input: Tensor,
    hx: Tensor,
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
) -> Tuple[Tensor, Tensor]:
    network = network_of("relu", params, has_biases, num_layers, dropout, train, bidirectional)
    output, h = run_padded(network, input, [hx], batch_first)
    return output, h


@register_decomposition(aten.rnn_relu.data)
def packed_rnn_relu(
    data: Tensor,
    batch_sizes: Tensor,
    hx: Tensor,
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> Tuple[Tensor, Tensor]:
    network = network_of("relu", params, has_biases, num_layers, dropout, train, bidirectional)
    output, h = run_packed(network, data, batch_sizes, [hx])
    return output, h
