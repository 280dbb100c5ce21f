#include "passes/infer_layouts.h"

#include <optional>
#include <utility>
#include <vector>

#include "builtins/primitives.h"
#include "ir/overloads.h"
#include "passes/effects.h"
#include "passes/evaluate.h"
#include "trace/devices.h"
#include "trace/infer.h"

namespace taper::passes {
namespace {

using ir::TypeKind;

// A primitive's layout depends on the kind of a number, or of an offset, but not on its value.
std::optional<Value> stand_in(const ir::Node& node, std::size_t index) {
  const Primitive* primitive = operator_of(node).primitive;
  if (primitive == nullptr || index + 1 != node.inputs().size() ||
      (primitive->opcode != Opcode::Number && primitive->opcode != Opcode::View)) {
    return std::nullopt;
  }
  for (Value zero : {Value(false), Value(0), Value(0.0), Value(std::complex<double>())}) {
    if (ir::type_of(zero) == node.input(index)->type) {
      return zero;
    }
  }
  return std::nullopt;
}

bool apply_profile(ir::Node& node, const Environment& environment) {
  if (!is_custom_operator(node)) {
    return false;
  }
  const auto types =
      environment.scripts.profiled_results(operator_of(node), ir::types_of(node.inputs()));
  for (std::size_t index = 0; types && index < types->size(); ++index) {
    node.output(index)->type = (*types)[index];
  }
  return types.has_value();
}

}  // namespace

void infer_layouts(ir::Node& node, const Knowledge& knowledge, const Environment& environment) {
  // `torch.tensor` must make a new tensor each time, but one made now shows the layout.
  const bool is_literal = node.name() == "aten::tensor";
  if (apply_profile(node, environment) || !(is_literal || is_tensor_operator(node))) {
    return;
  }

  std::vector<Value> arguments;
  for (const auto& [index, input] : llvm::enumerate(node.inputs())) {
    std::optional<Value> argument = knowledge.concrete(input);
    argument = argument ? argument : stand_in(node, index);
    if (!argument) {
      return;
    }
    arguments.push_back(std::move(*argument));
  }

  std::optional<Device> device;
  if (is_literal) {
    device = choose_device(operator_of(node), arguments, environment.device).device;
    arguments[2] = Device::CPU;
  }
  const auto values = is_literal ? run_host_node(node, std::move(arguments))
                                 : infer_results(operator_of(node), arguments, environment);
  if (!values) {
    return;
  }
  const auto results = llvm::ArrayRef(*values).take_back(node.outputs().size());
  for (const auto& [output, result] : llvm::zip(node.outputs(), results)) {
    if (output->type.is(TypeKind::Tensor) && result.kind() == Value::Kind::Tensor) {
      ir::TensorFacts facts = ir::facts_of(result.to_tensor());
      facts.device = device.value_or(*facts.device);
      output->type = ir::Type::tensor(std::move(facts));
    }
  }
}

}  // namespace taper::passes
