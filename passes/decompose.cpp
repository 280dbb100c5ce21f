// Replaces operators by their decompositions. It is constant propagation that also enters the
// operators and the calls that it reaches, so those in a branch that shapes rule out never are.

#include <algorithm>
#include <string>

#include <llvm/ADT/DenseMap.h>

#include "builtins/gradient_use.h"
#include "core/error.h"
#include "core/stack.h"
#include "passes/editing.h"
#include "passes/gradient_of_result.h"
#include "passes/passes.h"
#include "trace/specialize.h"

namespace taper::passes {
namespace {

// What is left of the limit on inlining. A call is admitted only if all that it leads to fits, so
// that one far past the limit costs nothing, and not the decomposition of as much as does fit.
class InliningAllowance {
 public:
  bool admit(const ir::Function& callee) {
    if (inlined_size(callee) > left_) {
      return false;
    }
    left_ -= count_nodes(callee.graph().body());
    return true;
  }

 private:
  // Saturates just past the limit.
  std::size_t inlined_size(const ir::Function& function) {
    check_stack();
    if (const auto [known, is_new] = sizes_.try_emplace(&function, 0); !is_new) {
      return known->second;
    }
    std::size_t size = 0;
    ir::walk(function.graph().body(), [&](const ir::Node& node) {
      size += 1 + (node.kind == ir::NodeKind::Call ? inlined_size(*node.callee) : 0);
    });
    return sizes_[&function] = std::min(size, max_inlined_nodes + 1);
  }

  std::size_t left_ = max_inlined_nodes;
  llvm::DenseMap<const ir::Function*, std::size_t> sizes_;
};

void expand_graph(ir::Graph& graph, const Options& options, bool differentiates) {
  constexpr std::size_t base_budget = 500'000;
  constexpr std::size_t budget_per_node = 5'000;
  constexpr std::size_t max_budget = 10'000'000;
  const std::size_t budget = base_budget + (budget_per_node * count_nodes(graph.body()));

  InliningAllowance allowance;
  const auto is_named = [&](const Operator& op) {
    return names_operator(options.decompose_only, op);
  };
  const Goal goal{
      .operators = Goal::Operators::Expand,
      .differentiates = differentiates,
      .enters =
          [&](const ir::Function& callee) {
            return options.inlines_calls && allowance.admit(callee);
          },
      .expands =
          [&](const Operator& op) {
            return !names_operator(options.keep, op) &&
                   (options.decompose_only.empty() || is_named(op));
          },
      // Without layouts nothing folds, and the operators that call each other on some path or other
      // are most of the library. With arguments, what has none waits for data, as in a call.
      .expands_blindly =
          [&](const Operator& op, bool is_users) {
            return is_named(op) || (is_users && options.arguments == nullptr);
          },
      .budget = static_cast<std::int64_t>(std::min(budget, max_budget))};
  evaluate_partially(graph, options.environment, goal, options.arguments);
}

// A failure leaves a graph in pieces, so it is tried on a copy.
bool can_differentiate(const ir::Graph& graph, const Options& options) {
  try {
    expand_graph(*ir::clone(graph), options, /*differentiates=*/true);
    return true;
  } catch (const NotKnownYet&) {
    return false;
  }
}

}  // namespace

// An operator's derivative is not always that of its decomposition. So where gradients have to
// wait for the call, every operator stays whole.
void decompose(ir::Graph& graph, const Options& options) {
  const bool has_gradients = gradient_use(graph, options.environment.scripts) != GradientUse::None;
  if (!has_gradients || can_differentiate(graph, options)) {
    expand_graph(graph, options, has_gradients);
  }
}

void differentiate(ir::Graph& graph, const Options& options) {
  if (gradient_use(graph, options.environment.scripts) != GradientUse::Taken) {
    std::vector<ir::Value*> leaves;
    for (ir::Value* input : graph.body().inputs()) {
      const std::optional<DType> dtype = input->type.facts().dtype;
      if (dtype && category_of(*dtype) >= Category::Floating) {
        leaves.push_back(make_leaf(input, options.environment.operators));
      }
    }
    if (leaves.empty()) {
      fail(ErrorKind::Input,
           "there is nothing to differentiate by: give ARGs with a floating tensor");
    }
    const bool is_tuple = graph.body().output()->type.is(ir::TypeKind::Tuple);
    add_gradient_outputs(graph, leaves, is_tuple ? Value(0) : Value(), options.environment);
  }
  if (!can_differentiate(graph, options)) {
    fail(ErrorKind::Input,
         "these gradients cannot be written out before the call: give ARGs, or if data decides a "
         "shape, a branch or a loop, watch each part with taper-run --print-after-all");
  }
  expand_graph(graph, options, /*differentiates=*/true);
}

}  // namespace taper::passes
