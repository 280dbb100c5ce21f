// Steps that several passes take to find their way around a graph and to rearrange it.
#pragma once

#include <cstddef>

#include "ir/builder.h"

namespace taper::passes {

/// The most nodes that inlining may add to a graph. Functions that each call the next one twice
/// would otherwise grow without bound. The calls that are left over still run.
inline constexpr std::size_t max_inlined_nodes = 100'000;

/// Remembers the place just before a node, so as to find what is inserted there afterwards.
class Bookmark {
 public:
  explicit Bookmark(ir::Node& node);

  /// The first node after the place.
  ir::Node& next() const { return previous_ ? next_node(*previous_) : first_node(*block_); }

 private:
  ir::Block* block_;
  ir::Node* previous_;
};

/// The number of nodes, at any depth.
std::size_t count_nodes(const ir::Block& block);

/// Whether the node is in one of `outer`'s blocks, at any depth.
bool is_inside(const ir::Node& node, const ir::Node& outer);

/// Whether `test` holds for the node or for any node in its blocks.
bool any_node(const ir::Node& node, llvm::function_ref<bool(const ir::Node&)> test);

/// Calls `visit` on each value that the graph defines.
void for_each_value(ir::Graph& graph, llvm::function_ref<void(ir::Value*)> visit);

/// Gives the uses of `value` to `replacement`, and its name too if the replacement has none.
void replace_value(ir::Value* value, ir::Value* replacement);

/// Erases the node, whose outputs' uses go to `replacements`.
void replace_node(ir::Node& node, llvm::ArrayRef<ir::Value*> replacements);

/// Moves the block's nodes before `position`.
void move_nodes(ir::Block& block, ir::Node& position);

/// Replaces a node by the contents of one of its blocks, which must have no inputs.
void replace_by_block(ir::Node& node, ir::Block& block);

/// Replaces a call, or an operator, by a copy of the function's body.
void replace_by_body(ir::Node& node, const ir::Function& function);

/// Whether the node is so deep in blocks or in inlined calls that no more should be put there.
bool is_too_deep(const ir::Node& node);

}  // namespace taper::passes
