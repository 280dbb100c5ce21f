// Removes the nodes, outputs and carried values that neither the result nor any effect needs.

#include <vector>

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/Sequence.h>

#include "builtins/effects.h"
#include "core/stack.h"
#include "passes/passes.h"

namespace taper::passes {
namespace {

using ir::NodeKind;

bool is_new_container(const ir::Value* value) {
  const ir::Node* node = value->node();
  return node != nullptr &&
         (node->kind == NodeKind::ListConstruct || node->kind == NodeKind::CreateObject);
}

// Such a write matters only if the list or the object does. Any other name for that starts with a
// use of it.
bool writes_new_container(const ir::Node& node, std::size_t index) {
  const ir::Parameter* parameter = parameter_of(node, index);
  const bool is_host_write = parameter != nullptr
                                 ? parameter->alias.is_written && operator_of(node).host
                                 : node.kind == NodeKind::SetAttr && index == 0;
  return is_host_write && is_new_container(node.input(index));
}

bool is_always_needed(const ir::Node& node, const Scripts& scripts) {
  return has_effect(node, scripts) ||
         llvm::any_of(llvm::seq(node.inputs().size()), [&](std::size_t index) {
           return writes_input(node, index) && !writes_new_container(node, index);
         });
}

class Liveness {
 public:
  Liveness(const ir::Graph& graph, const Scripts& scripts)
      : values_(graph.value_count()), positions_(graph.value_count()) {
    ir::walk(graph.body(), [&](const ir::Node& node) {
      note_positions(node.outputs());
      if (node.kind == NodeKind::Loop) {
        note_positions(node.block().inputs().drop_front());
      }
      if (is_always_needed(node, scripts)) {
        mark(node);
      }
    });
    llvm::append_range(pending_, graph.body().outputs());

    while (!pending_.empty()) {
      const ir::Value* value = pending_.back();
      pending_.pop_back();
      mark(value);
    }
  }

  bool is_live(const ir::Node& node) const { return nodes_.contains(&node); }
  bool is_live(const ir::Value* value) const { return values_[value->id()]; }

 private:
  void note_positions(llvm::ArrayRef<ir::Value*> values) {
    for (const auto& [position, value] : llvm::enumerate(values)) {
      positions_[value->id()] = position;
    }
  }

  void mark(const ir::Node& node) {
    if (!nodes_.insert(&node).second) {
      return;
    }
    const bool is_loop = node.kind == NodeKind::Loop;
    llvm::append_range(pending_, is_loop ? node.inputs().take_front(2) : node.inputs());
    if (is_loop) {
      pending_.push_back(node.block().output(0));
    }
    if (const ir::Node* owner = node.parent()->owner()) {
      mark(*owner);
    }
  }

  void mark(const ir::Value* value) {
    if (is_live(value)) {
      return;
    }
    values_.set(value->id());

    const ir::Node* node = value->node() != nullptr ? value->node() : value->block()->owner();
    if (node == nullptr) {
      return;
    }
    mark(*node);
    const std::size_t position = positions_[value->id()];
    if (node->kind == NodeKind::Loop) {
      // A carried value lives or dies as a whole: its first value, its next one and its last one.
      if (value != node->block().input(0)) {
        pending_.insert(pending_.end(),
                        {node->input(position + 2), node->block().output(position + 1),
                         node->output(position)});
      }
    } else if (is_new_container(value)) {
      mark_writers(value);
    } else {
      for (const ir::Block* block : node->blocks()) {
        pending_.push_back(block->output(position));
      }
    }
  }

  void mark_writers(const ir::Value* container) {
    for (const ir::Use& use : container->uses()) {
      if (writes_new_container(*use.user, use.index)) {
        mark(*use.user);
      }
    }
  }

  llvm::DenseSet<const ir::Node*> nodes_;
  llvm::BitVector values_;
  std::vector<std::size_t> positions_;  // Among its node's outputs, or its loop's carried values.
  std::vector<const ir::Value*> pending_;
};

// Of the node's last inputs, one for each flag, keeps those that are live.
void keep_live_inputs(ir::Node& node, llvm::ArrayRef<bool> is_live) {
  std::size_t count = node.inputs().size() - is_live.size();
  for (const auto& [input, keep] : llvm::zip(node.inputs().drop_front(count), is_live)) {
    if (keep) {
      node.set_input(count++, input);
    }
  }
  node.remove_inputs_from(count);
}

void sweep(ir::Block& block, const Liveness& liveness);

void sweep_blocks(ir::Node& node, const Liveness& liveness) {
  check_stack();
  const auto is_live = llvm::to_vector(llvm::map_range(
      node.outputs(), [&](const ir::Value* output) { return liveness.is_live(output); }));
  for (ir::Block* block : node.blocks()) {
    keep_live_inputs(block->return_node(), is_live);
    sweep(*block, liveness);
  }

  const bool is_loop = node.kind == NodeKind::Loop;
  if (is_loop) {
    keep_live_inputs(node, is_live);
  }
  for (const std::size_t index : llvm::reverse(llvm::seq(is_live.size()))) {
    if (!is_live[index]) {
      node.remove_output(index);
      if (is_loop) {
        node.block().remove_input(index + 1);
      }
    }
  }
}

// Goes backwards, so that a value's dead uses are gone by the time that it is removed.
void sweep(ir::Block& block, const Liveness& liveness) {
  for (auto place = block.end(); place != block.begin();) {
    ir::Node& node = *std::prev(place);
    if (!liveness.is_live(node)) {
      node.erase();
      continue;
    }
    if (!node.blocks().empty()) {
      sweep_blocks(node, liveness);
    }
    --place;
  }
}

}  // namespace

void eliminate_dead_code(ir::Graph& graph, const Options& options) {
  sweep(graph.body(), Liveness(graph, options.environment.scripts));
}

}  // namespace taper::passes
