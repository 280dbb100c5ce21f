// Keeps one of each constant, at the top of the graph.

#include <vector>

#include "passes/editing.h"
#include "passes/equivalence.h"
#include "passes/passes.h"

namespace taper::passes {

void pool_constants(ir::Graph& graph, const Options& /*options*/) {
  std::vector<ir::Node*> constants;
  ir::walk(graph.body(), [&](ir::Node& node) {
    if (node.kind == ir::NodeKind::Constant) {
      constants.push_back(&node);
    }
  });

  ir::Node* code = &first_node(graph.body());
  while (code->kind == ir::NodeKind::Constant) {
    code = &next_node(*code);
  }

  ExpressionSet pool;
  for (ir::Node* constant : constants) {
    if (const auto [kept, is_new] = pool.insert(constant); is_new) {
      constant->move_before(*code);
    } else {
      replace_value(constant->output(), (*kept)->output());
      constant->erase();
    }
  }
}

}  // namespace taper::passes
