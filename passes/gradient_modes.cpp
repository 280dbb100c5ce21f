// In a program that asks for no gradient, answers every question about them and drops the modes.

#include <optional>

#include "builtins/gradient_use.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace taper::passes {
namespace {

void settle(ir::Node& node) {
  const Symbol symbol = symbol_of(node);
  if (node.outputs().empty()) {
    if (symbol != "aten::retain_grad"_symbol) {
      node.erase();
    }
  } else if (node.output()->type.is(ir::TypeKind::Bool)) {
    replace_node(node, ir::Builder(node).constant(symbol == "aten::is_leaf"_symbol));
  } else if (node.schema->parameters.front().is_written()) {
    replace_node(node, node.input(0));
  } else if (symbol == "prim::grad"_symbol && !node.output()->type.is(ir::TypeKind::Tensor)) {
    replace_node(node, ir::Builder(node).constant({}));
  }
}

}  // namespace

void drop_gradient_modes(ir::Graph& graph, const Options& options) {
  std::vector<ir::Node*> nodes;
  ir::walk(graph.body(), [&](ir::Node& node) {
    if (has_trait(node, Trait::UsesTape)) {
      nodes.push_back(&node);
    }
  });
  if (!nodes.empty() && gradient_use(graph, options.environment.scripts) == GradientUse::None) {
    llvm::for_each(llvm::make_pointee_range(nodes), settle);
  }
}

}  // namespace taper::passes
