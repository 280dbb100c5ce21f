"""Rewrites builtins/aten_schemas.txt from the installed PyTorch, torchvision and torchaudio."""

import importlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TABLE = Path(__file__).resolve().parent.parent / "builtins" / "aten_schemas.txt"

HEADER = """\
# The schemas of the tensor operators, written by tools/update_schemas.py from PyTorch {version}.
# Lookup is a binary search by name. Overloads are in the order that matching tries them.
# Comments after a schema say that it may draw random numbers, and that it is in Core ATen.
"""

# Operators that no inference script calls: gradients, vendor kernels, observers and plumbing.
NOISE = re.compile(
    r"backward|_jvp|cudnn|mkldnn|miopen|fbgemm|vulkan|overrideable|slow_conv|thnn_|depthwise"
    r"|quantize|fake_quant|qparams|^q_|^qscheme|^int_repr|^sym_|^batch_norm_|_functional$"
    r"|^(c?col|c?row)_indices|^(indices|values)(_copy)?$|coalesce|^(hspmm|smm|sspaddmm)$"
    r"|^(dense_dim|from_file|output_nr|retains?_grad|set_data|shallow_copy_data_|slice_inverse)$"
)
UNREPRESENTABLE = re.compile(r"\b(Dimname|Storage|Stream|QScheme|__torch__)\b")

# The private operators that models and PyTorch's own wrappers do call.
PRIVATE = re.compile(
    r"__\w+__|_(adaptive_avg_pool\dd|aminmax|assert_async|cast_\w+|cdist_forward|conj"
    r"|convolution|convolution_mode|dim_arange|embedding_bag|fft_\w+|index_put_impl_"
    r"|local_scalar_dense|log_softmax|lu_with_info|native_batch_norm_legit(_no_training)?"
    r"|native_multi_head_attention|nested_tensor_from_(mask|mask_left_aligned|tensor_list)"
    r"|pack_padded_sequence|pad_circular|pad_packed_sequence|reshape_from_tensor|safe_softmax"
    r"|shape_as_tensor|softmax|sparse_(addmm|log_softmax|mm|softmax|sum)|spdiags|spsolve|to_copy"
    r"|transformer_encoder_layer_fwd|unique2?|unsafe_(index|index_put|view)|upsample_\w+\dd(_aa)?"
    r"|weight_norm|autocast_to_\w+|embedding_bag_forward_only|pdist_forward"
    r"|linalg_(det|eigh|slogdet|solve_ex|svd)|trilinear|conj_physical)"
)

# Tensor operators that TorchScript has and eager PyTorch lacks.
SCRIPT_ONLY = re.compile(
    r"aten::(__interpolate.*|_no_grad_\w+|as_tensor|backward.*|copy_\.(int|float)|cpu|cuda"
    r"|dist_backward|grad|split|to\.prim_\w+)|prim::(NumToTensor\.Scalar|abs|data)"
    r"|aten::(Generator|initial_seed|manual_seed\.generator|seed)"
)

# Operators of torchvision and torchaudio, and those that Core ATen has or that users decompose.
ALSO_WANTED = re.compile(
    r"torchvision::(nms|(ps_)?roi_(align|pool)|deform_conv2d)|torchaudio::_lfilter_core_loop"
    r"|aten::(_adaptive_avg_pool2d|avg_pool2d|convolution|embedding_dense|max_pool2d_with_indices"
    r"|native_(group|layer)_norm)_backward"
    r"|aten::(_native_batch_norm_legit|normal|rrelu_with_noise)_functional"
    r"|aten::(\w+_backward(_data)?|_batch_norm_(no_update|with_update(_functional)?))(\.(grad_input|out))?"
    r"|aten::(_addmm_activation|_chunk_cat|_euclidean_dist|_fused_(dropout|rms_norm)|_prelu_kernel"
    r"|_reshape_alias|_scaled_dot_product_flash_attention_for_cpu|_unsafe_masked_index\w*"
    r"|_weight_norm_interface|cudnn_batch_norm|retain_grad|_chunk_cat.out|slice_inverse"
    r"|_foreach_(?!copy$|zero$)\w+(\.(?!\w*out$)\w+)?|_grouped_mm|_int_mm|_weight_int8pack_mm)"
    # For sparse, nested and quantised tensors.
    r"|aten::((c?col_|c?row_|_)?indices|_?values|_nnz|coalesce|is_coalesced|dense_dim|smm|hspmm"
    r"|sspaddmm|_nested_tensor_size|dequantize\.(self|tensors)|int_repr|q_\w+|quantize_per_\w+"
    r"|quantize_per_tensor\.tensor_qparams|fake_quantize_per_\w+_affine(\.tensor_qparams)?"
    r"|fused_moving_avg_obs_fake_quant|_make_per_\w+_quantized_tensor)"
)

# Archives from older releases of torchaudio call it.
OLD_FILTER = "torchaudio::_lfilter(Tensor waveform, Tensor a_coeffs, Tensor b_coeffs) -> Tensor"

# TorchScript takes a number on the left of these too.
REFLECTED = [
    *(
        f"aten::{name}.Scalar_Tensor(Scalar self, Tensor other, Scalar alpha=1) -> Tensor"
        for name in ("add", "sub")
    ),
    *(
        f"aten::{name}.Scalar_Tensor(Scalar self, Tensor other) -> Tensor"
        for name in ("mul", "div", "eq", "ne", "lt", "le", "gt", "ge")
    ),
]

# Python's `sum`, which would otherwise read the tensors as ints.
LIST_SUM = "aten::sum.Tensor_list(Tensor[] tensors) -> Tensor"

# PyTorch's schemas leave out these views and writes, and alias analysis has to know of them.
VIEWS_FIRST_TENSOR = re.compile(
    r"(feature_)?(alpha_)?dropout|atleast_\dd|broadcast_tensors|cartesian_prod|conj_physical"
    r"|einsum|meshgrid|sum_to_size|to_dense|type_as|unsafe_(chunk|split\w*)|_unsafe_view"
    r"|_cast_\w+|data|lift|unflatten_dense_tensors"
)
WRITES = {
    "batch_norm": ("running_mean", "running_var"),
    "instance_norm": ("running_mean", "running_var"),
    "native_batch_norm": ("running_mean", "running_var"),
    "_no_grad_embedding_renorm_": ("weight",),
}
# Two generators with one seed must stay two.
UNTAGGED_RANDOM = ("_no_grad_normal_", "_no_grad_uniform_", "Generator", "seed")


def name_of(schema: str) -> str:
    return re.split(r"[.(]", schema, maxsplit=1)[0]


def is_wanted(schema: str, is_eager: bool) -> bool:
    if UNREPRESENTABLE.search(schema):
        return False
    overload = schema.partition("(")[0]
    if SCRIPT_ONLY.fullmatch(overload) or ALSO_WANTED.fullmatch(overload):
        return True
    namespace, _, name = name_of(schema).partition("::")
    is_public = not name.startswith("_") or PRIVATE.fullmatch(name) is not None
    return namespace == "aten" and is_eager and is_public and not NOISE.search(name)


def with_true_aliases(schema: str) -> str:
    name = name_of(schema).partition("::")[2]
    parameters, _, results = schema.replace("(b|a)", "(a)").rpartition(" -> ")
    if VIEWS_FIRST_TENSOR.fullmatch(name) and "(a" not in results:
        escapes = "[]" in results and "Tensor[]" not in parameters
        mark = "(a -> *)" if escapes else "(a)"
        parameters = re.sub(r"(?<=[( ])Tensor\b", f"Tensor{mark}", parameters, count=1)
        results = results.replace("Tensor", "Tensor(a)")
    if re.fullmatch(r"sparse_\w+_tensor", name) and "Tensor values" in parameters:
        parameters = parameters.replace("Tensor values", "Tensor(a) values")
        results = "Tensor(a)"
    for written, alias in zip(WRITES.get(name, ()), "wx"):
        parameters = re.sub(rf"Tensor(\?? {written}\b)", rf"Tensor({alias}!)\1", parameters)
    if name == "_no_grad_embedding_renorm_":
        results = "Tensor(w!)"
    return f"{parameters} -> {results}"


def is_random(torch: Any, name: str) -> bool:
    """Of any overload, since PyTorch tags only those that eager mode has."""
    namespace, _, bare = name.partition("::")
    packet = getattr(getattr(torch.ops, namespace), bare)
    tags = [tag for overload in packet.overloads() for tag in getattr(packet, overload).tags]
    return torch.Tag.nondeterministic_seeded in tags or bare in UNTAGGED_RANDOM


def is_core(torch: Any, qualified_name: str) -> bool:
    name, _, overload = qualified_name.partition(".")
    packet = getattr(getattr(torch.ops, name.partition("::")[0]), name.partition("::")[2])
    return torch.Tag.core in getattr(packet, overload or "default").tags


def tensor_schemas(torch: Any) -> Iterator[str]:
    eager = set(torch._C._dispatch_get_all_op_names())
    for name in {schema.name for schema in torch._C._jit_get_all_schemas()}:
        for schema in map(str, torch._C._jit_get_schemas_for_operator(name)):
            overload = schema.partition("(")[0]
            if is_wanted(schema, overload in eager and torch._C._dispatch_has_kernel(overload)):
                notes = ["  # random"] * is_random(torch, name) + ["  # core"] * is_core(
                    torch, overload
                )
                yield with_true_aliases(schema) + "".join(notes)


def main() -> None:
    torch, *_ = map(importlib.import_module, ["torch", "torchvision", "torchaudio.functional"])
    schemas = sorted([*tensor_schemas(torch), *REFLECTED, LIST_SUM, OLD_FILTER], key=name_of)
    version = ".".join(torch.__version__.split(".")[:2])
    TABLE.write_text(HEADER.format(version=version) + "".join(f"{line}\n" for line in schemas))


if __name__ == "__main__":
    main()
