// Replaces an expression by an equal one that has been computed on every path to it.

#include <vector>

#include "builtins/effects.h"
#include "builtins/gradient_use.h"
#include "core/stack.h"
#include "passes/alias_analysis.h"
#include "passes/editing.h"
#include "passes/equivalence.h"
#include "passes/passes.h"

namespace taper::passes {
namespace {

// Whether the node would give equal outputs whenever it ran, and those outputs stay as they are.
bool is_repeatable(const ir::Node& node, const AliasAnalysis& aliases, const Scripts& scripts) {
  if (!node.blocks().empty() || has_effect(node, scripts) || writes_any_input(node)) {
    return false;
  }
  const bool reads_elements =
      is_tensor_operator(node) || host_operator_of(node).kind == HostKind::Reads;
  const auto input_may_change = [&](const ir::Value* input) {
    return reads_elements ? aliases.may_change(input) : aliases.may_change_metadata(input);
  };
  return llvm::none_of(node.inputs(), input_may_change) &&
         llvm::none_of(node.outputs(),
                       [&](ir::Value* output) { return aliases.may_change(output); });
}

void share_expressions(ir::Block& block, ExpressionSet& available, const AliasAnalysis& aliases,
                       const Scripts& scripts) {
  check_stack();
  std::vector<ir::Node*> added;
  for (ir::Node& node : llvm::make_early_inc_range(block)) {
    for (ir::Block* inner : node.blocks()) {
      share_expressions(*inner, available, aliases, scripts);
    }
    if (!is_repeatable(node, aliases, scripts)) {
      continue;
    }

    const auto is_exposed = [&](const ir::Value* output) { return aliases.is_exposed(output); };
    if (const auto [earlier, is_new] = available.insert(&node); is_new) {
      added.push_back(&node);
    } else if (llvm::none_of(node.outputs(), is_exposed)) {
      replace_node(node, (*earlier)->outputs());
    }
  }

  for (ir::Node* node : added) {
    available.erase(node);
  }
}

}  // namespace

void eliminate_common_subexpressions(ir::Graph& graph, const Options& options) {
  // Equal tensors may have different gradients. Plans share their work once those are written out.
  if (gradient_use(graph, options.environment.scripts) != GradientUse::None) {
    return;
  }
  ExpressionSet available;
  share_expressions(graph.body(), available, AliasAnalysis(graph), options.environment.scripts);
}

}  // namespace taper::passes
