#include "runtime/last_use.h"

#include <algorithm>

namespace taper {
namespace {

// Beyond this, the answer is no, so that a long graph takes no more than its length to lay out.
constexpr int max_uses_and_steps = 256;

// The node of `block` that is `node` or holds it. Null if there is none.
const ir::Node* ancestor_in(const ir::Block* block, const ir::Node* node) {
  while (node != nullptr && node->parent() != block) {
    node = node->parent()->owner();
  }
  return node;
}

// Within one trip of any loop around both.
bool may_follow(const ir::Node& other, const ir::Node& node) {
  const ir::Node* own = &node;
  while (ancestor_in(own->parent(), &other) == nullptr) {
    own = own->parent()->owner();
  }
  const ir::Node* theirs = ancestor_in(own->parent(), &other);
  if (theirs == own) {  // Unless one holds the other, they are in the two arms of a branch.
    return own == &node;
  }
  const ir::Block& block = *own->parent();
  auto earlier = own == &block.return_node() ? block.end() : own->getIterator();
  for (int steps = 0; earlier != block.begin() && steps < max_uses_and_steps; ++steps) {
    if (&*--earlier == theirs) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool is_last_use(const ir::Node& node, std::size_t index) {
  const ir::Value* value = node.input(index);
  for (const ir::Block* block = node.parent(); block != value->block();
       block = block->owner()->parent()) {
    if (block->owner()->kind == ir::NodeKind::Loop) {
      return false;
    }
  }
  return ir::constant_of(value) == nullptr && std::ssize(value->uses()) <= max_uses_and_steps &&
         llvm::count(node.inputs(), value) == 1 &&
         llvm::none_of(value->uses(), [&](const ir::Use& use) {
           return use.user != &node && may_follow(*use.user, node);
         });
}

}  // namespace taper
