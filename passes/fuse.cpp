// Wraps each straight run of tensor operators in a fusion group, which is planned as one.
// The runtime splits a group wherever it has to, so these choices affect only speed.

#include <array>
#include <utility>
#include <vector>

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/Support/SaveAndRestore.h>

#include "builtins/effects.h"
#include "core/stack.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace taper::passes {
namespace {

using ir::NodeKind;
using ir::TypeKind;

// The interpreter runs a call on numbers many times faster than the planner can trace it.
bool starts_run(const ir::Node& node) {
  const auto has_tensors = [](const ir::Value* value) { return holds_tensors(value->type); };
  return is_tensor_operator(node) ||
         (node.kind == NodeKind::Call &&
          (llvm::any_of(node.inputs(), has_tensors) || llvm::any_of(node.outputs(), has_tensors)));
}

// A plan that starts here knows which numbers are sizes, and sees into the branch.
bool may_lead_run(const ir::Node& node) {
  const auto is_tensor = [](const ir::Value* value) { return value->type.is(TypeKind::Tensor); };
  return node.kind == NodeKind::If
             ? any_node(node, is_planned)
             : node.kind == NodeKind::Operator && llvm::any_of(node.inputs(), is_tensor) &&
                   host_operator_of(node).kind == HostKind::Computes;
}

// A plan may stop at an operator, to read a mask or a count. Each stop starts a region that holds
// the rest of the group, so a group with many would cost the square of its length.
constexpr int max_stops = 16;

// Early exits nest branches by the hundred, which is deeper than the partial evaluator goes.
constexpr int max_branch_depth = 32;

bool may_stop_plan(const ir::Node& node) {
  return node.kind == NodeKind::Call || is_custom_operator(node) ||
         has_trait(node, Trait::ShapeFromData);
}

// A constant, or a list display of them.
bool is_literal(const ir::Value* value) {
  const ir::Node* node = value->node();
  return node != nullptr &&
         (node->kind == NodeKind::Constant ||
          (node->kind == NodeKind::ListConstruct && llvm::all_of(node->inputs(), is_literal)));
}

bool touches_dict_or_object(const ir::Node& node) {
  const auto is_one = [](const ir::Value* value) {
    return value->type.is(TypeKind::Dict) || value->type.is(TypeKind::Class);
  };
  return llvm::any_of(node.inputs(), is_one) || llvm::any_of(node.outputs(), is_one);
}

using ValueSet = llvm::DenseSet<const ir::Value*>;

// The nodes that may become one group.
class Run {
 public:
  Run(ir::Node& first, const ValueSet& written_lists) : written_lists_(written_lists) {
    for (ir::Node* node = &first; node->kind != NodeKind::Return;) {
      ir::Node& current = *std::exchange(node, &next_node(*node));
      if (&current != &first && can_precede(current)) {
        current.move_before(first);
      } else if (admit(current)) {
        nodes_.push_back(&current);
      } else {
        break;
      }
    }
    // The interpreter is quicker at the arithmetic that no tensor operator waits for.
    last_seen_ = nodes_.empty() ? &first : nodes_.back();
    while (!nodes_.empty() && !any_node(*nodes_.back(), is_planned)) {
      nodes_.pop_back();
    }
  }

  llvm::ArrayRef<ir::Node*> nodes() const { return nodes_; }
  ir::Node& last_seen() const { return *last_seen_; }

 private:
  // Whether the node cannot fail, and reads nothing that the run so far makes or writes.
  bool can_precede(const ir::Node& node) const {
    if (node.kind == NodeKind::Constant) {
      return true;
    }
    const bool reads_container =
        node.kind == NodeKind::GetAttr ||
        (symbol_of(node) == "aten::len"_symbol && holds_containers(node.input(0)->type));
    return reads_container && !may_write_containers_ && !made_.contains(node.input(0));
  }

  bool admit(const ir::Node& node) {
    made_.insert(node.outputs().begin(), node.outputs().end());
    may_write_containers_ |= !is_tensor_operator(node) && writes_any_input(node);
    if (may_stop_plan(node) && ++stops_ > max_stops) {
      return false;
    }
    switch (node.kind) {
      case NodeKind::Loop:
        return false;
      case NodeKind::If: {
        const llvm::SaveAndRestore inside(depth_, depth_ + 1);
        return depth_ <= max_branch_depth && admit(node.block(0)) && admit(node.block(1));
      }
      case NodeKind::Constant:
        return true;
      default:
        return is_planned(node) || admits_host_operator(node);
    }
  }

  bool admit(const ir::Block& block) {
    // What a path does on its way to an error, such as formatting a message, costs no plan.
    return llvm::any_of(block, is_raise) ||
           llvm::all_of(block, [&](const ir::Node& node) { return admit(node); });
  }

  bool admits_host_operator(const ir::Node& node) const {
    const HostKind kind = host_operator_of(node).kind;
    if ((kind == HostKind::Reads || kind == HostKind::Effect) &&
        !has_trait(node, Trait::UsesTape)) {
      return symbol_of(node) == "aten::tensor"_symbol && llvm::all_of(node.inputs(), is_literal);
    }
    return !touches_dict_or_object(node) &&
           llvm::all_of(llvm::seq(node.inputs().size()),
                        [&](std::size_t index) { return admits_input(node, index); });
  }

  // A list from outside is part of the group's signature, so a long or growing one stays out.
  bool admits_input(const ir::Node& node, std::size_t index) const {
    const ir::Value* input = node.input(index);
    if (!input->type.is(TypeKind::List) || made_.contains(input)) {
      return true;
    }
    const bool is_indexed_at_run_time =
        symbol_of(node) == "aten::__getitem__"_symbol && ir::constant_of(node.input(1)) == nullptr;
    return !is_indexed_at_run_time && !written_lists_.contains(input);
  }

  const ValueSet& written_lists_;
  std::vector<ir::Node*> nodes_;
  ir::Node* last_seen_ = nullptr;
  ValueSet made_;
  bool may_write_containers_ = false;
  int stops_ = 0;
  int depth_ = 0;
};

ir::Node& wrap(llvm::ArrayRef<ir::Node*> nodes) {
  ir::Node& group = ir::Builder(*nodes.front()).insert({NodeKind::FusionGroup}, {}, {});
  ir::Block& block = group.add_block();
  for (ir::Node* node : nodes) {
    node->move_before(block.return_node());
  }

  const bool keeps_layouts = !any_node(group, changes_layout);
  for (const ir::Node* node : nodes) {
    for (ir::Value* value : node->outputs()) {
      std::vector<ir::Use> later_uses = value->uses();
      std::erase_if(later_uses, [&](const ir::Use& use) { return is_inside(*use.user, group); });
      if (later_uses.empty()) {
        continue;
      }
      block.add_output(value);
      ir::Value* output =
          group.add_output(keeps_layouts ? value->type : ir::without_facts(value->type));
      output->name = value->name;
      for (const ir::Use& use : later_uses) {
        use.user->set_input(use.index, output);
      }
    }
  }
  return group;
}

void fuse_block(ir::Block& block, const ValueSet& written_lists) {
  check_stack();
  for (ir::Node* node = &first_node(block); node != &block.return_node();
       node = &next_node(*node)) {
    if (starts_run(*node) || may_lead_run(*node)) {
      const Run run(*node, written_lists);
      if (run.nodes().size() > 1) {
        node = &wrap(run.nodes());
        continue;
      }
      node = run.nodes().empty() ? &run.last_seen() : node;
    }
    for (ir::Block* inner : node->blocks()) {
      fuse_block(*inner, written_lists);
    }
  }
}

// Groups that are there already are made afresh, since what kept them apart may be gone.
void dissolve_groups(ir::Block& block) {
  for (ir::Node& node : llvm::make_early_inc_range(block)) {
    for (ir::Block* inner : node.blocks()) {
      dissolve_groups(*inner);
    }
    if (node.kind == NodeKind::FusionGroup) {
      replace_by_block(node, node.block());
    }
  }
}

ValueSet find_written_lists(const ir::Graph& graph) {
  ValueSet lists;
  ir::walk(graph.body(), [&](const ir::Node& node) {
    for (const auto& [index, input] : llvm::enumerate(node.inputs())) {
      if (input->type.is(TypeKind::List) && !is_planned(node) && writes_input(node, index)) {
        lists.insert(input);
      }
    }
  });
  return lists;
}

}  // namespace

void fuse(ir::Graph& graph, const Options& /*options*/) {
  dissolve_groups(graph.body());
  fuse_block(graph.body(), find_written_lists(graph));
}

}  // namespace taper::passes
