#include "frontend/archive/packed_parameters.h"

#include <vector>

#include <llvm/ADT/StringRef.h>

#include "core/error.h"
#include "core/tensor.h"
#include "core/value.h"

namespace taper::frontend {
namespace {

const Value& saved_item(const Value& sequence, std::size_t index) {
  if (!is_sequence(sequence) || index >= items_of(sequence).size()) {
    fail("the saved weights of a quantised layer lack a part");
  }
  return items_of(sequence)[index];
}

// The settings are the count of axes, and then strides, padding, dilation, output padding, the
// count of groups, and 1 if it is transposed.
Value convolution_tuple(const Value& state) {
  const Value& first = saved_item(state, 1);
  const Value& second = saved_item(state, 2);
  if (saved_item(state, 0).kind() == Value::Kind::Int) {  // Version 3.
    return Value::tuple({saved_item(second, 1), saved_item(second, 2), first});
  }
  const Tensor numbers = saved_item(first, 0).to_tensor();
  constexpr std::int64_t most_settings = 15;
  if (numbers.numel() > most_settings) {
    fail("a quantised convolution has {} settings", numbers.numel());
  }
  std::vector<Value> settings;
  for_each_element(numbers, [&](const std::byte* each) {
    settings.push_back(load_element(numbers.dtype(), each));
  });
  return Value::tuple({saved_item(first, 1), saved_item(second, 0), Value::list(settings)});
}

}  // namespace

std::optional<ir::Type> packed_type(std::string_view name) {
  llvm::StringRef rest = name;
  if (!rest.consume_front("__torch__.torch.classes.")) {
    return std::nullopt;
  }
  const ir::Type weight = ir::TypeKind::Tensor;
  const ir::Type linear = ir::Type::tuple({weight, ir::Type::optional(weight)});
  if (rest == "quantized.Conv2dPackedParamsBase" || rest == "quantized.Conv3dPackedParamsBase") {
    return ir::Type::tuple({weight, ir::Type::optional(weight), ir::Type::list(ir::TypeKind::Int)});
  }
  return rest == "quantized.LinearPackedParamsBase" ? std::optional(linear)
         : rest == "rnn.CellParamsBase" ? std::optional(ir::Type::tuple({linear, linear}))
                                        : std::nullopt;
}

Value packed_tuple(std::string_view name, const Value& state) {
  // A cell's state is its kind, tensors, floats, ints, and the layers for its input and its state.
  Value tuple =
      name.ends_with("LinearPackedParamsBase") ? state
      : name.ends_with("CellParamsBase")
          ? Value::tuple({saved_item(saved_item(state, 4), 0), saved_item(saved_item(state, 4), 1)})
          : convolution_tuple(state);
  if (!ir::has_type(tuple, *packed_type(name))) {
    fail("the saved state of a {} has an unknown form", name);
  }
  return tuple;
}

}  // namespace taper::frontend
