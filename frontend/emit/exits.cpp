#include "frontend/emit/exits.h"

#include <iterator>

#include <llvm/ADT/DenseSet.h>

#include "core/stack.h"
#include "frontend/limits.h"

namespace taper::frontend {
namespace {

using Markers = llvm::DenseMap<const ir::Node*, ExitKind>;

ir::Node& add_marker(Markers& markers, ir::Builder& builder, ExitKind kind,
                     llvm::ArrayRef<ir::Value*> values) {
  ir::Node& marker = builder.insert({ir::NodeKind::Return}, values, {});
  markers[&marker] = kind;
  return marker;
}

// Adds `if condition: <exit>` after `node`, and returns the marker.
ir::Node& exit_after(Markers& markers, ir::Node& node, ir::Value* condition, ExitKind kind,
                     llvm::ArrayRef<ir::Value*> values) {
  ir::Builder after(next_node(node));
  after.location = node.location;
  ir::Node& branch = after.insert({ir::NodeKind::If}, {condition}, {});
  ir::Builder inside(branch.add_block());
  inside.location = node.location;
  branch.add_block();
  return add_marker(markers, inside, kind, values);
}

// Lowers the exits from one loop's body, or from the function's.
class RegionLowering {
 public:
  RegionLowering(Markers& markers, ir::Block& region) : markers_(markers), region_(region) {
    find_exits(region);
  }

  /// Those in inner loops have been moved out of them by now.
  llvm::ArrayRef<ir::Node*> exits() const { return exits_; }

  void lower(std::vector<ir::Type> types) {
    types_ = std::move(types);
    const Outcome outcome = resolve(region_);
    for (const auto [index, type] : llvm::enumerate(types_)) {
      region_.add_output(outcome.values.empty() ? uninitialized_before(region_.return_node(), type)
                                                : outcome.values[index]);
    }
    for (ir::Node* marker : dead_ends_) {
      marker->erase();
    }
  }

 private:
  // How a block ends. `values` is empty if it never exits, and `has_exited` is null unless some of
  // its paths exit and others reach its end.
  struct Outcome {
    std::vector<ir::Value*> values{};
    ir::Value* has_exited = nullptr;
  };

  bool find_exits(ir::Block& block) {
    bool found = false;
    for (ir::Node& node : block) {
      bool exits = false;
      if (node.kind == ir::NodeKind::Return) {
        exits = markers_.lookup(&node) != ExitKind::Unreachable;
        (exits ? exits_ : dead_ends_).push_back(&node);
      } else if (node.kind == ir::NodeKind::If) {
        exits = find_exits(node.block(0));
        exits = find_exits(node.block(1)) || exits;
      }
      if (exits) {
        exiting_.insert(&node);
        found = true;
      }
    }
    return found;
  }

  static bool reaches_end(const ir::Block& block) {
    if (block.empty()) {
      return true;
    }
    const ir::Node& last = *std::prev(block.end());
    return last.kind == ir::NodeKind::If ? reaches_end(last.block(0)) || reaches_end(last.block(1))
                                         : last.kind != ir::NodeKind::Return;
  }

  Outcome resolve(ir::Block& block) {
    const auto first =
        llvm::find_if(block, [&](ir::Node& node) { return exiting_.contains(&node); });
    if (first == block.end()) {
      return {};
    }
    if (first->kind == ir::NodeKind::If) {
      return resolve_branch(*first);
    }
    Outcome outcome{first->inputs()};
    first->erase();
    return outcome;
  }

  Outcome resolve_branch(ir::Node& branch) {
    const Nesting nesting(depth_, max_compile_depth, [&] { return branch.location; });
    if (&next_node(branch) == &branch.parent()->return_node()) {
      return merge(branch);
    }
    if (const bool first = reaches_end(branch.block(0)); first != reaches_end(branch.block(1))) {
      move_rest_into(branch, first ? 0 : 1);
      return merge(branch);
    }

    // Both arms may go on, so the rest runs under a test of whether either has left.
    const Outcome outcome = merge(branch);
    ir::Node& marker =
        exit_after(markers_, branch, outcome.has_exited, ExitKind::Iteration, outcome.values);
    exiting_.insert(&marker);
    return resolve_branch(*marker.parent()->owner());
  }

  static void move_rest_into(ir::Node& branch, std::size_t arm) {
    ir::Block& outer = *branch.parent();
    ir::Block& live = branch.block(arm);
    for (std::size_t index = branch.outputs().size(); index-- > 0;) {
      branch.output(index)->replace_all_uses_with(live.output(index));
      branch.remove_output(index);
      branch.block(0).return_node().remove_input(index);
      branch.block(1).return_node().remove_input(index);
    }
    while (&next_node(branch) != &outer.return_node()) {
      next_node(branch).move_before(live.return_node());
    }

    for (std::size_t index = 0; index < outer.outputs().size(); ++index) {
      if (ir::Value* value = outer.output(index); value->block() == &live) {
        live.add_output(value);
        branch.block(1 - arm).add_output(uninitialized_before(branch, value->type));
        outer.return_node().set_input(index, branch.add_output(value->type));
      }
    }
  }

  Outcome merge(ir::Node& branch) {
    const std::array<bool, 2> goes_on = {reaches_end(branch.block(0)),
                                         reaches_end(branch.block(1))};
    const std::array<Outcome, 2> arms = {resolve(branch.block(0)), resolve(branch.block(1))};

    Outcome outcome;
    for (const auto [index, type] : llvm::enumerate(types_)) {
      for (const auto [block, arm] : llvm::zip(branch.blocks(), arms)) {
        block->add_output(arm.values.empty() ? uninitialized_before(branch, type)
                                             : arm.values[index]);
      }
      outcome.values.push_back(branch.add_output(type));
    }
    if (goes_on[0] || goes_on[1]) {
      for (const auto [block, arm, is_live] : llvm::zip(branch.blocks(), arms, goes_on)) {
        block->add_output(arm.has_exited != nullptr ? arm.has_exited
                                                    : ir::Builder(branch).constant(!is_live));
      }
      outcome.has_exited = branch.add_output(ir::TypeKind::Bool);
    }
    return outcome;
  }

  Markers& markers_;
  ir::Block& region_;
  std::vector<ir::Type> types_;
  std::vector<ir::Node*> exits_;
  std::vector<ir::Node*> dead_ends_;
  llvm::DenseSet<const ir::Node*> exiting_;  // The exits, and the branches that hold one.
  std::size_t depth_ = 0;
};

// A return in a loop becomes a break, with two more carried values: whether it was a return, and
// its result. A return after the loop then finishes the job.
void carry_returns(Markers& markers, ir::Node& loop, llvm::ArrayRef<ir::Node*> exits,
                   const ir::Type& result) {
  ir::Value* const no = ir::Builder(loop).constant(false);
  ir::Value* const yes = ir::Builder(loop).constant(true);
  ir::Value* const no_result = uninitialized_before(loop, result);
  for (ir::Node* marker : exits) {
    const bool is_return = markers.lookup(marker) == ExitKind::Return;
    ir::Value* const value = is_return ? marker->input(0) : no_result;
    if (is_return) {
      marker->set_input(0, no);
      for (ir::Value* carried : loop.block().inputs().drop_front()) {
        marker->add_input(carried);
      }
    }
    marker->add_input(is_return ? yes : no);
    marker->add_input(value);
  }

  for (ir::Value* initial : {no, no_result}) {
    loop.add_input(initial);
    loop.block().add_input(initial->type);
    loop.add_output(initial->type);
  }
  const llvm::ArrayRef<ir::Value*> added = loop.outputs().take_back(2);
  exit_after(markers, loop, added[0], ExitKind::Return, added[1]);
}

void lower_loops(Markers& markers, ir::Block& block, const ir::Type& result) {
  check_stack();
  for (ir::Node& node : block) {
    for (ir::Block* inner : node.blocks()) {
      lower_loops(markers, *inner, result);
    }
    // A comprehension's loop has no exits, and has its outputs already.
    if (node.kind != ir::NodeKind::Loop || !node.block().outputs().empty()) {
      continue;
    }

    RegionLowering body(markers, node.block());
    if (llvm::any_of(body.exits(), [&](ir::Node* marker) {
          return markers.lookup(marker) == ExitKind::Return;
        })) {
      carry_returns(markers, node, body.exits(), result);
    }
    std::vector<ir::Type> types = {ir::TypeKind::Bool};
    for (const ir::Value* carried : node.outputs()) {
      types.push_back(carried->type);
    }
    body.lower(std::move(types));
  }
}

}  // namespace

ir::Value* uninitialized_before(ir::Node& node, const ir::Type& type) {
  return ir::Builder(node).insert({ir::NodeKind::Uninitialized}, {}, {type}).output();
}

void Exits::mark(ir::Builder& builder, ExitKind kind, llvm::ArrayRef<ir::Value*> values) {
  add_marker(markers_, builder, kind, values);
}

std::vector<ir::Node*> Exits::returns(ir::Block& body) const {
  std::vector<ir::Node*> found;
  ir::walk(body, [&](ir::Node& node) {
    if (node.kind == ir::NodeKind::Return && markers_.lookup(&node) == ExitKind::Return) {
      found.push_back(&node);
    }
  });
  return found;
}

void Exits::lower(ir::Block& body, const ir::Type& result) {
  lower_loops(markers_, body, result);
  RegionLowering(markers_, body).lower({result});
}

}  // namespace taper::frontend
