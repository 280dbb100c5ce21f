// A region: nodes that are planned together when the interpreter reaches the first of them.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "ir/graph.h"
#include "planner/plan.h"
#include "trace/gradients/recording.h"
#include "trace/signature.h"

namespace taper {

/// An interpreter register: the id of a value in the program's graph.
using Register = std::uint32_t;

/// A plan for as many of a region's nodes as one signature allows.
struct RegionPlan {
  Plan plan;
  std::vector<std::int64_t> form;  ///< Of the signatures that it may serve.
  std::size_t node_count = 0;      ///< 0 leaves the first node to the interpreter.
  /// Cut short by one call's bad number, so it would slow the good calls after it.
  bool stops_at_error = false;
  Recording recording{};
  /// For the plan's outputs, but for those that the recording adds.
  std::vector<Register> outputs{};
  /// The ints that its guards compare a single size with.
  std::vector<std::int64_t> thresholds{};
};

struct Region {
  /// The nodes are consecutive in one block, but for constants, which are left out.
  explicit Region(llvm::ArrayRef<const ir::Node*> nodes);

  /// A copy of the nodes, whose inputs and outputs are the values that cross the region's edge.
  ir::Graph graph;
  std::vector<Register> inputs;
  /// By id in `graph`, for the nodes' outputs.
  std::vector<Register> registers;

  /// Whether a node may write to a tensor, so that overlap between arguments matters.
  bool may_write = false;

  /// Whether plans are to know nothing of the list in an input, since it is long, or holds tensors
  /// and has changed its length. Either would take a large plan for each length.
  bool hides_list(std::size_t input, std::size_t length, bool varies) const;
  /// Notes the length, and says whether there has been another.
  bool varies_in_length(std::size_t input, std::size_t length) const;

  /// The first node and the count of nodes, which are all that tell one region from another.
  using Key = std::pair<const ir::Node*, std::size_t>;
  Key key;
  void start(Signature& signature, llvm::ArrayRef<const TensorImpl*> weights) const;

 private:
  // By input: 0 until a list is seen, then one more than its length, and then -1 if that changes.
  mutable std::vector<std::atomic<std::int64_t>> lengths_;
  const ir::Node* first_ = nullptr;
};

}  // namespace taper
