#include "frontend/emit/branches.h"

#include <array>

#include <llvm/ADT/SetVector.h>

#include "builtins/coercion.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/typing.h"

namespace taper::frontend {
namespace {

struct Arm {
  Variables::Frame changes;
  bool is_reachable;  // At its end.
};

Arm emit_arm(Emitter& emitter, ir::Block& block, const Refinements& refinements,
             llvm::function_ref<void()> body) {
  emitter.is_reachable = true;
  Variables::Frame changes = emitter.emit_in(block, [&] {
    emitter.variables.refine(refinements);
    body();
  });
  return {std::move(changes), emitter.is_reachable};
}

// Passes the variable out of each arm as a new output. A null one is in an arm that has left.
Variable pass_out(Emitter& emitter, ir::Node& branch, std::string_view name, const ir::Type& type,
                  std::array<const Variable*, 2> sources) {
  Variable result{branch.add_output(type), type};
  result.value()->name = name;
  for (const auto [block, source] : llvm::zip(branch.blocks(), sources)) {
    if (source == nullptr) {
      block->add_output(uninitialized_before(branch, type));
      continue;
    }
    ir::Value* value = source->value();
    if (!ir::is_subtype(value->type, type)) {
      emitter.build_in(*block, [&, variable = source] {
        value = emitter.convert(emitter.read(*variable), type, name);
      });
    }
    block->add_output(value);
    note_number(emitter, *source->value(), *result.value());
    emitter.inherit_dtype_mark(source->value(), result.value());
    if (source->declared && ir::is_subtype(type, *source->declared)) {
      result.declared = source->declared;
    }
  }
  return result;
}

// Only this arm goes on.
void keep_arm(Emitter& emitter, ir::Node& branch, std::size_t index, const Arm& arm) {
  for (const auto& [name, variable] : arm.changes) {
    const Variable* before = emitter.variables.find(name);
    const bool is_new = before == nullptr || before->meaning != variable.meaning;
    if (is_new && variable.value() != nullptr) {
      std::array<const Variable*, 2> sources{};
      sources[index] = &variable;
      emitter.variables.set(name, pass_out(emitter, branch, name, variable.type, sources));
    } else if (is_new && (std::holds_alternative<BoundMethod>(variable.meaning) ||
                          std::holds_alternative<SliceParts>(variable.meaning))) {
      emitter.variables.set_problem(name, "is not a value, so it cannot leave its branch");
    } else {
      emitter.variables.set(name, variable);
    }
  }
}

Variable join_variable(Emitter& emitter, ir::Node& branch, std::string_view name,
                       const Variable* first, const Variable* second) {
  const auto place = [&] { return branch.location.source->position(branch.location.begin).line; };
  const Variable* only = first == nullptr ? second : second == nullptr ? first : nullptr;
  if (emitter.is_loose && only != nullptr && only->value() != nullptr) {
    const Variable none{ir::Builder(branch).constant({}), ir::TypeKind::None};
    return pass_out(emitter, branch, name, ir::Type::optional(only->type),
                    {first != nullptr ? first : &none, second != nullptr ? second : &none});
  }
  if (first == nullptr || second == nullptr) {
    return {.problem =
                fmt::format("is assigned in only one arm of the branch on line {}", place())};
  }
  if (!first->problem.empty() || !second->problem.empty()) {
    return first->problem.empty() ? *second : *first;
  }
  if (first->meaning == second->meaning) {
    Variable same = *first;
    same.type = first->type == second->type ? first->type : either({first->type, second->type});
    return same;
  }
  if (first->value() == nullptr || second->value() == nullptr) {
    return {.problem =
                fmt::format("is not a value, so the branch on line {} cannot choose it", place())};
  }

  const std::optional<ir::Type> type =
      meet(emitter, open_type(emitter, *first), open_type(emitter, *second),
           first->declared ? first->declared : second->declared);
  if (!type) {
    return {.problem =
                fmt::format("is {} in one arm of the branch on line {}, and {} in the other",
                            annotation_of(first->type), place(), annotation_of(second->type))};
  }
  return pass_out(emitter, branch, name, *type, {first, second});
}

void join_arms(Emitter& emitter, ir::Node& branch, const Arm& first, const Arm& second) {
  llvm::SetVector<llvm::StringRef> names;
  for (const Arm* arm : {&first, &second}) {
    for (const auto& change : arm->changes) {
      names.insert(change.first);
    }
  }
  for (const llvm::StringRef name : names) {
    const auto at_end_of = [&](const Arm& arm) {
      const auto* change = arm.changes.find(name);
      return change != arm.changes.end() ? &change->second : emitter.variables.find(name);
    };
    emitter.variables.set(
        name, join_variable(emitter, branch, name, at_end_of(first), at_end_of(second)));
  }
}

}  // namespace

std::optional<bool> Condition::known() const {
  const Value* constant = ir::constant_of(value);
  return constant != nullptr ? std::optional(constant->to_bool()) : std::nullopt;
}

void emit_branch(Emitter& emitter, const Condition& condition, llvm::function_ref<void()> if_true,
                 llvm::function_ref<void()> if_false) {
  if (const std::optional<bool> outcome = condition.known()) {
    emitter.variables.refine(*outcome ? condition.if_true : condition.if_false);
    return *outcome ? if_true() : if_false();
  }

  ir::Node& branch = emitter.builder.insert({ir::NodeKind::If}, {condition.value}, {});
  const Arm first = emit_arm(emitter, branch.add_block(), condition.if_true, if_true);
  const Arm second = emit_arm(emitter, branch.add_block(), condition.if_false, if_false);
  emitter.is_reachable = first.is_reachable || second.is_reachable;
  if (first.is_reachable && second.is_reachable) {
    join_arms(emitter, branch, first, second);
  } else if (emitter.is_reachable) {
    keep_arm(emitter, branch, first.is_reachable ? 0 : 1, first.is_reachable ? first : second);
  }
}

ir::Value* emit_choice(Emitter& emitter, const Condition& condition,
                       llvm::function_ref<ir::Value*()> if_true,
                       llvm::function_ref<ir::Value*()> if_false,
                       const std::optional<ir::Type>& hint) {
  std::array<ir::Value*, 2> results{};
  const auto emit_result = [&](ir::Block& block, bool outcome) {
    emit_arm(emitter, block, outcome ? condition.if_true : condition.if_false,
             [&] { results[outcome ? 0 : 1] = outcome ? if_true() : if_false(); });
  };
  if (const std::optional<bool> outcome = condition.known()) {
    emit_result(emitter.builder.block(), *outcome);
    return results[*outcome ? 0 : 1];
  }

  ir::Node& branch = emitter.builder.insert({ir::NodeKind::If}, {condition.value}, {});
  emit_result(branch.add_block(), true);
  emit_result(branch.add_block(), false);
  for (const std::size_t arm : {0, 1}) {
    const ir::Type* other = member_of_kind(results[1 - arm]->type, results[arm]->type.kind());
    if (other != nullptr && is_empty_display(*results[arm])) {
      results[arm]->type = *other;
    }
  }

  const std::optional<ir::Type> type = meet(emitter, results[0]->type, results[1]->type, hint);
  if (!type) {
    emitter.fail("this is {} if its condition holds, but {} if not",
                 annotation_of(results[0]->type), annotation_of(results[1]->type));
  }
  ir::Value* chosen = branch.add_output(*type);
  for (const auto [block, result] : llvm::zip(branch.blocks(), results)) {
    ir::Value* const given = result;
    emitter.build_in(*block, [&, &arm = *block] {
      arm.add_output(emitter.convert(given, *type, "this value"));
    });
    note_number(emitter, *result, *chosen);
    emitter.inherit_dtype_mark(result, chosen);
  }
  return chosen;
}

}  // namespace taper::frontend
