#include "decompositions/cycles.h"

#include <string>
#include <unordered_map>
#include <vector>

#include "builtins/library_calls.h"
#include "core/error.h"

namespace taper {
namespace {

// Searches for a way from one operator's decomposition back to the operator.
class CycleSearch {
 public:
  /// The operator nodes on the way, last first. Empty if there is none.
  using Path = std::vector<const ir::Node*>;

  CycleSearch(const Scope& scope, const Operator& start)
      : scope_(scope), start_(start.qualified_name()) {}

  Path through(const ir::Function& function) {
    if (const auto [known, is_new] = paths_.try_emplace(&function); !is_new) {
      return known->second;
    }
    if (++depth_ > max_depth) {
      fail_at(function.location(), "decompositions nest more than {} deep", max_depth);
    }
    const Location& location = function.location();
    Path path = through(function.graph().body(), location && location.source->is_built_in());
    --depth_;
    return paths_[&function] = path;
  }

 private:
  static constexpr int max_depth = 200;

  static bool raises(const ir::Block& block) { return llvm::any_of(block, is_raise); }

  Path through(const ir::Block& block, bool must_be_certain) {
    for (const ir::Node& node : block) {
      if (Path path = through(node, must_be_certain); !path.empty()) {
        return path;
      }
    }
    return {};
  }

  Path through(const ir::Node& node, bool must_be_certain) {
    if (node.kind == ir::NodeKind::Call) {
      return through(*node.callee);
    }
    if (is_tensor_operator(node)) {
      return through_operator(node);
    }
    if (must_be_certain) {
      return node.kind == ir::NodeKind::If ? through_both_branches(node) : Path();
    }
    for (const ir::Block* block : node.blocks()) {
      if (Path path = through(*block, false); !path.empty()) {
        return path;
      }
    }
    return {};
  }

  Path through_both_branches(const ir::Node& branch) {
    Path path;
    for (const ir::Block* block : branch.blocks()) {
      if (raises(*block)) {
        continue;
      }
      path = through(*block, true);
      if (path.empty()) {
        break;
      }
    }
    return path;
  }

  Path through_operator(const ir::Node& node) {
    const LibraryCall* call = operator_of(node).library_call;
    if (call != nullptr && call->routine == Routine::External) {
      return {};  // A kernel has the name of its operator.
    }
    if (node.schema->qualified_name() == start_) {
      return {&node};
    }
    const ir::Function* decomposition = scope_.decomposition(operator_of(node));
    Path path = decomposition != nullptr ? through(*decomposition) : Path();
    if (!path.empty()) {
      path.push_back(&node);
    }
    return path;
  }

  const Scope& scope_;
  std::string start_;
  std::unordered_map<const ir::Function*, Path> paths_;
  int depth_ = 0;
};

}  // namespace

void check_for_cycles(const Scope& scope) {
  // The newest registration is the likeliest culprit.
  for (const std::string& name : llvm::reverse(scope.user_defined())) {
    const Operator* op = scope.environment().operators.find(name);
    if (op == nullptr) {
      continue;
    }
    const CycleSearch::Path path = CycleSearch(scope, *op).through(*scope.decomposition(*op));
    if (path.empty()) {
      continue;
    }

    std::string cycle = fmt::format("{} ({})", name, scope.provenance(*op));
    for (const ir::Node* node : llvm::reverse(path)) {
      cycle += " -> " + node->schema->qualified_name();
      if (node != path.front()) {
        cycle += fmt::format(" ({})", scope.provenance(operator_of(*node)));
      }
    }
    fail_at(path.back()->location,
            "these decompositions form a cycle: {}; write one of them with other operators", cycle);
  }
}

}  // namespace taper
