// Replaces operators by their decompositions. Each one is folded before the operators in it are
// expanded in turn, so those in the branches that shapes rule out never are.

#include <algorithm>
#include <string>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include "core/stack.h"
#include "passes/editing.h"
#include "passes/folder.h"
#include "passes/passes.h"

namespace taper::passes {
namespace {

bool names_operator(llvm::ArrayRef<std::string> names, const ir::Schema& schema) {
  const std::string overload = schema.overload.empty() ? "default" : schema.overload;
  return llvm::is_contained(names, schema.name) ||
         llvm::is_contained(names, schema.name + "." + overload);
}

// How many decompositions the node came through: in all, and of operators with its own name.
struct Nesting {
  int depth = 0;
  int repeats = 0;
};

Nesting nesting_of(const ir::Node& node) {
  Nesting nesting;
  for (const CallSite* site = node.location.caller.get(); site != nullptr;
       site = site->location.caller.get()) {
    nesting.depth += site->operator_name.empty() ? 0 : 1;
    nesting.repeats += site->operator_name == node.name() ? 1 : 0;
  }
  return nesting;
}

bool has_known_layouts(const ir::Node& node, const Knowledge& knowledge) {
  return llvm::all_of(node.inputs(), [&](const ir::Value* input) {
    return !ir::mentions(input->type, ir::TypeKind::Tensor) || knowledge.concrete(input);
  });
}

// The one operator that straight code hands its work to, as an alias or a derived form does.
const ir::Node* sole_operator(ir::Node& first, const ir::Node& end) {
  const ir::Node* found = nullptr;
  for (ir::Node* node = &first; node != &end; node = &next_node(*node)) {
    const bool is_decomposed = is_tensor_operator(*node) && !node->name().starts_with("prims::");
    if (!node->blocks().empty() || (is_decomposed && found != nullptr)) {
      return nullptr;
    }
    found = is_decomposed ? node : found;
  }
  return found;
}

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

class Decomposer {
 public:
  explicit Decomposer(const Options& options) : options_(options) {}

  std::size_t operator()(ir::Node& node, const Knowledge& knowledge) {
    const bool is_call = node.kind == ir::NodeKind::Call;
    if (is_too_deep(node) || !(is_call ? should_inline(node) : should_expand(node, knowledge))) {
      return 0;
    }
    const ir::Function* function =
        is_call ? node.callee : options_.environment.scripts.decomposition(operator_of(node));
    if (function == nullptr) {
      return 0;
    }

    const bool forwards = !is_call && is_users(node);
    const Bookmark start(node);
    const ir::Node& end = next_node(node);
    replace_by_body(node, *function);
    if (const ir::Node* target = forwards ? sole_operator(start.next(), end) : nullptr) {
      forwarded_.insert(target);
    }
    return count_nodes(function->graph().body()) + 1;
  }

 private:
  bool is_users(const ir::Node& node) const {
    return nesting_of(node).depth == 0 || forwarded_.contains(&node);
  }

  bool should_inline(const ir::Node& call) {
    return nesting_of(call).depth > 0 || (options_.inlines_calls && allowance_.admit(*call.callee));
  }

  // Without layouts nothing folds, and the operators that call each other on some path or other
  // are most of the library. So then only those that the user wrote or named are expanded.
  bool should_expand(const ir::Node& node, const Knowledge& knowledge) const {
    constexpr int max_repeats = 6;
    const bool is_named = names_operator(options_.decompose_only, *node.schema);
    if (names_operator(options_.keep, *node.schema) ||
        (!is_named && !options_.decompose_only.empty())) {
      return false;
    }
    const int repeats = nesting_of(node).repeats;
    return repeats < max_repeats &&
           (is_users(node) || (is_named && repeats == 0) || has_known_layouts(node, knowledge));
  }

  const Options& options_;
  InliningAllowance allowance_;
  llvm::DenseSet<const ir::Node*> forwarded_;
};

}  // namespace

void decompose(ir::Graph& graph, const Options& options) {
  constexpr std::size_t base_budget = 500'000;
  constexpr std::size_t budget_per_node = 2'000;
  constexpr std::size_t max_budget = 4'000'000;
  const std::size_t budget = base_budget + (budget_per_node * count_nodes(graph.body()));

  Decomposer decomposer(options);
  fold(graph, options, std::min(budget, max_budget), decomposer);
}

}  // namespace taper::passes
