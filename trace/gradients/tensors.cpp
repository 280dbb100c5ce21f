#include "trace/gradients/tensors.h"

#include <algorithm>

#include "core/dtype.h"
#include "core/stack.h"
#include "core/tensor.h"
#include "trace/composites.h"
#include "trace/residual.h"

namespace taper {

bool is_tensor_value(const Value& value) {
  const Residual* residual = residual_of(value);
  return residual != nullptr ? residual->type.is(ir::TypeKind::Tensor)
                             : value.kind() == Value::Kind::Tensor;
}

SizedLayout layout_of_tensor(const Value& tensor) {
  const Residual* residual = residual_of(tensor);
  if (residual != nullptr && !residual->layout) {
    throw NotKnownYet{};
  }
  return residual != nullptr ? *residual->layout : sized(tensor_of(tensor));
}

Device device_of_tensor(const Value& tensor) {
  const Residual* residual = residual_of(tensor);
  return residual != nullptr ? residual->type.facts().device.value_or(Device::CPU)
                             : tensor_of(tensor).device;
}

bool is_differentiable(const Value& value) {
  return is_tensor_value(value) && parts_of(value) == nullptr &&
         category_of(layout_of_tensor(value).dtype) >= Category::Floating;
}

const void* memory_of(const Value& tensor) {
  if (const Residual* residual = residual_of(tensor)) {
    return residual->root.get();
  }
  return tensor_of(tensor).storage ? tensor_of(tensor).storage->data : nullptr;
}

Value outline_of(const Value& tensor) {
  if (const Residual* residual = residual_of(tensor)) {
    Residual outline = *residual;
    outline.root = nullptr;
    return opaque(std::move(outline));
  }
  auto outline = std::make_shared<TensorImpl>(tensor_of(tensor));
  outline->storage = std::make_shared<Storage>(Storage{.device = outline->device});
  return Tensor(std::move(outline));
}

Value offset_between(const Value& base, const Value& view) {
  const auto in_reals = [](const Value& tensor) {
    const Residual* residual = residual_of(tensor);
    const bool is_complex = category_of(layout_of_tensor(tensor).dtype) == Category::Complex;
    return (residual != nullptr ? residual->offset : tensor_of(tensor).offset) *
           (is_complex ? 2 : 1);
  };
  return value_of_size(in_reals(view) - in_reals(base));
}

bool may_overlap_itself(const Value& tensor) {
  const SizedLayout layout = layout_of_tensor(tensor);
  llvm::SmallVector<std::pair<Size, Size>> axes;
  for (const auto [size, stride] : llvm::zip(layout.sizes, layout.strides)) {
    if (size != 1) {
      axes.emplace_back(abs(stride), size);
    }
  }
  std::ranges::stable_sort(axes, {}, [](const auto& axis) { return axis.first.example(); });

  Size reach = 1;
  for (const auto& [stride, size] : layout.is_empty() ? std::nullopt : llvm::ArrayRef(axes)) {
    if (stride < reach) {
      return true;
    }
    reach += stride * (size - 1);
  }
  return false;
}

void for_each_tensor_in(const Value& value, llvm::function_ref<void(const Value&)> visit) {
  if (is_sequence(value)) {
    check_stack();
    for (const Value& item : items_of(value)) {
      for_each_tensor_in(item, visit);
    }
  } else if (is_tensor_value(value)) {
    visit(value);
    if (const Value* parts = parts_of(value)) {
      for_each_tensor_in(*parts, visit);
    }
  }
}

Value with_tensors_replaced(const Value& value, llvm::function_ref<Value(const Value&)> replace) {
  if (value.kind() == Value::Kind::Tensor && parts_of(value) != nullptr) {
    const TensorImpl& header = tensor_of(value);
    replace(value);
    return make_composite(header.kind, header.sizes, with_tensors_replaced(header.parts, replace));
  }
  if (!is_sequence(value)) {
    return is_tensor_value(value) ? replace(value) : value;
  }
  check_stack();
  std::vector<Value> items = items_of(value);
  for (Value& item : items) {
    item = with_tensors_replaced(item, replace);
  }
  return value.kind() == Value::Kind::List ? Value::list(std::move(items))
                                           : Value::tuple(std::move(items));
}

}  // namespace taper
