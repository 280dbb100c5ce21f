#include "runtime/region.h"

#include <llvm/ADT/DenseSet.h>

#include "core/stack.h"
#include "ir/builder.h"
#include "trace/limits.h"

namespace taper {
namespace {

bool may_write_tensor(const ir::Node& node) {
  if (node.kind != ir::NodeKind::Operator) {
    return node.kind == ir::NodeKind::Call;
  }
  return is_tensor_operator(node) &&
         llvm::any_of(node.schema->parameters,
                      [](const auto& parameter) { return parameter.is_written(); });
}

// The nodes, and all that are nested in them, return nodes included.
void collect_nested(const ir::Node& node, std::vector<const ir::Node*>& nodes) {
  check_stack();
  nodes.push_back(&node);
  for (const ir::Block* block : node.blocks()) {
    for (const ir::Node& inner : *block) {
      collect_nested(inner, nodes);
    }
    nodes.push_back(&block->return_node());
  }
}

}  // namespace

Region::Region(llvm::ArrayRef<const ir::Node*> nodes) : key(nodes.front(), nodes.size()) {
  std::vector<const ir::Node*> nested;
  for (const ir::Node* node : nodes) {
    collect_nested(*node, nested);
  }
  const llvm::DenseSet<const ir::Node*> members(nested.begin(), nested.end());
  may_write = llvm::any_of(nested, [](const ir::Node* node) { return may_write_tensor(*node); });

  ir::Builder builder(graph.body());
  ir::ValueMap copies;
  for (const ir::Node* node : nested) {
    for (const ir::Value* input : node->inputs()) {
      const ir::Node* source = input->node() != nullptr ? input->node() : input->block()->owner();
      if (members.contains(source) || copies.contains(input)) {
        continue;
      }
      if (ir::constant_of(input) != nullptr) {
        builder.copy(*source, copies);
      } else {
        copies[input] = graph.body().add_input(input->type);
        copies[input]->name = input->name;
        inputs.push_back(input->id());
      }
    }
  }

  const auto is_outside = [&](const ir::Use& use) { return !members.contains(use.user); };
  for (const ir::Node* node : nodes) {
    builder.copy(*node, copies);
    first_ = first_ != nullptr ? first_ : &*std::prev(graph.body().end());
    registers.resize(graph.value_count());
    for (const ir::Value* output : node->outputs()) {
      registers[copies[output]->id()] = output->id();
      if (llvm::any_of(output->uses(), is_outside)) {
        graph.body().add_output(copies[output]);
      }
    }
  }
  lengths_ = std::vector<std::atomic<std::int64_t>>(inputs.size());
}

void Region::start(Signature& signature, llvm::ArrayRef<const TensorImpl*> weights) const {
  signature.form.insert(signature.form.end(), {reinterpret_cast<std::intptr_t>(key.first),
                                               static_cast<std::int64_t>(key.second)});
  signature.constants = weights;
}

bool Region::varies_in_length(std::size_t input, std::size_t length) const {
  std::atomic<std::int64_t>& seen = lengths_[input];
  const std::int64_t before = seen.load(std::memory_order_relaxed);
  const auto now = static_cast<std::int64_t>(length) + 1;
  if (before != now && before >= 0) {
    seen.store(before == 0 ? now : -1, std::memory_order_relaxed);
  }
  return before != now && before != 0;
}

bool Region::hides_list(std::size_t input, std::size_t length, bool varies) const {
  constexpr std::size_t max_length_to_specialize = 4;
  if (length <= (varies ? max_length_to_specialize : max_planned_trips)) {
    return false;
  }

  // Of the operators that have no decomposition, none can run without a plan.
  const ir::Value* list = graph.body().input(input);
  const bool must_show =
      is_tensor_operator(*first_) && symbol_of(*first_) != "prims::concatenate"_symbol &&
      (operator_of(*first_).primitive != nullptr || operator_of(*first_).library_call != nullptr) &&
      llvm::is_contained(first_->inputs(), list);
  return !must_show &&
         (length > max_planned_trips || ir::mentions(list->type, ir::TypeKind::Tensor));
}

}  // namespace taper
