// Replaces calls by the bodies of their functions.

#include <vector>

#include "ir/function.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace taper::passes {
namespace {

void find_calls(ir::Node& first, const ir::Node& end, std::vector<ir::Node*>& calls) {
  for (ir::Node* node = &first; node != &end; node = &next_node(*node)) {
    if (node->kind == ir::NodeKind::Call) {
      calls.push_back(node);
    }
    for (ir::Block* block : node->blocks()) {
      find_calls(first_node(*block), block->return_node(), calls);
    }
  }
}

}  // namespace

void inline_calls(ir::Graph& graph, const Options& /*options*/) {
  std::vector<ir::Node*> calls;
  find_calls(first_node(graph.body()), graph.body().return_node(), calls);

  std::size_t growth = 0;
  for (std::size_t index = 0; index < calls.size() && growth < max_inlined_nodes; ++index) {
    ir::Node& call = *calls[index];
    if (is_too_deep(call)) {
      continue;
    }
    growth += count_nodes(call.callee->graph().body());

    const Bookmark start(call);
    const ir::Node& end = next_node(call);
    replace_by_body(call, *call.callee);
    find_calls(start.next(), end, calls);
  }
}

}  // namespace taper::passes
