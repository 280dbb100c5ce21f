"""What the host knows of tensors, reads from them and builds them from."""

from typing import List

import torch
from taper.testing import raises

prims = torch.ops.prims


def twice(n: int) -> int:
    return n * 2


def test_the_layout_is_reported():
    x = prims.view(prims.empty([24], torch.int16), [2, 3], [1, 4], 5)
    assert x.size() == [2, 3] and x.stride() == [1, 4] and x.size(-1) == 3 and len(x) == 2
    assert [x.dim(), x.numel(), x.element_size(), x.storage_offset()] == [2, 6, 2, 5]
    assert not x.is_contiguous() and x.is_signed() and not x.is_floating_point()


def test_channels_last_is_recognised():
    x = prims.view(prims.empty([24], torch.float32), [1, 2, 3, 4], [24, 1, 8, 2], 0)
    assert x.is_contiguous(memory_format=torch.channels_last) and not x.is_contiguous()
    assert not x.is_contiguous(memory_format=torch.channels_last_3d)


def test_numbers_and_0d_tensors_promote_weakly():
    bytes = torch.tensor([1], dtype=torch.uint8)
    double = torch.tensor(1.0, dtype=torch.float64)
    assert torch.result_type(bytes, 1000) == torch.uint8
    assert torch.result_type(bytes, torch.tensor(1)) == torch.uint8
    assert torch.result_type(bytes, 0.5) == torch.float32
    assert torch.result_type(bytes, double) == torch.float64
    assert torch.result_type(double, 1j) == torch.complex128
    assert torch.result_type(torch.tensor([1.0]), double) == torch.float32
    assert torch.result_type(bytes, prims.number(0.5)) == torch.float32


def test_data_decides_the_dtype_and_the_shape():
    assert str(torch.tensor([[1, 2], [3, 4]])) == "tensor([[1, 2],\n        [3, 4]])"
    assert str(torch.tensor((True, 2.5))) == "tensor([1.0000, 2.5000])"
    assert str(torch.tensor([])) == "tensor([])"
    assert str(torch.tensor([torch.tensor(1), torch.tensor(2)])) == "tensor([1, 2])"
    assert torch.tensor(0.1, dtype=torch.float64).item() == 0.1


def test_tolist_follows_strides():
    x = prims.view(torch.tensor([0, 1, 2, 3]), [2, 2], [1, 2], 0)
    rows: List[List[int]] = x.tolist()
    assert rows == [[0, 2], [1, 3]]


def test_one_element_converts_to_a_number():
    x = torch.tensor([[-2.5]])
    assert int(x) == -2 and float(x) == -2.5 and bool(x) and twice(torch.tensor(3)) == 6


def test_set_takes_the_layout_and_the_storage():
    x = torch.tensor([1, 2])
    same = x
    prims.set_(x, torch.tensor([[3.5]]))
    assert same.size() == [1, 1] and same.item() == 3.5


def test_any_number_of_shapes_broadcast():
    assert torch.broadcast_shapes([2], (3, 1), [5, 1, 1]) == [5, 3, 2]


def test_sum_adds_a_list_of_tensors():
    assert str(sum([torch.tensor([1, 2]), torch.tensor(0.5)])) == "tensor([1.5000, 2.5000])"


def test_devices():
    assert torch.tensor(1).device == torch.device("cpu") and torch.device("cuda:0").type == "cuda"


@raises("expected a list of length 2 at dimension 1")
def test_data_must_not_be_ragged():
    return torch.tensor([[1, 2], [3]])


@raises("the truth of a tensor with 2 elements is ambiguous")
def test_many_elements_have_no_truth():
    return bool(torch.tensor([1, 2]))


@raises("a float32 tensor cannot stand for a number of type int")
def test_a_float_tensor_is_no_int_argument():
    return twice(torch.tensor(1.5))


@raises("tolist() is annotated as List[int], but the tensor is float32")
def test_tolist_checks_its_annotation():
    items: List[int] = torch.tensor([1.5]).tolist()
    return items


@raises("dimension 1 is out of range for a tensor of shape [2]")
def test_a_dimension_is_checked():
    return torch.tensor([1, 2]).size(1)


@raises("AssertionError: not positive")
def test_assert_takes_a_tensor():
    torch._assert(torch.tensor(False), "not positive")


def test_max_of_a_tensor_and_an_int_keeps_the_winner_whole():
    assert max(torch.tensor(2.5), 1) == 2.5 and min(1, torch.tensor(2.5)) == 1
    assert [7, 8, 9][max(torch.tensor(2), 1)] == 9


def test_new_tensor_takes_the_dtype_of_its_model():
    x = torch.ones(1, dtype=torch.float64)
    assert x.new_tensor([1, 2]).dtype == torch.float64 and x.new_tensor(0.1).item() == 0.1
    assert x.new_tensor([[1.5]], dtype=torch.int32).dtype == torch.int32
    assert x.new_tensor([1], dtype=None).dtype == torch.float64


def test_finfo_and_iinfo_describe_a_dtype():
    single = torch.finfo(torch.ones(1).dtype)
    assert (single.bits, single.eps) == (32, 1.1920928955078125e-07)
    assert (single.min, single.tiny) == (-3.4028234663852886e38, 1.1754943508222875e-38)
    assert torch.finfo(torch.float16).max == 65504.0
    assert torch.finfo(torch.bfloat16).max == 3.3895313892515355e38
    assert torch.finfo(torch.float64).max == 1.7976931348623157e308
    assert torch.iinfo(torch.int64).max == 9223372036854775807
    assert (torch.iinfo(torch.int8).min, torch.iinfo(torch.uint8).max) == (-128, 255)
