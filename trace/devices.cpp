#include "trace/devices.h"

#include <array>
#include <optional>

#include "core/error.h"
#include "core/tensor.h"

namespace taper {
namespace {

// Parameters that take a tensor from the CPU when the rest are on the GPU.
constexpr auto host_parameters =
    std::to_array<std::string_view>({"indices", "lengths", "batch_sizes", "input_lengths",
                                     "target_lengths", "tensor_indices_or_sections"});

// Lists of numbers are common and may be long, so the search ends at the first.
template <typename Visitor>
void for_each_tensor_of(const Value& argument, Visitor&& visit) {
  const auto items =
      is_sequence(argument) ? llvm::ArrayRef(items_of(argument)) : llvm::ArrayRef(argument);
  for (const Value& item : items) {
    if (item.kind() == Value::Kind::Tensor) {
      visit(tensor_of(item));
    } else if (!item.is_none()) {
      return;
    }
  }
}

bool is_view_operator(const Operator& op) {
  return !op.results.empty() && op.results.front().alias && !op.results.front().is_written();
}

void check_may_move_to_gpu(const ir::Parameter& parameter, const TensorImpl& tensor) {
  const bool may_move = tensor.rank() == 0 || llvm::is_contained(host_parameters, parameter.name);
  if (tensor.device == Device::CPU && (!may_move || parameter.is_written())) {
    fail("expected all tensors on the same device, but '{}' is on cpu and another is on cuda",
         parameter.name);
  }
}

}  // namespace

DeviceChoice choose_device(const Operator& op, llvm::ArrayRef<Value> arguments, Device ambient) {
  std::optional<Device> named;
  std::optional<Device> first;
  bool is_mixed = false;
  for (const Value& argument : arguments) {
    if (argument.kind() == Value::Kind::Device) {
      named = argument.to_device();
    }
    for_each_tensor_of(argument, [&](const TensorImpl& tensor) {
      first = first.value_or(tensor.device);
      is_mixed |= tensor.device != *first;
    });
  }

  // A user's operator gets its arguments as they are.
  const Device device = first.value_or(ambient);
  if ((!named && !is_mixed) || !is_built_in(op.name)) {
    return {device};
  }
  if (named) {
    return {*named, is_mixed || first.value_or(*named) != *named};
  }
  // `expand_as` and its like read only the sizes of their other tensor.
  if (is_view_operator(op)) {
    return {device};
  }
  if (op.traits.has(Trait::CrossesDevices)) {
    return {device, true};
  }

  for (const auto& [parameter, argument] : llvm::zip(op.parameters, arguments)) {
    for_each_tensor_of(argument, std::bind_front(check_may_move_to_gpu, std::cref(parameter)));
  }
  return {Device::CUDA, true};
}

std::vector<Value> move_arguments(llvm::ArrayRef<Value> arguments, Device device,
                                  llvm::function_ref<Tensor(const Tensor&)> move) {
  std::vector<Value> moved = arguments.vec();
  for (Value& argument : moved) {
    if (argument.kind() == Value::Kind::List) {
      argument = Value::list(move_arguments(items_of(argument), device, move));
    } else if (argument.kind() == Value::Kind::Tensor && tensor_of(argument).device != device) {
      argument = move(argument.to_tensor());
    }
  }
  return moved;
}

}  // namespace taper
