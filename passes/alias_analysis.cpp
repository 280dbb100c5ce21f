#include "passes/alias_analysis.h"

#include <optional>
#include <utility>

#include "builtins/effects.h"
#include "core/dtype.h"

namespace taper::passes {
namespace {

using ir::NodeKind;
using ir::TypeKind;

constexpr std::uint8_t elements_written = 1;
constexpr std::uint8_t layout_written = 2;
constexpr std::uint8_t container_written = 4;
constexpr std::uint8_t identity_exposed = 8;
constexpr std::uint8_t owned_by_caller = 16;
constexpr std::uint8_t widened = 32;
constexpr std::uint8_t every_mark = 0xFF;

bool is_annotated(const ir::Parameter& parameter) {
  return parameter.alias || parameter.element_alias;
}

// Host operators are generic, and their schemas do not say that `a + b` holds the items of both.
bool may_share_input(const ir::Node& node, std::size_t index) {
  const ir::Parameter* parameter = parameter_of(node, index);
  return parameter == nullptr || is_annotated(*parameter) ||
         (operator_of(node).host && !parameter->type.is(TypeKind::Tensor));
}

bool may_share_output(const ir::Node& node, std::size_t index) {
  return !is_tensor_operator(node) || is_annotated(node.schema->results[index]);
}

bool may_widen_elements(const ir::Node& node) {
  if (!has_trait(node, Trait::Reinterprets) || node.inputs().back()->type.is(TypeKind::List)) {
    return false;
  }
  const std::optional<DType> from = node.input(0)->type.facts().dtype;
  const std::optional<DType> to = node.output()->type.facts().dtype;
  return !from || !to || element_size(*to) > element_size(*from);
}

std::uint8_t marks_for_write(const ir::Node& node, std::size_t index) {
  const ir::Parameter* parameter = parameter_of(node, index);
  const bool is_to_tensors = parameter != nullptr && (parameter->element_alias.is_written ||
                                                      !holds_containers(node.input(index)->type));
  if (!is_to_tensors) {
    return is_tensor_operator(node) ? every_mark : container_written;
  }
  return changes_layout(node) ? elements_written | layout_written : elements_written;
}

}  // namespace

AliasAnalysis::AliasAnalysis(const ir::Graph& graph)
    : classes_(graph.value_count()), marks_(graph.value_count()) {
  link(graph.body().inputs());
  for (const ir::Value* input : graph.body().inputs()) {
    mark(input, owned_by_caller);
  }
  for (const ir::Value* output : graph.body().outputs()) {
    mark(output, identity_exposed);
  }
  ir::walk(graph.body(), [&](const ir::Node& node) { visit(node); });

  classes_.compress();
  std::vector<std::uint8_t> class_marks(classes_.getNumClasses());
  for (unsigned id = 0; id < marks_.size(); ++id) {
    class_marks[classes_[id]] |= marks_[id];
  }
  marks_ = std::move(class_marks);
}

void AliasAnalysis::visit(const ir::Node& node) {
  if (node.blocks().empty()) {
    visit_operation(node);
    return;
  }
  for (const auto& [index, output] : llvm::enumerate(node.outputs())) {
    for (const ir::Block* block : node.blocks()) {
      if (node.kind == NodeKind::Loop) {
        link({output, node.input(index + 2), block->input(index + 1), block->output(index + 1)});
      } else {
        link({output, block->output(index)});
      }
    }
  }
}

void AliasAnalysis::visit_operation(const ir::Node& node) {
  // `set_` makes one of its tensors a view of the other.
  const bool shares_all = is_custom_operator(node) || changes_layout(node);
  const bool is_observer = observes_identity(node);

  llvm::SmallVector<const ir::Value*> shared;
  for (const auto& [index, input] : llvm::enumerate(node.inputs())) {
    if (shares_all || may_share_input(node, index)) {
      shared.push_back(input);
    }
    if (writes_input(node, index)) {
      mark(input, node.kind == NodeKind::Call ? every_mark : marks_for_write(node, index));
    }
    if (is_observer) {
      mark(input, identity_exposed);
    }
  }
  for (const auto& [index, output] : llvm::enumerate(node.outputs())) {
    if (shares_all || may_share_output(node, index)) {
      shared.push_back(output);
    }
  }
  link(shared);
  if (may_widen_elements(node)) {
    mark(node.input(0), widened);
  }
}

void AliasAnalysis::link(llvm::ArrayRef<const ir::Value*> values) {
  const ir::Value* first = nullptr;
  for (const ir::Value* value : values) {
    if (is_mutable(value->type)) {
      first = first != nullptr ? first : value;
      classes_.join(first->id(), value->id());
    }
  }
}

void AliasAnalysis::mark(const ir::Value* value, std::uint8_t marks) {
  marks_[value->id()] |= marks;
}

std::uint8_t AliasAnalysis::marks_of(const ir::Value* value) const {
  return marks_[classes_[value->id()]];
}

bool AliasAnalysis::may_change(const ir::Value* value) const {
  return may_change_metadata(value) ||
         (holds_tensors(value->type) && (marks_of(value) & elements_written) != 0);
}

bool AliasAnalysis::may_change_metadata(const ir::Value* value) const {
  return (holds_tensors(value->type) && (marks_of(value) & layout_written) != 0) ||
         (holds_containers(value->type) && (marks_of(value) & container_written) != 0);
}

bool AliasAnalysis::needs_its_offset(const ir::Value* value) const {
  return (marks_of(value) & widened) != 0;
}

bool AliasAnalysis::is_exposed(const ir::Value* value) const {
  constexpr std::uint8_t may_be_left_with_caller = owned_by_caller | container_written;
  return is_mutable(value->type) &&
         ((marks_of(value) & identity_exposed) != 0 ||
          (marks_of(value) & may_be_left_with_caller) == may_be_left_with_caller);
}

}  // namespace taper::passes
