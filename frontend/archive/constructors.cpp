#include "frontend/archive/constructors.h"

#include <algorithm>
#include <array>

#include "core/composite.h"
#include "core/device_name.h"
#include "core/error.h"
#include "core/same_constant.h"
#include "core/value.h"
#include "frontend/archive/packed_parameters.h"

namespace taper::frontend {
namespace {

using PickledArguments = llvm::ArrayRef<Value>;

struct StorageKind {
  std::string_view name;
  DType dtype;
};

constexpr auto storage_kinds = std::to_array<StorageKind>({
    {"torch.BoolStorage", DType::Bool},
    {"torch.ByteStorage", DType::UInt8},
    {"torch.CharStorage", DType::Int8},
    {"torch.ShortStorage", DType::Int16},
    {"torch.IntStorage", DType::Int32},
    {"torch.LongStorage", DType::Int64},
    {"torch.HalfStorage", DType::Float16},
    {"torch.BFloat16Storage", DType::BFloat16},
    {"torch.FloatStorage", DType::Float32},
    {"torch.DoubleStorage", DType::Float64},
    {"torch.ComplexFloatStorage", DType::Complex64},
    {"torch.ComplexDoubleStorage", DType::Complex128},
    {"torch.QUInt8Storage", DType::UInt8},
    {"torch.QInt8Storage", DType::Int8},
    {"torch.QInt32Storage", DType::Int32},
});

Shape pickled_shape(const Value& tuple) {
  Shape shape;
  for (const Value& item : tuple.to_tuple()) {
    shape.push_back(item.to_int());
  }
  return shape;
}

// (storage, offset, sizes, strides, requires_grad, hooks, flags).
Value rebuild_tensor(PickledArguments arguments) {
  const Tensor whole = arguments[0].to_tensor();
  require_dense(tensor_of(whole));
  if (arguments.size() > 6 && !arguments[6].to_dict().empty()) {
    fail(ErrorKind::Unsupported,
         "a tensor is a conjugate or negative view; call resolve_conj() or resolve_neg() on it "
         "before saving");
  }
  Tensor tensor =
      checked_view({whole.dtype(), pickled_shape(arguments[2]), pickled_shape(arguments[3])},
                   whole->storage, arguments[1].to_int());
  tensor->is_parameter = arguments.size() > 4 && is_same_constant(arguments[4], true);
  return tensor;
}

// (layout, sizes, requires_grad, one or two tensors of indices, values, hooks).
Value rebuild_sparse_tensor(PickledArguments arguments) {
  const bool is_coo = arguments[0].to_int() == 1;
  if (!is_coo && arguments[0].to_int() != 2) {
    fail(ErrorKind::Unsupported, "a sparse tensor has the layout {}; save it as COO or CSR",
         arguments[0].to_int());
  }
  const Shape sizes = pickled_shape(arguments[1]);
  return is_coo ? make_composite(TensorKind::Coo, sizes, Value::list({arguments[4], arguments[3]}))
                : make_composite(TensorKind::Csr, sizes,
                                 Value::list({arguments[5], arguments[3], arguments[4]}));
}

// One number, or a vector of them along an axis, as a tensor that broadcasts against the integers.
Tensor quantization_part(const Value& given, DType dtype, const Tensor& integers,
                         std::int64_t axis) {
  if (given.kind() != Value::Kind::Tensor) {
    Tensor part = allocate_tensor({dtype});
    store_element(dtype, part->data(), given);
    return part;
  }
  const Tensor vector = given.to_tensor();
  if (axis < 0 || axis >= integers.dim() || vector.numel() != integers->sizes[axis]) {
    fail("a quantised tensor's scales do not fit its shape");
  }
  Shape sizes(integers.dim() - axis, 1);
  sizes.front() = vector.numel();
  Tensor part = allocate_tensor(contiguous_layout(dtype, sizes));
  std::byte* next = part->data();
  for_each_element(vector, [&](const std::byte* element) {
    store_element(dtype, next, load_element(vector.dtype(), element));
    next += element_size(dtype);
  });
  return part;
}

// (storage, offset, sizes, strides, (scheme, scale, zero point[, axis]), requires_grad, hooks).
Value rebuild_quantized_tensor(PickledArguments arguments) {
  const Tensor integers = rebuild_tensor(arguments.take_front(4)).to_tensor();
  const std::vector<Value>& scheme = arguments[4].to_tuple();
  if (scheme.size() < 3) {
    fail("a quantised tensor has no scale");
  }
  const std::int64_t axis = scheme.size() > 3 ? scheme[3].to_int() : -1;
  std::vector<Value> parts = {integers,
                              quantization_part(scheme[1], DType::Float64, integers, axis)};
  const Tensor zero_point = quantization_part(scheme[2], DType::Float64, integers, axis);
  if (llvm::any_of(llvm::ArrayRef(zero_point.data<double>(), zero_point.numel()),
                   [](double each) { return each != 0; })) {
    parts.emplace_back(zero_point);
  }
  return make_composite(TensorKind::Quantized, integers->sizes, Value::list(std::move(parts)));
}

Value first_argument(PickledArguments arguments) {
  return arguments[0];
}

Value rebuild_dict(PickledArguments /*arguments*/) {
  return Value::dict({});
}

Value rebuild_device(PickledArguments arguments) {
  std::string name = arguments[0].to_string();
  name += arguments.size() > 1 ? fmt::format(":{}", arguments[1].to_int()) : "";
  const std::optional<Value> device = parse_device(name);
  if (!device) {
    fail(ErrorKind::Unsupported, "the model names the unknown device '{}'", name);
  }
  return *device;
}

Value rebuild_complex(PickledArguments arguments) {
  return std::complex(arguments[0].to_float(), arguments[1].to_float());
}

struct Constructor {
  std::string_view name;
  Value (*apply)(PickledArguments);
  std::size_t fewest_arguments;
  std::string_view type_tag{};
};

constexpr auto constructors = std::to_array<Constructor>({
    {"builtins.complex", rebuild_complex, 2},
    {"collections.OrderedDict", rebuild_dict, 0},
    {"torch._utils._rebuild_qtensor", rebuild_quantized_tensor, 5},
    {"torch._utils._rebuild_sparse_tensor", rebuild_sparse_tensor, 6},
    {"torch._utils._rebuild_tensor", rebuild_tensor, 4},
    {"torch._utils._rebuild_tensor_v2", rebuild_tensor, 6},
    {"torch.device", rebuild_device, 1},
    {"torch.jit._pickle.build_boollist", first_argument, 1, "List[bool]"},
    {"torch.jit._pickle.build_doublelist", first_argument, 1, "List[float]"},
    {"torch.jit._pickle.build_intlist", first_argument, 1, "List[int]"},
    {"torch.jit._pickle.build_tensorlist", first_argument, 1, "List[Tensor]"},
    {"torch.jit._pickle.restore_type_tag", first_argument, 2},
});

}  // namespace

void check_constructor(std::string_view name) {
  if (name.starts_with("__torch__.torch.classes.") && !packed_type(name)) {
    fail(ErrorKind::Unsupported, "the model holds a {}, but C++ classes are not supported", name);
  }
  const bool is_scheme = name == "torch.per_tensor_affine" || name == "torch.per_channel_affine";
  if (!is_archive_name(name) && !is_scheme &&
      std::ranges::count(constructors, name, &Constructor::name) == 0 &&
      std::ranges::count(storage_kinds, name, &StorageKind::name) == 0) {
    fail(ErrorKind::Unsupported, "the model's data asks for '{}', which is not known to be data",
         name);
  }
}

Value apply_constructor(std::string_view name, llvm::ArrayRef<Value> arguments) {
  const auto* row = std::ranges::find(constructors, name, &Constructor::name);
  if (row == constructors.end() || arguments.size() < row->fewest_arguments) {
    fail("'{}' cannot be called with {} arguments", name, arguments.size());
  }
  return row->apply(arguments);
}

std::string type_tag_of(std::string_view name, llvm::ArrayRef<Value> arguments) {
  return name.ends_with(".restore_type_tag")
             ? arguments[1].to_string()
             : std::string(std::ranges::find(constructors, name, &Constructor::name)->type_tag);
}

Tensor checked_view(Layout layout, std::shared_ptr<Storage> storage, std::int64_t offset) {
  check_sizes(layout.sizes);
  if (offset < 0 || layout.strides.size() != layout.sizes.size() ||
      std::ranges::any_of(layout.strides, [](std::int64_t stride) { return stride < 0; })) {
    fail("a tensor has the offset {} and the strides {}", offset, format_shape(layout.strides));
  }

  const std::int64_t available = storage->bytes / element_size(layout.dtype);
  const bool is_empty = layout.numel() == 0;
  if (!is_empty && span_of(layout).end > available - offset) {
    fail("a tensor with sizes {}, strides {} and offset {} does not fit its storage of {} elements",
         format_shape(layout.sizes), format_shape(layout.strides), offset, available);
  }
  return make_tensor(std::move(layout), std::move(storage), is_empty ? 0 : offset);
}

Tensor typed_storage(std::string_view kind, std::shared_ptr<Storage> storage, std::int64_t count) {
  const auto* row = std::ranges::find(storage_kinds, kind, &StorageKind::name);
  if (row == storage_kinds.end()) {
    fail("'{}' is not a kind of storage", kind);
  }
  if (count > storage->bytes / element_size(row->dtype)) {
    fail("a storage of {} elements has only {} bytes", count, storage->bytes);
  }
  return make_tensor(contiguous_layout(row->dtype, {count}), std::move(storage));
}

}  // namespace taper::frontend
