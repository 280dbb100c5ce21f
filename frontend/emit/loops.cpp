#include "frontend/emit/loops.h"

#include <limits>

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/emit/assignments.h"
#include "frontend/emit/conditions.h"
#include "frontend/emit/iteration.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/statements.h"

namespace taper::frontend {

// One attempt at a loop. If its body gives a carried variable a wider type than it came in with,
// the attempt is thrown away, and the next starts from the wider type.
struct OpenLoop {
  const Statement& statement;
  std::size_t outer_contexts;
  bool may_widen;

  Variables::Frame carried{};  // As they come in.
  bool has_break = false;
  bool must_retry = false;
};

namespace {

using NameSet = llvm::SetVector<llvm::StringRef>;

// Widening stops by itself, except for a type that holds its own earlier self.
constexpr int max_loop_widenings = 8;

void visit_statements(Statements statements, bool enters_loops,
                      llvm::function_ref<void(const Statement&)> visit) {
  std::vector<const Statement*> pending(statements.rbegin(), statements.rend());
  while (!pending.empty()) {
    const Statement& next = *pending.back();
    pending.pop_back();
    visit(next);
    if (enters_loops || (!next.is(StatementKind::For) && !next.is(StatementKind::While))) {
      llvm::append_range(pending, llvm::reverse(next.otherwise));
      llvm::append_range(pending, llvm::reverse(next.body));
    }
  }
}

void add_target_names(const Expression* target, NameSet& names) {
  if (target == nullptr) {
    return;
  }
  if (target->is(ExpressionKind::Name)) {
    names.insert(target->text);
  } else if (target->is(ExpressionKind::Tuple) || target->is(ExpressionKind::List) ||
             target->is(ExpressionKind::Starred)) {
    for (const Expression* item : target->operands) {
      add_target_names(item, names);
    }
  }
}

NameSet names_assigned_in(const Statement& loop) {
  NameSet names;
  visit_statements(&loop, true, [&](const Statement& statement) {
    for (const auto [index, operand] : llvm::enumerate(statement.operands)) {
      const bool is_first_target = statement.is(StatementKind::Annotate) ||
                                   statement.is(StatementKind::Augment) ||
                                   statement.is(StatementKind::For);
      if ((is_first_target && index == 0) || (statement.is(StatementKind::Assign) && index > 0) ||
          (statement.is(StatementKind::With) && index % 2 == 1) ||
          statement.is(StatementKind::Delete)) {
        add_target_names(operand, names);
      }
    }
  });
  return names;
}

bool has_own_exit(const Statement& loop) {
  bool found = false;
  visit_statements(loop.body, false, [&](const Statement& statement) {
    found = found || statement.is(StatementKind::Break) || statement.is(StatementKind::Continue);
  });
  return found;
}

int line_of(const Emitter& emitter, const Statement& statement) {
  return emitter.tree.source()->position(statement.span.begin).line;
}

// Gives each variable that the loop assigns the type that it will have throughout.
void find_carried(Emitter& emitter, OpenLoop& loop, const NameSet& assigned) {
  const auto& needed = emitter.loop_types[&loop.statement];
  for (const llvm::StringRef name : assigned) {
    const Variable* found = emitter.variables.find(name);
    if (found == nullptr || !found->problem.empty()) {
      continue;
    }
    Variable variable = *found;
    std::optional<ir::Type> type = variable.type.is(ir::TypeKind::None)
                                       ? variable.declared.value_or(variable.type)
                                       : variable.type;
    if (const auto entry = needed.find(name); entry != needed.end()) {
      type = entry->second
                 ? meet(emitter, *type == variable.type ? open_type(emitter, variable) : *type,
                        *entry->second, variable.declared)
                 : std::nullopt;
    }

    if (type && variable.value() != nullptr) {
      variable.type = *type;
      loop.carried[name] = variable;
      emitter.variables.set(name, std::move(variable));
    } else {
      emitter.variables.set_problem(
          name, fmt::format("is {} before the loop on line {}, which changes its type",
                            annotation_of(variable.type), line_of(emitter, loop.statement)));
    }
  }
}

void end_iteration(Emitter& emitter, bool is_break) {
  OpenLoop& loop = *emitter.loop;
  close_contexts(emitter, loop.outer_contexts);
  loop.has_break = loop.has_break || is_break;

  std::vector<ir::Value*> values = {nullptr};
  for (const auto& [name, initial] : loop.carried) {
    const Variable& last = *emitter.variables.find(name);
    if (last.value() != nullptr && ir::is_subtype(last.type, initial.type)) {
      values.push_back(emitter.read(last));
      continue;
    }
    if (emitter.is_loose && last.value() != nullptr &&
        meet(emitter, initial.type, last.type) == initial.type) {
      values.push_back(emitter.convert(emitter.read(last), initial.type, name));
      continue;
    }
    auto& needed =
        emitter.loop_types[&loop.statement].try_emplace(name, initial.type).first->second;
    needed = needed && last.value() != nullptr && loop.may_widen
                 ? meet(emitter, *needed, last.type, initial.declared)
                 : std::nullopt;
    loop.must_retry = true;
  }

  const bool tests_again = loop.statement.is(StatementKind::While) && !is_break && !loop.must_retry;
  values.front() =
      tests_again ? emit_condition(emitter, loop.statement[0]).value : emitter.constant(!is_break);
  emitter.leave(ExitKind::Iteration, values);
}

void bind_carried(Emitter& emitter, const OpenLoop& loop,
                  llvm::function_ref<ir::Value*(const ir::Type&)> add_value) {
  for (const auto& [name, initial] : loop.carried) {
    ir::Value* value = add_value(initial.type);
    value->name = name;
    note_number(emitter, *initial.value(), *value);
    emitter.variables.set(name, {value, initial.type, initial.declared});
  }
}

// `iterable` is null for a `while`.
ir::Node& attempt_loop(Emitter& emitter, OpenLoop& loop, const Iterable* iterable) {
  const Statement& statement = loop.statement;
  const Condition condition = iterable != nullptr ? Condition{emitter.constant(true)}
                                                  : emit_condition(emitter, statement[0]);
  std::vector<ir::Value*> inputs = {
      iterable != nullptr ? iterable->length
                          : emitter.constant(std::numeric_limits<std::int64_t>::max()),
      condition.value};
  for (const auto& entry : loop.carried) {
    inputs.push_back(emitter.read(entry.second));
  }

  ir::Node& node = emitter.builder.insert({ir::NodeKind::Loop}, inputs, {});
  ir::Block& body = node.add_block();
  const llvm::SaveAndRestore inside(emitter.loop, &loop);
  emitter.emit_in(body, [&] {
    ir::Value* index = body.add_input(ir::TypeKind::Int);
    bind_carried(emitter, loop, [&](const ir::Type& type) { return body.add_input(type); });
    emitter.variables.refine(condition.if_true);
    if (iterable != nullptr) {
      emit_store(emitter, statement[0], iterable->item_at(index));
    }
    if (condition.known() != false) {
      emit_statements(emitter, statement.body);
    }
    if (emitter.is_reachable) {
      end_iteration(emitter, false);
    }
  });
  emitter.is_reachable = true;
  return node;
}

void emit_loop(Emitter& emitter, const Statement& statement, const Iterable* iterable) {
  const NameSet assigned = names_assigned_in(statement);
  for (int attempt = 0;; ++attempt) {
    OpenLoop loop{statement, emitter.contexts.size(), attempt < max_loop_widenings};
    find_carried(emitter, loop, assigned);
    ir::Node& node = attempt_loop(emitter, loop, iterable);
    if (loop.must_retry) {
      node.erase();
      continue;
    }

    bind_carried(emitter, loop, [&](const ir::Type& type) { return node.add_output(type); });
    for (const llvm::StringRef name : assigned) {
      if (emitter.variables.find(name) == nullptr) {
        emitter.variables.set_problem(
            name, fmt::format("is assigned only inside the loop on line {}; give it a value first",
                              line_of(emitter, statement)));
      }
    }
    if (iterable == nullptr && !loop.has_break && statement[0].is(ExpressionKind::Literal) &&
        Condition{node.input(1)}.known() == true) {
      emitter.leave(ExitKind::Unreachable);
    }
    return;
  }
}

void refuse_else(const Emitter& emitter, const Statement& loop) {
  if (!loop.otherwise.empty()) {
    emitter.fail("'else' after a loop is not supported");
  }
}

}  // namespace

void emit_for(Emitter& emitter, const Statement& statement) {
  refuse_else(emitter, statement);
  Iterable iterable = emit_iterable(emitter, statement[1]);
  if (!iterable.items || has_own_exit(statement)) {
    iterable = indexed(emitter, std::move(iterable));
    return emit_loop(emitter, statement, &iterable);
  }
  for (ir::Value* item : *iterable.items) {
    if (emitter.is_reachable) {
      emit_store(emitter, statement[0], item);
      emit_statements(emitter, statement.body);
    }
  }
}

void emit_while(Emitter& emitter, const Statement& statement) {
  refuse_else(emitter, statement);
  emit_loop(emitter, statement, nullptr);
}

void emit_loop_exit(Emitter& emitter, const Statement& statement) {
  const bool is_break = statement.is(StatementKind::Break);
  if (emitter.loop == nullptr) {
    emitter.fail("'{}' is outside any loop", is_break ? "break" : "continue");
  }
  end_iteration(emitter, is_break);
}

}  // namespace taper::frontend
