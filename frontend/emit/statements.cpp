#include "frontend/emit/statements.h"

#include <array>

#include <llvm/Support/SaveAndRestore.h>

#include "frontend/emit/assignments.h"
#include "frontend/emit/calls.h"
#include "frontend/emit/conditions.h"
#include "frontend/emit/expressions.h"
#include "frontend/emit/gradients.h"
#include "frontend/emit/loops.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/modes.h"
#include "frontend/emit/names.h"
#include "frontend/emit/objects.h"
#include "frontend/emit/strings.h"

namespace taper::frontend {
namespace {

// They steer profiling or fusion, so here they change nothing.
constexpr auto inert_contexts =
    std::to_array<std::string_view>({"record_function", "strict_fusion", "catch_warnings"});

void emit_raise(Emitter& emitter, const Expression* exception) {
  if (exception == nullptr) {
    emitter.fail("'raise' needs an exception");
  }
  const bool is_call = exception->is(ExpressionKind::Call);
  const Meaning kind = emit_meaning(emitter, is_call ? (*exception)[0] : *exception);
  const Path* path = std::get_if<Path>(&kind);
  Class* const* defined = std::get_if<Class*>(&kind);
  if (path == nullptr && defined == nullptr) {
    emitter.fail("only an exception can be raised, as in: raise ValueError(\"...\")");
  }

  std::vector<ir::Value*> parts;
  for (const CallArgument& argument :
       emit_arguments(emitter, is_call ? exception->operands.drop_front() : Expressions())) {
    parts.push_back(argument.value);
  }
  ir::Value* message =
      parts.empty()
          ? emitter.constant("")
          : emit_str(emitter, parts.size() == 1 ? parts[0] : emitter.builder.tuple(parts));
  raise_exception(emitter, message, path != nullptr ? path->name : "__main__." + (*defined)->name);
}

void emit_assert(Emitter& emitter, const Statement& statement) {
  const auto fail = [&] {
    raise_exception(emitter,
                    statement.operands[1] != nullptr
                        ? emit_str(emitter, emit(emitter, statement[1]))
                        : emitter.constant(std::string(emitter.tree.text(statement[0].span))),
                    "AssertionError");
  };
  emit_branch(emitter, emit_condition(emitter, statement[0]), [] {}, fail);
}

void emit_return(Emitter& emitter, const Expression* written) {
  const bool declines =
      emitter.fall_back && written != nullptr && path_of(emitter, *written) == "NotImplemented";
  ir::Value* value = declines ? emitter.fall_back(emitter)
                     : written != nullptr
                         ? emit(emitter, *written, emitter.result.value_or(ir::TypeKind::Any))
                         : emitter.constant({});
  if (emitter.result && emitter.is_loose) {
    value = as_annotated(emitter, value, *emitter.result);
  } else if (emitter.result) {
    value = emitter.convert(value, *emitter.result, "the result");
  } else {
    value = with_optional_gradients(emitter, value);
  }
  close_contexts(emitter, 0);
  emitter.leave(ExitKind::Return, value);
}

bool is_inert_context(Emitter& emitter, const Expression& context) {
  return context.is(ExpressionKind::Call) &&
         llvm::is_contained(inert_contexts, last_part(path_of(emitter, context[0])));
}

void emit_with(Emitter& emitter, const Statement& statement) {
  const std::size_t outer = emitter.contexts.size();
  Mode mode = emitter.mode;
  for (Expressions items = statement.operands; !items.empty(); items = items.drop_front(2)) {
    const At at(emitter, items[0]->span);
    const llvm::SaveAndRestore so_far(emitter.mode, mode);
    ir::Value* entered = nullptr;
    const bool sets_gradients = enter_gradient_mode(emitter, *items[0]);
    if (const std::optional<Mode> inner = mode_within(emitter, *items[0])) {
      mode = *inner;
    } else if (!sets_gradients && !is_inert_context(emitter, *items[0])) {
      ir::Value* object = emit(emitter, *items[0]);
      entered = try_call_method(emitter, "__enter__", {object});
      if (entered == nullptr || find_method(emitter, object->type, "__exit__") == nullptr) {
        emitter.fail("'with' needs an object that has __enter__ and __exit__");
      }
      emitter.contexts.push_back(object);
    }
    if (items[1] != nullptr) {
      emit_store(emitter, *items[1], entered != nullptr ? entered : emitter.constant({}));
    }
  }

  emit_in_mode(emitter, mode, [&] { emit_statements(emitter, statement.body); });
  if (emitter.is_reachable) {
    close_contexts(emitter, outer);
  }
  emitter.contexts.resize(outer);
}

void emit_statement(Emitter& emitter, const Statement& statement) {
  const At at(emitter, statement.span);
  switch (statement.kind) {
    case StatementKind::Expression:
      if (!statement[0].is(ExpressionKind::Literal) && !statement[0].is(ExpressionKind::Ellipsis)) {
        emit(emitter, statement[0]);
      }
      return;
    case StatementKind::Assign:
      return emit_assignment(emitter, statement);
    case StatementKind::Annotate:
      return emit_annotated_assignment(emitter, statement);
    case StatementKind::Augment:
      return emit_augmented_assignment(emitter, statement);
    case StatementKind::Delete:
      return emit_deletion(emitter, statement);
    case StatementKind::Return:
      return emit_return(emitter, statement.operands[0]);
    case StatementKind::Raise:
      return emit_raise(emitter, statement.operands[0]);
    case StatementKind::Assert:
      return emit_assert(emitter, statement);
    case StatementKind::Pass:
      return;
    case StatementKind::Break:
    case StatementKind::Continue:
      return emit_loop_exit(emitter, statement);
    case StatementKind::If:
      return emit_branch(
          emitter, emit_condition(emitter, statement[0]),
          [&] { emit_statements(emitter, statement.body); },
          [&] { emit_statements(emitter, statement.otherwise); });
    case StatementKind::While:
      return emit_while(emitter, statement);
    case StatementKind::For:
      return emit_for(emitter, statement);
    case StatementKind::With:
      return emit_with(emitter, statement);
    case StatementKind::Import:
      for (const Import& import : statement.imports) {
        emitter.variables.set(import.name, {emitter.scope.absolute(import.path)});
      }
      return;
    case StatementKind::Function:
      if (!emitter.is_loose) {
        emitter.fail("a nested function is not supported; define it at the top level");
      }
      return emitter.variables.set(statement.name, {Closure{&statement, &emitter}});
    case StatementKind::Class:
      emitter.fail("a nested class is not supported; define it at the top level");
    case StatementKind::Try:
      emitter.fail("'try' is not supported");
    case StatementKind::Unsupported:
      emitter.fail("{} is not supported", statement.name);
  }
}

void bind_parameters(Emitter& emitter, const ScriptFunction& function,
                     const ir::Schema& signature) {
  llvm::ArrayRef<ParameterSyntax> names = function.definition->parameters;
  if (function.owner != nullptr && names.size() > signature.parameters.size()) {
    emitter.variables.set(names.front().name, {function.owner});  // A class method's `cls`.
    names = names.drop_front();
  }
  if (names.size() != signature.parameters.size()) {
    emitter.fail("an overload must have as many parameters as its definition");
  }

  ir::Block& body = emitter.builder.block();
  for (const auto [syntax, parameter] : llvm::zip(names, signature.parameters)) {
    ir::Value* input = body.add_input(parameter.type);
    input->name = syntax.name;
    if (parameter.spelling == "ScalarType") {
      emitter.dtypes.insert(input);
    }
    emitter.variables.set(syntax.name, {input, parameter.type, parameter.type});
  }
  if (function.owner != nullptr && function.header->name == "__init__" && !names.empty()) {
    emitter.new_object = body.input(0);
  }
}

// Brings what each `return` gives to that one type.
ir::Type infer_result(Emitter& emitter, ir::Block& body) {
  const std::vector<ir::Node*> exits = emitter.exits.returns(body);
  std::optional<ir::Type> result;
  for (const ir::Node* exit : exits) {
    const ir::Type& type = exit->input(0)->type;
    const ir::Type earlier = result.value_or(type);
    result = meet(emitter, earlier, type, emitter.result);
    if (!result) {
      fail_at(exit->location, "this returns {}, but an earlier line returns {}; annotate a Union",
              annotation_of(type), annotation_of(earlier));
    }
  }
  for (ir::Node* exit : exits) {
    const llvm::SaveAndRestore before_exit(emitter.builder, ir::Builder(*exit));
    exit->set_input(0, emitter.convert(exit->input(0), *result, "the result"));
  }
  return result.value_or(emitter.result.value_or(ir::TypeKind::None));
}

}  // namespace

void raise_exception(Emitter& emitter, ir::Value* message, std::string_view name) {
  const bool is_qualified = name.find('.') != std::string_view::npos;
  emitter.apply(
      "prim::RaiseException",
      {message, emitter.constant(fmt::format("{}{}", is_qualified ? "" : "builtins.", name))});
  emitter.leave(ExitKind::Unreachable);
}

void emit_statements(Emitter& emitter, Statements statements) {
  for (const Statement* statement : statements) {
    try {
      if (emitter.is_reachable) {
        emit_statement(emitter, *statement);
      }
    } catch (const FailsWhenReached& failure) {
      const At at(emitter, statement->span);
      raise_exception(emitter, emitter.constant(failure.message), "NotImplementedError");
    }
  }
}

void close_contexts(Emitter& emitter, std::size_t kept) {
  for (ir::Value* object : llvm::reverse(llvm::drop_begin(emitter.contexts, kept))) {
    if (object->type.is(ir::TypeKind::Bool)) {
      emitter.apply("prim::ExitGradMode", {object});
      continue;
    }
    ir::Value* none = emitter.constant({});
    try_call_method(emitter, "__exit__", {object, none, none, none});
  }
}

void emit_body(Emitter& emitter, const ScriptFunction& function, const ir::Schema& signature) {
  const At at(emitter, function.header->span);
  if (!signature.results.empty()) {
    emitter.result = signature.results.front().type;
  }
  bind_parameters(emitter, function, signature);
  emit_bound_body(emitter, *function.header, function.definition->body);
  erase_unused_gradients(emitter.builder.block().graph());
}

void emit_bound_body(Emitter& emitter, const Statement& header, Statements statements) {
  if (emitter.scope.is_decorated(header, "unused")) {
    const std::string message = fmt::format("'{}' is marked @torch.jit.unused", header.name);
    raise_exception(emitter, emitter.constant(message), "RuntimeError");
    emitter.result = emitter.result.value_or(ir::TypeKind::Tensor);
  }
  for (const Expression* decorator : header.decorators) {
    const At at_decorator(emitter, decorator->span);
    enter_gradient_mode(emitter, *decorator);
    emitter.mode = mode_within(emitter, *decorator).value_or(emitter.mode);
  }
  emit_in_mode(emitter, emitter.mode, [&] { emit_statements(emitter, statements); });
  if (emitter.is_reachable) {
    if (emitter.result && !emitter.is_loose &&
        !ir::is_subtype(ir::TypeKind::None, *emitter.result)) {
      emitter.fail("'{}' must return {}, but can reach its end without a 'return'", header.name,
                   annotation_of(*emitter.result));
    }
    emit_return(emitter, nullptr);
  }

  ir::Block& body = emitter.builder.block();
  emitter.exits.lower(
      body, emitter.result && !emitter.is_loose ? *emitter.result : infer_result(emitter, body));
}

}  // namespace taper::frontend
