#include "ir/parser.h"

#include <algorithm>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include "core/error.h"
#include "core/stack.h"
#include "ir/graph_reader.h"
#include "ir/kept_types.h"
#include "ir/literal.h"
#include "ir/verifier.h"

namespace taper::ir {
namespace {

Schema signature_of_graph(std::string name, const UnlinkedGraph& unlinked) {
  Schema signature{std::move(name), "", unlinked.parameters};
  signature.results.push_back({.type = unlinked.graph->body().output()->type});
  return signature;
}

// Refuses recursion, and calls so deep that inlining or running them would overflow the stack.
class CallDepthCheck {
 public:
  // How many blocks deep the function goes, those of its callees included.
  int height_of(const Function& function, const Location& call, int depth) {
    const auto [found, is_new] = heights_.try_emplace(&function, in_progress);
    if (!is_new && found->second == in_progress) {
      fail_at(call, "'{}' calls itself, and recursion is not supported", function.name());
    }
    const int height = is_new ? height_of(function.graph().body(), depth) : found->second;
    check_depth(depth + height, call);
    heights_[&function] = height;
    return height;
  }

 private:
  static constexpr int in_progress = -1;

  static void check_depth(int depth, const Location& location) {
    if (depth > Scanner::max_depth) {
      fail_at(location, "calls and blocks are nested more than {} deep", Scanner::max_depth);
    }
  }

  int height_of(const Block& block, int depth) {
    check_stack();
    check_depth(depth, block.return_node().location);
    int height = 0;
    for (const Node& node : block) {
      if (node.kind == NodeKind::Call) {
        height = std::max(height, height_of(*node.callee, node.location, depth + 1));
      }
      for (const Block* inner : node.blocks()) {
        height = std::max(height, height_of(*inner, depth + 1));
      }
    }
    return height + 1;
  }

  llvm::DenseMap<const Function*, int> heights_;
};

class ProgramReader {
 public:
  ProgramReader(const std::shared_ptr<const Source>& source, const FindOverloads& operators,
                WeightsReader* weights)
      : scanner_(source), operators_(operators) {
    scanner_.weights = weights;
  }

  ParsedText read() && {
    const Location location = scanner_.since(scanner_.position());
    UnlinkedGraph first = read_graph(scanner_, operators_);
    Schema signature = signature_of_graph("forward", first);
    note(first);
    while (!scanner_.rest().empty() && scanner_.peek_word() != "state") {
      read_callee();
    }
    if (scanner_.accept_word("state")) {
      read_state(*first.graph);
      signature.parameters.erase(signature.parameters.begin());
    }
    functions_.insert(functions_.begin(), std::make_unique<Function>(std::move(signature), location,
                                                                     std::move(first.graph)));

    link_calls();
    check();
    for (Graph* graph : graphs_) {
      keep_widened_types(*graph, graph->body().output()->type, operators_);
    }
    return {std::move(functions_), std::move(state_)};
  }

 private:
  void note(UnlinkedGraph& unlinked) {
    std::ranges::move(unlinked.calls, std::back_inserter(calls_));
    graphs_.push_back(unlinked.graph.get());
  }

  void read_state(const Graph& graph) {
    scanner_.expect("=");
    const std::uint32_t begin = scanner_.position();
    scanner_.allows_objects = true;
    state_ = read_literal(scanner_, TypeKind::Any);
    if (graph.body().inputs().empty() || state_.kind() != taper::Value::Kind::Object ||
        !has_type(state_, graph.body().input(0)->type)) {
      fail_at(scanner_.since(begin),
              "the state must be an object of the type of the graph's first input");
    }
    if (!scanner_.rest().empty()) {
      scanner_.fail_expecting("the end of the text");
    }
  }

  const Function& read_function(std::string name) {
    const Location location = scanner_.since(scanner_.position());
    UnlinkedGraph unlinked = read_graph(scanner_, operators_);
    note(unlinked);
    Schema signature = signature_of_graph(std::move(name), unlinked);
    return *functions_.emplace_back(
        std::make_unique<Function>(std::move(signature), location, std::move(unlinked.graph)));
  }

  void read_callee() {
    if (!scanner_.accept_word("with")) {
      scanner_.fail_expecting("'with' or the end of the text");
    }
    const std::uint32_t begin = scanner_.position();
    const std::string name = scanner_.read_word("a function's name").str();
    if (callees_.contains(name)) {
      fail_at(scanner_.since(begin), "the function '{}' is already defined", name);
    }
    scanner_.expect("=");
    callees_[name] = &read_function(name);
  }

  void link_calls() {
    for (const auto& [node, name] : calls_) {
      node->callee = callees_.lookup(name);
      if (node->callee == nullptr) {
        fail_at(node->location,
                "the text has no 'with {} = graph(...)'; from PyTorch, print the inlined_graph",
                name);
      }
    }
  }

  void check() const {
    CallDepthCheck depth_check;
    for (const std::unique_ptr<Function>& function : functions_) {
      depth_check.height_of(*function, function->location(), 0);
      verify(function->graph());
    }
    verify_attributes(graphs_, state_);
  }

  Scanner scanner_;
  const FindOverloads& operators_;
  std::vector<std::unique_ptr<Function>> functions_;
  taper::Value state_;
  std::vector<Graph*> graphs_;  // Of those functions.
  llvm::StringMap<const Function*> callees_;
  std::vector<UnlinkedGraph::Call> calls_;
};

}  // namespace

ParsedText parse(const std::shared_ptr<const Source>& source, const FindOverloads& operators,
                 WeightsReader* weights) {
  return ProgramReader(source, operators, weights).read();
}

}  // namespace taper::ir
