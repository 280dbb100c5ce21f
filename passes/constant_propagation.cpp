// Evaluates whatever is known before the program runs, and leaves operators and calls whole.

#include "passes/editing.h"
#include "passes/passes.h"
#include "trace/specialize.h"

namespace taper::passes {

void propagate_constants(ir::Graph& graph, const Options& options) {
  // This pass is part of every first call, so unrolling may cost only a little more than reading.
  constexpr std::size_t base_budget = 4096;
  evaluate_partially(
      graph, options.environment,
      {.operators = options.infers_layouts ? Goal::Operators::Infer : Goal::Operators::Keep,
       .budget = static_cast<std::int64_t>(base_budget + (3 * count_nodes(graph.body())))});
}

}  // namespace taper::passes
