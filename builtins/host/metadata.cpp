// What a tensor's layout says of it, and the rules of dtypes. All of this works on placeholders.

#include "builtins/host/thunk.h"
#include "core/error.h"
#include "core/tensor.h"

namespace taper::host {
namespace {

std::size_t axis_of(const TensorImpl& tensor, Int dim) {
  const auto rank = static_cast<Int>(tensor.rank());
  if (dim < -rank || dim >= rank) {
    fail("IndexError: dimension {} is out of range for a tensor of shape {}", dim,
         format_shape(tensor.sizes));
  }
  return dim < 0 ? dim + rank : dim;
}

template <Shape Layout::* Member>
Value along_all_axes(const TensorImpl& tensor) {
  return int_list(tensor.*Member);
}

template <Shape Layout::* Member>
Int along_axis(const TensorImpl& tensor, Int dim) {
  return (tensor.*Member)[axis_of(tensor, dim)];
}

Int tensor_rank(const TensorImpl& tensor) {
  return std::ssize(tensor.sizes);
}

Int tensor_numel(const TensorImpl& tensor) {
  return tensor.numel();
}

Int tensor_length(const TensorImpl& tensor) {
  if (tensor.sizes.empty()) {
    fail("TypeError: a 0-d tensor has no len()");
  }
  return tensor.sizes.front();
}

Int tensor_element_size(const TensorImpl& tensor) {
  return element_size(tensor.dtype);
}

Int tensor_bytes(const TensorImpl& tensor) {
  return tensor.numel() * element_size(tensor.dtype);
}

// The codes of qint8, quint8 and qint32.
Int tensor_dtype(const TensorImpl& tensor) {
  if (tensor.kind == TensorKind::Quantized) {
    return tensor.dtype == DType::Int8 ? 12 : tensor.dtype == DType::UInt8 ? 13 : 14;
  }
  return static_cast<Int>(tensor.dtype);
}

Device tensor_device(const TensorImpl& tensor) {
  return tensor.device;
}

Int tensor_device_index(const TensorImpl& tensor) {
  return tensor.device == Device::CPU ? -1 : 0;
}

template <Device Place>
bool is_on(const TensorImpl& tensor) {
  return tensor.device == Place;
}

template <Category Kind>
bool is_in_category(const TensorImpl& tensor) {
  return category_of(tensor.dtype) == Kind;
}

bool has_sign(const TensorImpl& tensor) {
  return tensor.dtype != DType::Bool && tensor.dtype != DType::UInt8;
}

bool stands_for_number(const TensorImpl& tensor) {
  return tensor.is_number;
}

bool have_same_sizes(const TensorImpl& left, const TensorImpl& right) {
  return left.sizes == right.sizes;
}

bool is_row_major(const TensorImpl& tensor) {
  return tensor.is_contiguous();
}

bool has_no_gaps(const TensorImpl& tensor) {
  return tensor.is_dense();
}

/// Whether it is row-major with its second axis moved to the end.
bool is_channels_last(const TensorImpl& tensor) {
  Int expected = 1;
  const auto follows = [&](std::size_t axis) {
    const bool is_next = tensor.sizes[axis] == 1 || tensor.strides[axis] == expected;
    expected *= tensor.sizes[axis];
    return is_next;
  };
  bool result = follows(1);
  for (std::size_t axis = tensor.rank() - 1; axis > 1; --axis) {
    result = result && follows(axis);
  }
  return result && follows(0);
}

bool has_memory_format(const TensorImpl& tensor, Int format) {
  constexpr Int channels_last = 2;
  constexpr Int channels_last_3d = 3;
  if (format < 0 || format > channels_last_3d) {
    fail("{} is not a memory format", format);
  }
  if (format < channels_last) {
    return tensor.is_contiguous();
  }
  return tensor.rank() == (format == channels_last ? 4 : 5) && is_channels_last(tensor);
}

/// How many dimensions of another tensor this one covers as an index.
Int indexed_dims(const TensorImpl& index) {
  return has_sign(index) ? 1 : tensor_rank(index);
}

/// The sizes without the ones that they start with.
Value trimmed_size(const TensorImpl& tensor) {
  return int_list(ShapeRef(tensor.sizes).drop_while([](Int size) { return size == 1; }));
}

/// Variadic arguments are not converted, so a shape may be a tuple or an int.
void broadcast_all(const HostCall& call) {
  Shape sizes;
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    const Value& shape = call[index];
    const bool is_tuple = shape.kind() == Value::Kind::Tuple;
    sizes = broadcast_sizes(sizes, shape.kind() == Value::Kind::Int
                                       ? Shape{shape.to_int()}
                                       : to_shape(is_tuple ? Value::list(items_of(shape)) : shape));
  }
  call.result() = int_list(sizes);
}

/// An operand's part in type promotion. A stronger one decides unless its category is lower.
struct Promotable {
  enum class Strength : std::uint8_t { Number, ZeroDimensional, Dimensioned };

  DType dtype;
  Strength strength;
};

Promotable promotable(const Value& operand) {
  constexpr std::array defaults = {DType::Bool, DType::Int64, DType::Float32, DType::Complex64};
  if (operand.kind() != Value::Kind::Tensor) {
    const auto category = static_cast<int>(operand.kind()) - static_cast<int>(Value::Kind::Bool);
    return {defaults.at(category), Promotable::Strength::Number};
  }
  const TensorImpl& tensor = tensor_of(operand);
  if (tensor.is_number) {
    return {defaults[static_cast<int>(category_of(tensor.dtype))], Promotable::Strength::Number};
  }
  return {tensor.dtype, tensor.sizes.empty() ? Promotable::Strength::ZeroDimensional
                                             : Promotable::Strength::Dimensioned};
}

DType result_type(const Value& left, const Value& right) {
  Promotable strong = promotable(left);
  Promotable weak = promotable(right);
  if (strong.strength == weak.strength) {
    return promote_types(strong.dtype, weak.dtype);
  }
  if (strong.strength < weak.strength) {
    std::swap(strong, weak);
  }
  if (category_of(weak.dtype) <= category_of(strong.dtype)) {
    return strong.dtype;
  }
  // Floats keep their precision as they become complex.
  return is_floating(strong.dtype) ? promote_types(strong.dtype, DType::Complex64) : weak.dtype;
}

DType promote_codes(Int left, Int right) {
  return promote_types(dtype_from_code(left), dtype_from_code(right));
}

bool can_cast(Int from, Int to) {
  return category_of(dtype_from_code(from)) <= category_of(dtype_from_code(to));
}

constexpr auto never = constant_result<false>;

constexpr auto metadata_rows = std::to_array<Row>({
    {"aten::size(Tensor self) -> int[]", thunk<along_all_axes<&Layout::sizes>>},
    {"aten::size.int(Tensor self, int dim) -> int", thunk<along_axis<&Layout::sizes>>},
    {"aten::stride(Tensor self) -> int[]", thunk<along_all_axes<&Layout::strides>>},
    {"aten::stride.int(Tensor self, int dim) -> int", thunk<along_axis<&Layout::strides>>},
    {"aten::sym_size(Tensor self) -> SymInt[]", thunk<along_all_axes<&Layout::sizes>>},
    {"aten::sym_size.int(Tensor self, int dim) -> SymInt", thunk<along_axis<&Layout::sizes>>},
    {"aten::sym_stride(Tensor self) -> SymInt[]", thunk<along_all_axes<&Layout::strides>>},
    {"aten::sym_stride.int(Tensor self, int dim) -> SymInt", thunk<along_axis<&Layout::strides>>},
    {"aten::sym_numel(Tensor self) -> SymInt", thunk<tensor_numel>},
    {"aten::sym_is_contiguous(Tensor self, MemoryFormat memory_format=0) -> bool",
     thunk<has_memory_format>},
    {"prim::shape(Tensor self) -> int[]", thunk<along_all_axes<&Layout::sizes>>},
    {"aten::dim(Tensor self) -> int", thunk<tensor_rank>},
    {"aten::ndimension(Tensor self) -> int", thunk<tensor_rank>},
    {"aten::numel(Tensor self) -> int", thunk<tensor_numel>},
    {"aten::nelement(Tensor self) -> int", thunk<tensor_numel>},
    {"aten::len.Tensor(Tensor t) -> int", thunk<tensor_length>},
    {"aten::is_same_size(Tensor self, Tensor other) -> bool", thunk<have_same_sizes>},
    {"aten::is_contiguous(Tensor self) -> bool", thunk<is_row_major>},
    {"aten::is_contiguous.memory_format(Tensor self, MemoryFormat memory_format) -> bool",
     thunk<has_memory_format>},
    {"aten::is_non_overlapping_and_dense(Tensor self) -> bool", thunk<has_no_gaps>},
    {"prim::indexed_dims(Tensor index) -> int", thunk<indexed_dims>},
    {"prim::trimmed_size(Tensor self) -> int[]", thunk<trimmed_size>},
    {"aten::_infer_size(int[] a, int[] b) -> int[]", broadcast_all},
    {"aten::broadcast_shapes(int[] a, ...) -> int[]", broadcast_all},

    {"prim::dtype(Tensor a) -> int", thunk<tensor_dtype>},
    {"aten::element_size(Tensor self) -> int", thunk<tensor_element_size>},
    {"prim::itemsize(Tensor a) -> int", thunk<tensor_element_size>},
    {"prim::nbytes(Tensor a) -> int", thunk<tensor_bytes>},
    {"aten::is_floating_point(Tensor self) -> bool", thunk<is_in_category<Category::Floating>>},
    {"aten::is_complex(Tensor self) -> bool", thunk<is_in_category<Category::Complex>>},
    {"aten::is_signed(Tensor self) -> bool", thunk<has_sign>},
    {"prims::is_number(Tensor self) -> bool", thunk<stands_for_number>},
    {"aten::result_type.Tensor(Tensor tensor, Tensor other) -> ScalarType", thunk<result_type>},
    {"aten::result_type.Scalar(Tensor tensor, Scalar other) -> ScalarType", thunk<result_type>},
    {"aten::result_type.Scalar_Tensor(Scalar scalar, Tensor tensor) -> ScalarType",
     thunk<result_type>},
    {"aten::result_type.Scalar_Scalar(Scalar scalar1, Scalar scalar2) -> ScalarType",
     thunk<result_type>},
    {"aten::promote_types(ScalarType type1, ScalarType type2) -> ScalarType", thunk<promote_codes>},
    {"aten::can_cast(ScalarType from_, ScalarType to) -> bool", thunk<can_cast>},
    {"aten::get_default_dtype() -> ScalarType", constant_result<DType::Float32>},

    {"prim::device(Tensor a) -> Device", thunk<tensor_device>},
    {"aten::get_device(Tensor self) -> int", thunk<tensor_device_index>},
    {"prim::is_cpu(Tensor a) -> bool", thunk<is_on<Device::CPU>>},
    {"prim::is_cuda(Tensor a) -> bool", thunk<is_on<Device::CUDA>>},

    {"aten::is_inference(Tensor self) -> bool", never},
    {"aten::is_conj(Tensor self) -> bool", never},
    {"aten::is_neg(Tensor self) -> bool", never},
    {"aten::is_distributed(Tensor self) -> bool", never},
    {"aten::is_pinned(Tensor self, Device? device=None) -> bool", never},
    {"aten::cudnn_is_acceptable(Tensor self) -> bool", never},
    {"prim::is_mkldnn(Tensor a) -> bool", never},
    {"prim::is_meta(Tensor a) -> bool", never},
    {"prim::is_mps(Tensor a) -> bool", never},
    {"prim::is_vulkan(Tensor a) -> bool", never},
    {"prim::is_ipu(Tensor a) -> bool", never},
    {"prim::is_maia(Tensor a) -> bool", never},
    {"prim::is_mtia(Tensor a) -> bool", never},
    {"prim::is_xla(Tensor a) -> bool", never},
    {"prim::is_xpu(Tensor a) -> bool", never},
});

}  // namespace

llvm::ArrayRef<Row> metadata_operators() {
  return metadata_rows;
}

}  // namespace taper::host
