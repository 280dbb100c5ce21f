// When two nodes spell the same expression.
#pragma once

#include <cstddef>
#include <unordered_set>

#include "ir/graph.h"

namespace taper::passes {

struct ExpressionHash {
  std::size_t operator()(const ir::Node* node) const;
};

/// Whether nodes without blocks do the same to the same inputs.
struct ExpressionEqual {
  bool operator()(const ir::Node* left, const ir::Node* right) const;
};

/// A node's inputs must not change while it is in the set.
using ExpressionSet = std::unordered_set<ir::Node*, ExpressionHash, ExpressionEqual>;

}  // namespace taper::passes
