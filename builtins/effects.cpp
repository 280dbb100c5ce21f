#include "builtins/effects.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

namespace taper {
namespace {

using ir::NodeKind;
using ir::TypeKind;

// The normalisations update their running statistics unless one of these parameters is false.
constexpr auto running_statistics =
    std::to_array<std::string_view>({"running_mean", "running_var"});
constexpr auto training_flags = std::to_array<std::string_view>({"training", "use_input_stats"});

bool is_training(const ir::Node& node) {
  return llvm::none_of(llvm::zip(node.schema->parameters, node.inputs()), [](const auto& pair) {
    const Value* flag = ir::constant_of(std::get<1>(pair));
    return flag != nullptr && flag->kind() == Value::Kind::Bool && !flag->to_bool() &&
           llvm::is_contained(training_flags, std::get<0>(pair).name);
  });
}

bool is_while_loop(const ir::Node& loop) {
  const Value* limit = ir::constant_of(loop.input(0));
  return limit != nullptr && limit->to_int() == std::numeric_limits<std::int64_t>::max();
}

bool operator_has_effect(const ir::Node& node, const Scripts& scripts) {
  const Operator& op = operator_of(node);
  if (op.host && (op.host.kind == HostKind::Raises || op.host.kind == HostKind::Effect)) {
    return true;
  }
  // With no result and no write, as in `_assert_async`, an effect is all that is left.
  return (op.results.empty() && !writes_any_input(node)) || op.is_random ||
         op.traits.has(Trait::TakesGradients) || is_custom_operator(node) ||
         (!op.host && op.primitive == nullptr && scripts.has_effect(op));
}

}  // namespace

bool is_planned(const ir::Node& node) {
  return is_tensor_operator(node) || node.kind == NodeKind::Call;
}

bool is_custom_operator(const ir::Node& node) {
  return node.kind == NodeKind::Operator && symbol_of(node) == Symbol{} &&
         !node.name().starts_with("prim::");
}

const ir::Parameter* parameter_of(const ir::Node& node, std::size_t index) {
  const bool has_one = node.kind == NodeKind::Operator && index < node.schema->parameters.size();
  return has_one ? &node.schema->parameters[index] : nullptr;
}

bool writes_input(const ir::Node& node, std::size_t index) {
  if (const ir::Parameter* parameter = parameter_of(node, index)) {
    // Nothing stops a user's kernel from writing to a tensor that its schema only reads.
    if (is_custom_operator(node) && parameter->type.is(TypeKind::Tensor)) {
      return true;
    }
    return parameter->is_written() &&
           (!llvm::is_contained(running_statistics, parameter->name) || is_training(node));
  }
  return (node.kind == NodeKind::SetAttr && index == 0) ||
         (node.kind == NodeKind::Call && is_mutable(node.input(index)->type));
}

bool writes_any_input(const ir::Node& node) {
  return llvm::any_of(llvm::seq(node.inputs().size()),
                      [&](std::size_t index) { return writes_input(node, index); });
}

bool changes_layout(const ir::Node& node) {
  if (node.kind == NodeKind::Call) {
    return llvm::any_of(node.inputs(), [](ir::Value* input) { return holds_tensors(input->type); });
  }
  if (node.kind != NodeKind::Operator) {
    return false;
  }
  // An `out=` tensor is resized to fit.
  return std::ranges::any_of(node.schema->parameters, [&](const ir::Parameter& parameter) {
    return parameter.is_written() && ir::mentions(parameter.type, TypeKind::Tensor) &&
           (parameter.is_keyword_only || has_trait(node, Trait::ChangesLayout) ||
            is_custom_operator(node));
  });
}

bool has_effect(const ir::Node& node, const Scripts& scripts) {
  switch (node.kind) {
    case NodeKind::Operator:
      return operator_has_effect(node, scripts);
    case NodeKind::Loop:
      return is_while_loop(node);
    default:
      return node.kind == NodeKind::Call;
  }
}

bool observes_identity(const ir::Node& node) {
  if (is_identity_test(node)) {
    return llvm::none_of(node.inputs(),
                         [](const ir::Value* input) { return input->type.is(TypeKind::None); });
  }
  // `==` and `in` take an item to be equal to itself, and a tensor is a dict's key by identity.
  const auto compares_items = [&](const ir::Value* value) {
    return !value->type.elements().empty() && holds_tensors(value->type) &&
           host_operator_of(node).kind == HostKind::Reads;
  };
  const auto has_tensor_keys = [](const ir::Value* value) {
    return value->type.is(TypeKind::Dict) && is_mutable(value->type.element(0));
  };
  return has_trait(node, Trait::ObservesIdentity) || llvm::any_of(node.inputs(), compares_items) ||
         llvm::any_of(node.inputs(), has_tensor_keys) ||
         llvm::any_of(node.outputs(), has_tensor_keys);
}

bool only_reads_container(const ir::Node& node, std::size_t index) {
  if (node.kind != NodeKind::Operator) {
    return node.kind == NodeKind::ListUnpack;
  }
  if (writes_input(node, index) || observes_identity(node)) {
    return false;
  }
  const ir::Parameter* parameter = parameter_of(node, index);
  if (parameter != nullptr && (parameter->type.is(TypeKind::Dict) ||
                               ir::without_none(parameter->type).is(TypeKind::List))) {
    return !parameter->alias ||
           llvm::none_of(node.schema->results, [&](const ir::Parameter& result) {
             return result.alias.set == parameter->alias.set;
           });
  }
  return !writes_any_input(node) && llvm::none_of(node.outputs(), [](const ir::Value* output) {
    return holds_containers(output->type);
  });
}

bool holds_containers(const ir::Type& type) {
  switch (type.kind()) {
    case TypeKind::Any:
    case TypeKind::List:
    case TypeKind::Dict:
    case TypeKind::Class:
      return true;
    default:
      return llvm::any_of(type.elements(), holds_containers);
  }
}

bool holds_tensors(const ir::Type& type) {
  return type.is(TypeKind::Any) || type.is(TypeKind::Tensor) || type.is(TypeKind::Class) ||
         llvm::any_of(type.elements(), holds_tensors);
}

}  // namespace taper
