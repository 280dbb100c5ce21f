#include "builtins/host/elements.h"

#include "builtins/host/conversion.h"
#include "builtins/host/thunk.h"
#include "core/budget.h"
#include "core/error.h"
#include "core/format.h"
#include "core/tensor.h"

namespace taper::host {
namespace {

/// The type of the numbers that a tensor of each `Category` holds.
constexpr std::array element_kinds = {ir::TypeKind::Bool, ir::TypeKind::Int, ir::TypeKind::Float,
                                      ir::TypeKind::Complex};

Int element_as_int(const Value& tensor) {
  return int_from_number(only_element(tensor));
}

double element_as_real(const Value& tensor) {
  return real_from_number(only_element(tensor));
}

Complex element_as_complex(const Value& tensor) {
  return only_element(tensor).to_complex();
}

/// For a tensor that is passed where a number is expected.
template <auto Convert, Category Highest>
auto implicitly(const Value& tensor) {
  const TensorImpl& layout = tensor_of(tensor);
  if (!layout.sizes.empty()) {
    fail("only a 0-d tensor can stand for a number, but this one has shape {}",
         format_shape(layout.sizes));
  }
  if (category_of(layout.dtype) > Highest) {
    fail("a {} tensor cannot stand for a number of type {}", name_of(layout.dtype),
         annotation_of(ir::Type(element_kinds[static_cast<int>(Highest)])));
  }
  return Convert(tensor);
}

Value nested_elements(const TensorImpl& tensor, const std::byte* first, std::size_t axis) {
  if (axis == tensor.rank()) {
    return load_element(tensor.dtype, first);
  }
  const Int stride = tensor.strides[axis] * element_size(tensor.dtype);
  check_budget(tensor.sizes[axis] * sizeof(Value));
  Items items(tensor.sizes[axis]);
  for (Int index = 0; index < tensor.sizes[axis]; ++index) {
    items[index] = nested_elements(tensor, first + (index * stride), axis + 1);
  }
  return Value::list(std::move(items));
}

/// The numbers in nested lists, in row-major order, and the dtype that they suggest.
class Literal {
 public:
  explicit Literal(const Value& data) {
    for (const Value* first = &data; is_sequence(*first); first = &items_of(*first).front()) {
      sizes_.push_back(std::ssize(items_of(*first)));
      check_sizes(sizes_);
      if (items_of(*first).empty()) {
        break;
      }
    }
    collect(data, 0);
  }

  /// None if there are no numbers.
  std::optional<DType> dtype() const { return dtype_; }

  Tensor to_tensor(DType dtype) const {
    Tensor tensor = allocate_tensor(contiguous_layout(dtype, sizes_));
    std::byte* next = tensor->data();
    for (const Value& number : numbers_) {
      if (number.kind() == Value::Kind::Complex && !is_complex(dtype) && dtype != DType::Bool) {
        fail("TypeError: a {} tensor cannot hold the complex number {}", name_of(dtype),
             repr(number));
      }
      store_element(dtype, next, number);
      next += element_size(dtype);
    }
    return tensor;
  }

  static DType default_dtype(const ir::Type& type) {
    constexpr std::array dtypes = {DType::Bool, DType::Int64, DType::Float32, DType::Complex64};
    const auto* kind = llvm::find(element_kinds, ir::nested_lists_of(type).element.kind());
    return kind == element_kinds.end() ? DType::Float32 : dtypes[kind - element_kinds.begin()];
  }

 private:
  void collect(const Value& data, std::size_t axis) {
    if (axis == sizes_.size()) {
      add_number(data);
      return;
    }
    if (!is_sequence(data) || std::ssize(items_of(data)) != sizes_[axis]) {
      fail("ValueError: expected a list of length {} at dimension {} of the tensor's data",
           sizes_[axis], axis);
    }
    check_budget(numbers_.size() * sizeof(Value));
    for (const Value& item : items_of(data)) {
      collect(item, axis + 1);
    }
  }

  void add_number(const Value& item) {
    const bool is_tensor = require_known(item).kind() == Value::Kind::Tensor;
    if (!is_tensor && !is_number(item)) {
      fail("TypeError: expected a number in the tensor's data, but got a {}", name_of(item.kind()));
    }
    numbers_.push_back(as_number_if_tensor(item));
    const DType own = is_tensor ? tensor_of(item).dtype : default_dtype(ir::type_of(item));
    dtype_ = promote_types(dtype_.value_or(own), own);
  }

  Shape sizes_;
  Items numbers_;
  std::optional<DType> dtype_;
};

Device device_or(const Value& device, Device otherwise) {
  return device.is_none() ? otherwise : device.to_device();
}

/// The arguments are the data, the dtype and the device.
void tensor_from_data(const HostCall& call) {
  const Literal literal(call[0]);
  std::optional<DType> dtype =
      call[1].is_none() ? literal.dtype() : dtype_from_code(call[1].to_int());
  if (!dtype) {
    dtype = Literal::default_dtype(call.node->input(0)->type);
  }
  const Device ambient = call.console != nullptr ? call.console->device : Device::CPU;
  call.result() = literal.to_tensor(*dtype).to(device_or(call[2], ambient));
}

Tensor copy_of_tensor(const Value& data, OptionalInt code, const Value& device) {
  const Tensor source = data.to_tensor().to(Device::CPU);
  const DType dtype = code ? dtype_from_code(*code) : source->dtype;
  Tensor copy = allocate_tensor(contiguous_layout(dtype, source->sizes));
  std::byte* next = copy->data();
  for_each_element(source, [&](const std::byte* element) {
    store_element(dtype, next, load_element(source->dtype, element));
    next += element_size(dtype);
  });
  return copy.to(device_or(device, tensor_of(data).device));
}

void require_storage(const TensorImpl& tensor) {
  if (!tensor.storage) {
    throw NotKnownYet{};
  }
}

Int storage_offset(const TensorImpl& tensor) {
  require_storage(tensor);
  return tensor.offset;
}

/// The bytes of its storage before its first element, and from there on.
std::pair<Int, Int> storage_room(const TensorImpl& tensor) {
  require_storage(tensor);
  const Int before = tensor.data() - tensor.storage->data;
  return {before, tensor.storage->bytes - before};
}

bool is_set_to(const TensorImpl& left, const TensorImpl& right) {
  require_storage(left);
  require_storage(right);
  return left.storage == right.storage && left.offset == right.offset &&
         left.sizes == right.sizes && left.strides == right.strides;
}

void set_to(TensorImpl& tensor, const TensorImpl& source) {
  require_storage(tensor);
  require_storage(source);
  tensor = source;
}

// clang-format off
#define FROM_DATA(overload, data)                                                                 \
  {"aten::tensor" overload "(" data ", *, ScalarType? dtype=None, Device? device=None, "          \
   "bool requires_grad=False) -> Tensor", tensor_from_data, reads},                               \
  {"aten::as_tensor" overload "(" data ", *, ScalarType? dtype=None, Device? device=None) "       \
   "-> Tensor", tensor_from_data, reads}
// clang-format on

constexpr auto element_rows = std::to_array<Row>({
    {"aten::item(Tensor self) -> Scalar", thunk<only_element>, reads},
    {"aten::_local_scalar_dense(Tensor self) -> Scalar", thunk<only_element>, reads},
    {"aten::is_nonzero(Tensor self) -> bool", thunk<is_true>, reads},
    {"aten::Int.Tensor(Tensor a) -> int", thunk<element_as_int>, reads},
    {"aten::Float.Tensor(Tensor a) -> float", thunk<element_as_real>, reads},
    {"aten::Complex.Tensor(Tensor a) -> complex", thunk<element_as_complex>, reads},
    {"aten::IntImplicit(Tensor a) -> int", thunk<implicitly<element_as_int, Category::Integer>>,
     reads},
    {"aten::FloatImplicit(Tensor a) -> float",
     thunk<implicitly<element_as_real, Category::Floating>>, reads},
    {"aten::ComplexImplicit(Tensor a) -> complex",
     thunk<implicitly<element_as_complex, Category::Complex>>, reads},
    {"aten::ScalarImplicit(Tensor a) -> Scalar", thunk<implicitly<only_element, Category::Complex>>,
     reads},

    FROM_DATA(".Scalar", "Scalar data"),
    FROM_DATA(".tuple", "AnyTupleType data"),
    FROM_DATA(".list", "t[] data"),
    {"aten::tensor.Tensor(Tensor data, *, ScalarType? dtype=None, Device? device=None, "
     "bool requires_grad=False) -> Tensor",
     thunk<copy_of_tensor>, reads},

    {"aten::storage_offset(Tensor self) -> int", thunk<storage_offset>, reads},
    {"aten::sym_storage_offset(Tensor self) -> SymInt", thunk<storage_offset>, reads},
    {"prims::storage_room(Tensor self) -> (int, int)", thunk<storage_room>, reads},
    {"aten::is_set_to(Tensor self, Tensor tensor) -> bool", thunk<is_set_to>, reads},
    {"prims::set_(Tensor(a! -> *) self, Tensor(b -> *) source) -> Tensor(a!)", in_place<set_to>,
     reads},
});

#undef FROM_DATA

}  // namespace

Value only_element(const Value& tensor) {
  const Tensor handle = tensor.to_tensor();
  if (handle->numel() != 1) {
    fail("only a tensor with one element can be a number, but this one has shape {}",
         format_shape(handle->sizes));
  }
  return load_element(handle->dtype, host_data(handle.to(Device::CPU)));
}

Value as_number_if_tensor(const Value& value) {
  return value.kind() == Value::Kind::Tensor ? only_element(value) : value;
}

Value elements_as(const Value& tensor, const ir::Type& type) {
  const Tensor handle = tensor.to_tensor();
  const auto [rank, item] = ir::nested_lists_of(type);
  const ir::Type element = element_kinds[static_cast<int>(category_of(handle->dtype))];
  const bool fits = rank == handle->rank() && ir::is_subtype(element, item);
  if (!fits && !type.is(ir::TypeKind::Any)) {
    fail("tolist() is annotated as {}, but the tensor is {} with shape {}", annotation_of(type),
         name_of(handle->dtype), format_shape(handle->sizes));
  }
  return nested_elements(tensor_of(tensor), host_data(handle.to(Device::CPU)), 0);
}

llvm::ArrayRef<Row> element_operators() {
  return element_rows;
}

}  // namespace taper::host
