#include "passes/folder.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include <llvm/ADT/Sequence.h>

#include "core/stack.h"
#include "passes/editing.h"
#include "passes/effects.h"
#include "passes/equivalence.h"
#include "passes/evaluate.h"
#include "passes/infer_layouts.h"

namespace taper::passes {
namespace {

using ir::NodeKind;

bool is_uninitialized(const ir::Value* value) {
  return value->node() != nullptr && value->node()->kind == NodeKind::Uninitialized;
}

bool is_bool_constant(const ir::Value* value, bool wanted) {
  const Value* constant = ir::constant_of(value);
  return constant != nullptr && is_same_constant(*constant, wanted);
}

// Erases the nodes from `first` up to `end`.
void erase_nodes(ir::Node& first, const ir::Node& end) {
  for (ir::Node* node = &first; node != &end;) {
    std::exchange(node, &next_node(*node))->erase();
  }
}

void erase_after_raise(ir::Node& raise) {
  ir::Block& block = *raise.parent();
  erase_nodes(next_node(raise), block.return_node());
  ir::Builder builder(block);
  builder.location = raise.location;
  for (const auto& [index, output] : llvm::enumerate(block.outputs())) {
    const ir::Node& unread = builder.insert({NodeKind::Uninitialized}, {}, output->type);
    block.return_node().set_input(index, unread.output());
  }
}

// Once the other block is sure to raise, this one is simply what comes after the branch.
void move_after_branch(ir::Block& block) {
  ir::Node& branch = *block.owner();
  move_nodes(block, next_node(branch));
  for (const std::size_t index : llvm::reverse(llvm::seq(branch.outputs().size()))) {
    replace_value(branch.output(index), block.output(index));
    branch.remove_output(index);
    branch.block(0).return_node().remove_input(index);
    branch.block(1).return_node().remove_input(index);
  }
}

// What a branch or a group gives as this output whichever way it goes, or null.
ir::Value* common_output(ir::Node& node, std::size_t index) {
  ir::Value* first = node.blocks().front()->output(index);
  ir::Value* last = node.blocks().back()->output(index);
  if (node.kind == NodeKind::If && is_bool_constant(first, true) && is_bool_constant(last, false)) {
    return node.input(0);
  }

  first = is_uninitialized(first) ? last : first;
  last = is_uninitialized(last) ? first : last;
  if (first == last && first->block()->owner() != &node) {
    return first;
  }
  const Value* left = ir::constant_of(first);
  const Value* right = ir::constant_of(last);
  if (left != nullptr && right != nullptr && is_same_constant(*left, *right) &&
      first->type == last->type) {
    return ir::Builder(node).constant(*left, first->type);
  }
  return nullptr;
}

void forward_invariants(ir::Node& loop) {
  const ir::Block& body = loop.block();
  for (const auto& [index, output] : llvm::enumerate(loop.outputs())) {
    ir::Value* initial = loop.input(index + 2);
    const ir::Value* next = body.output(index + 1);
    if (next == initial || next == body.input(index + 1)) {
      body.input(index + 1)->replace_all_uses_with(initial);
      output->replace_all_uses_with(initial);
    }
  }
}

// The library's loops are over dimensions and operands. A user's loop over tensors stays a loop.
std::int64_t max_trips(const ir::Node& loop, std::size_t size) {
  constexpr std::int64_t max_library_trips = 256;
  constexpr std::size_t max_user_nodes = 512;
  if (loop.location && loop.location.source->is_built_in()) {
    return max_library_trips;
  }
  const bool is_over_tensors = any_node(loop, is_planned);
  return is_over_tensors ? 0 : static_cast<std::int64_t>(std::min(max_user_nodes / size, max_rank));
}

// Each `fold_` function returns the node that the walk visits next.
class Folder {
 public:
  Folder(const Options& options, std::size_t budget, Expand expand)
      : options_(options), budget_(budget), expand_(expand) {}

  // Returns whether the block is sure to raise.
  bool walk(ir::Block& block) {
    check_stack();
    knowledge_.define(block.inputs());
    walk(first_node(block), block.return_node());
    if (raise_ == nullptr) {
      substitute_lists(block.return_node(), knowledge_);
      return false;
    }
    erase_after_raise(*std::exchange(raise_, nullptr));
    return true;
  }

 private:
  void walk(ir::Node& first, const ir::Node& end) {
    for (ir::Node* node = &first; node != &end && raise_ == nullptr;) {
      node = &fold_node(*node);
    }
  }

  bool spend(std::size_t nodes) {
    budget_ -= std::min(budget_, nodes);
    return budget_ > 0;
  }

  ir::Node& fold_node(ir::Node& node) {
    switch (node.kind) {
      case NodeKind::Constant:
        break;
      case NodeKind::If:
        return fold_branch(node);
      case NodeKind::Loop:
        return fold_loop(node);
      case NodeKind::FusionGroup:
        walk(node.block());
        merge_outputs(node);
        break;
      case NodeKind::ListConstruct:
      case NodeKind::TupleConstruct:
      case NodeKind::DictConstruct:
        knowledge_.define_container(node);
        break;
      default:
        return fold_operation(node);
    }
    return next_node(node);
  }

  ir::Node& fold_operation(ir::Node& node) {
    ir::Node& next = next_node(node);
    if (is_planned(node)) {
      const Bookmark start(node);
      if (const std::size_t added = expand_ && budget_ > 0 ? expand_(node, knowledge_) : 0) {
        spend(added);
        return start.next();
      }
    } else if (evaluate(node, knowledge_)) {
      return next;
    }

    if (options_.infers_layouts && node.kind == NodeKind::Operator) {
      infer_layouts(node, knowledge_, options_.environment);
    }
    substitute_lists(node, knowledge_);
    knowledge_.pass_over(node);
    knowledge_.define(node.outputs());
    raise_ = is_raise(node) ? &node : nullptr;
    return next;
  }

  ir::Node& fold_branch(ir::Node& branch) {
    if (const Value* condition = knowledge_.constant(branch.input(0))) {
      const Bookmark start(branch);
      replace_by_block(branch, branch.block(condition->to_bool() ? 0 : 1));
      return start.next();
    }

    // A block that raises goes first, so that the other one is walked in the enclosing block.
    const std::size_t first = llvm::any_of(branch.block(1), is_raise) ? 1 : 0;
    if (walk_assuming(branch, first)) {
      move_after_branch(branch.block(1 - first));
      return next_node(branch);
    }
    ir::Node& next = next_node(branch);
    if (walk_assuming(branch, 1 - first)) {
      move_after_branch(branch.block(first));
    }
    merge_outputs(branch);
    return next;
  }

  bool walk_assuming(ir::Node& branch, std::size_t index) {
    knowledge_.assume(branch.input(0), index == 0);
    const bool raises = walk(branch.block(index));
    knowledge_.retract(branch.input(0));
    return raises;
  }

  void merge_outputs(ir::Node& node) {
    for (const auto& [index, output] : llvm::enumerate(node.outputs())) {
      if (ir::Value* common = common_output(node, index)) {
        replace_value(output, common);
        continue;
      }
      const ir::Value* first = node.blocks().front()->output(index);
      const ir::Value* last = node.blocks().back()->output(index);
      knowledge_.release(first);
      knowledge_.release(last);

      ir::Type joined = ir::join(knowledge_.type(first), knowledge_.type(last));
      if (!ir::is_subtype(output->type, joined) && ir::is_subtype(joined, output->type)) {
        output->type = std::move(joined);
      }
    }
    knowledge_.define(node.outputs());
  }

  ir::Node& fold_loop(ir::Node& loop) {
    ir::Node& next = next_node(loop);
    forward_invariants(loop);
    if (!try_unrolling(loop) && !try_steady_layouts(loop)) {
      walk_loop(loop);
    }
    return next;
  }

  // The body has to be right for every trip, so whatever any trip changes is unknown in it.
  void walk_loop(ir::Node& loop) {
    any_node(loop, [&](const ir::Node& node) {
      knowledge_.pass_over(node);
      for (const ir::Block* block : node.blocks()) {
        knowledge_.pass_over(block->return_node());
      }
      return false;
    });
    walk(loop.block());
    knowledge_.define(loop.outputs());
  }

  // Runs the loop by folding one copy of its body after another. Takes them all back if its end
  // is undecided or too far off.
  bool try_unrolling(ir::Node& loop) {
    // Its inputs are the condition and the carried values, and follow them as they are folded.
    ir::Node& state = loop.graph().create_node({NodeKind::Return});
    for (ir::Value* input : loop.inputs().drop_front()) {
      state.add_input(input);
    }

    const Bookmark start(loop);
    const bool has_ended = run_trips(loop, state);
    if (has_ended && raise_ == nullptr) {
      replace_node(loop, state.inputs().drop_front());
    } else if (!has_ended && &start.next() != &loop) {
      erase_nodes(start.next(), loop);
      knowledge_.release_all();
    }
    state.erase();
    return has_ended;
  }

  bool run_trips(ir::Node& loop, ir::Node& state) {
    const Value* limit = knowledge_.constant(loop.input(0));
    const std::size_t size = count_nodes(loop.block()) + 1;
    std::int64_t trips = limit != nullptr ? max_trips(loop, size) : 0;
    if (limit != nullptr && limit->to_int() > trips &&
        is_bool_constant(loop.block().output(0), true)) {
      trips = 0;
    }

    for (std::int64_t trip = 0; raise_ == nullptr; ++trip) {
      const Value* condition = knowledge_.constant(state.input(0));
      if ((limit != nullptr && trip >= limit->to_int()) ||
          (condition != nullptr && !condition->to_bool())) {
        break;
      }
      if (condition == nullptr || trip == trips || !spend(size)) {
        return false;
      }

      const Bookmark start(loop);
      ir::Builder builder(loop);
      llvm::SmallVector<ir::Value*> arguments(state.inputs());
      arguments.front() = builder.constant(trip);
      for (const auto& [index, next] :
           llvm::enumerate(builder.copy_body(loop.block(), arguments))) {
        state.set_input(index, next);
      }
      walk(start.next(), loop);
    }
    return true;
  }

  // Folds a copy of the loop as if each carried tensor kept its first layout, and keeps the copy if
  // they all do.
  bool try_steady_layouts(ir::Node& loop) {
    const auto initials = loop.inputs().drop_front(2);
    const auto has_layout = [&](const ir::Value* value) {
      return knowledge_.type(value).facts().layout().has_value();
    };
    if (!options_.infers_layouts || llvm::none_of(initials, has_layout) ||
        !spend(count_nodes(loop.block()))) {
      return false;
    }

    ir::ValueMap map;
    ir::Node& copy = ir::Builder(loop).copy(loop, map);
    const auto carried = copy.block().inputs().drop_front();
    for (const auto& [initial, input, output] : llvm::zip(initials, carried, copy.outputs())) {
      if (has_layout(initial)) {
        input->type = output->type = knowledge_.type(initial);
      }
    }
    walk_loop(copy);

    for (const auto& [input, next] : llvm::zip(carried, copy.block().outputs().drop_front())) {
      if (input->type.is(ir::TypeKind::Tensor) &&
          !ir::is_subtype(knowledge_.type(next), input->type)) {
        copy.erase();
        return false;
      }
    }
    replace_node(loop, copy.outputs());
    return true;
  }

  const Options& options_;
  std::size_t budget_;
  Expand expand_;
  Knowledge knowledge_;
  ir::Node* raise_ = nullptr;  // Set from when the walk reaches one until it leaves the block.
};

}  // namespace

void fold(ir::Graph& graph, const Options& options, std::size_t budget, Expand expand) {
  Folder(options, budget, expand).walk(graph.body());
}

}  // namespace taper::passes
