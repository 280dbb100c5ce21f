// What a public `Graph` points to.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "builtins/environment.h"
#include "passes/alias_analysis.h"
#include "taper/graph.h"

namespace taper {

struct Graph::Impl {
  /// Null once a pass has had its turn with it.
  ir::Graph* graph;
  const Environment* environment;
  /// The graph, unless it is a pass's, and whatever its nodes refer to.
  std::vector<std::shared_ptr<const void>> owned{};
  ir::Node* position = nullptr;
  bool has_changed = false;
  /// It holds for the values that there were when it was made.
  std::optional<std::pair<passes::AliasAnalysis, std::size_t>> aliases{};

  /// Each throws if the handle cannot be used.
  ir::Graph& checked() const;
  ir::Node& checked(const Node& node) const;
  ir::Value* checked(const Value& value) const;
};

struct GraphAccess {
  /// `needs` keeps the environment and the graph's callees alive.
  static Graph owning(std::unique_ptr<ir::Graph> graph, const Environment& environment,
                      std::vector<std::shared_ptr<const void>> needs);

  /// Lends the graph to `pass`, and gives whether that may have changed it.
  static bool lend(ir::Graph& graph, const Environment& environment,
                   const std::function<void(const Graph&)>& pass);

  /// A verified copy, which keeps alive what it needs.
  static std::shared_ptr<const ir::Function> function_of(const Graph& graph);
};

}  // namespace taper
