#include "builtins/gradient_use.h"

#include <algorithm>

#include <llvm/ADT/SetVector.h>

namespace taper {
namespace {

GradientUse use_by(const ir::Node& node) {
  if (has_trait(node, Trait::TakesGradients)) {
    return GradientUse::Taken;
  }
  if (symbol_of(node) != "aten::requires_grad_"_symbol) {
    return GradientUse::None;
  }
  const Value* flag = ir::constant_of(node.input(1));
  return flag == nullptr || flag->to_bool() ? GradientUse::Asked : GradientUse::None;
}

const ir::Function* users_function_of(const ir::Node& node, const Scripts& scripts) {
  if (node.kind == ir::NodeKind::Call) {
    const Location& place = node.callee->location();
    return place && place.source->is_built_in() ? nullptr : node.callee;
  }
  const bool may_be_users = is_tensor_operator(node) &&
                            (symbol_of(node) == Symbol{} || scripts.has_effect(operator_of(node)));
  return may_be_users ? scripts.decomposition(operator_of(node)) : nullptr;
}

}  // namespace

GradientUse gradient_use(const ir::Graph& graph, const Scripts& scripts) {
  GradientUse use = GradientUse::None;
  llvm::SetVector<const ir::Graph*> reached;
  reached.insert(&graph);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    ir::walk(reached[next]->body(), [&](const ir::Node& node) {
      use = std::max(use, use_by(node));
      if (const ir::Function* function = users_function_of(node, scripts)) {
        reached.insert(&function->graph());
      }
    });
  }
  return use;
}

}  // namespace taper
