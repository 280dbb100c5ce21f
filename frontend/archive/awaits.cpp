#include "frontend/archive/awaits.h"

#include <set>

#include <llvm/ADT/SetVector.h>

#include "frontend/emit/branches.h"
#include "frontend/emit/statements.h"
#include "ir/kept_types.h"

namespace taper::frontend {
namespace {

void find_names(const Expression* expression, std::set<std::string_view>& names) {
  if (expression == nullptr) {
    return;
  }
  if (expression->is(ExpressionKind::Name)) {
    names.insert(expression->text);
  }
  for (const Expression* operand : expression->operands) {
    find_names(operand, names);
  }
}

void find_names(const Statement& statement, std::set<std::string_view>& names) {
  for (const Expression* operand : statement.operands) {
    find_names(operand, names);
  }
  for (const Statement* inner :
       llvm::concat<const Statement* const>(statement.body, statement.otherwise)) {
    find_names(*inner, names);
  }
}

ir::Value* make_await(Emitter& emitter, std::int64_t number, ir::Value* variables,
                      ir::Value* cell) {
  const ir::Type type = ir::Type::tuple({ir::TypeKind::Int, ir::TypeKind::Any, cell->type});
  return emitter.builder
      .insert({ir::NodeKind::TupleConstruct}, {emitter.constant(number), variables, cell}, {type})
      .output();
}

}  // namespace

ir::Value* Awaits::defer(Emitter& emitter, const Statement& nested) {
  auto graph = std::make_unique<ir::Graph>();
  Emitter inner(emitter.scope, emitter.tree, *graph);
  const At at(inner, nested.span);

  std::set<std::string_view> mentioned;
  find_names(nested, mentioned);
  std::vector<std::string_view> names;
  std::vector<ir::Value*> values;
  for (const std::string_view name : mentioned) {
    const Variable* variable = emitter.variables.find(name);
    if (variable != nullptr && variable->value() != nullptr) {
      names.push_back(name);
      values.push_back(emitter.read(*variable));
    } else if (variable != nullptr && std::holds_alternative<Overloads>(variable->meaning)) {
      inner.variables.set(name, *variable);
    }
  }
  ir::Value* variables = emitter.builder.tuple(values);
  ir::Value* given =
      inner.builder.cast(graph->body().add_input(ir::TypeKind::Any), variables->type);
  for (const auto [name, value] : llvm::zip(names, inner.builder.unpack_tuple(given))) {
    inner.variables.set(name, {value, value->type});
  }

  emit_statements(inner, nested.body);
  const auto returns = inner.exits.returns(graph->body());
  if (returns.size() != 1) {
    throw FailsWhenReached{"the function of this await cannot run"};
  }
  const ir::Type result = returns.front()->input(0)->type;
  inner.exits.lower(graph->body(), result);
  ir::keep_widened_types(*graph, result, ir::overloads_in(emitter.environment().operators));
  const ir::Schema signature{
      .name = "deferred", .parameters = {{"variables"}}, .results = {{.type = result}}};
  functions_.emplace_back(signature, emitter.builder.location, std::move(graph));
  return make_await(emitter, std::ssize(functions_) - 1, variables,
                    emitter.builder.list(result, {}));
}

ir::Value* Awaits::ready(Emitter& emitter, ir::Value* result) {
  return make_await(emitter, -1, emitter.constant({}), emitter.builder.list(result->type, result));
}

ir::Value* Awaits::wait(Emitter& emitter, ir::Value* await) {
  const llvm::ArrayRef<ir::Type> types = await->type.elements();
  if (!await->type.is(ir::TypeKind::Tuple) || types.size() != 3 ||
      !types[0].is(ir::TypeKind::Int) || !types[2].is(ir::TypeKind::List)) {
    emitter.fail("{} cannot be waited for", annotation_of(await->type));
  }
  const bool is_made_here =
      await->node() != nullptr && await->node()->kind == ir::NodeKind::TupleConstruct;
  const Value* number = is_made_here ? ir::constant_of(await->node()->input(0)) : nullptr;
  const bool is_known =
      number != nullptr && number->to_int() >= 0 && number->to_int() < std::ssize(functions_);

  const llvm::ArrayRef<ir::Value*> parts = emitter.builder.unpack_tuple(await);
  ir::Value* zero = emitter.constant(0);
  const auto run = [&] {
    ir::Value* result = is_known
                            ? emitter.builder.call(functions_[number->to_int()], parts[1])
                            : emitter.builder.call(dispatcher(emitter.scope, types[2].element()),
                                                   parts.drop_back());
    emitter.apply("aten::append", {parts[2], result});
  };
  emit_branch(emitter, {emitter.apply("aten::eq", {emitter.apply("aten::len", parts[2]), zero})},
              run, [] {});
  return emitter.apply("aten::__getitem__", {parts[2], zero});
}

const ir::Function& Awaits::dispatcher(ModuleScope& scope, const ir::Type& result) {
  for (const ir::Function& known : dispatchers_) {
    if (known.signature().results.front().type == result) {
      return known;
    }
  }
  const ir::Schema signature{.name = "wait",
                             .parameters = {{"number", ir::TypeKind::Int}, {"variables"}},
                             .results = {{.type = result}}};
  return dispatchers_.emplace_back(signature, Location(), [this, &scope, result] {
    const std::scoped_lock lock(scope.mutex());
    return emit_dispatcher(scope, result);
  });
}

std::unique_ptr<ir::Graph> Awaits::emit_dispatcher(ModuleScope& scope,
                                                   const ir::Type& result) const {
  auto graph = std::make_unique<ir::Graph>();
  Emitter emitter(scope, scope.tree(), *graph);
  ir::Value* number = graph->body().add_input(ir::TypeKind::Int);
  ir::Value* variables = graph->body().add_input(ir::TypeKind::Any);
  for (const auto [index, function] : llvm::enumerate(functions_)) {
    if (function.signature().results.front().type == result && !reaches_dispatcher(function)) {
      const auto run = [&, &callee = function] {
        emitter.leave(ExitKind::Return, emitter.builder.call(callee, variables));
      };
      emit_branch(emitter, {emitter.apply("aten::eq", {number, emitter.constant(index)})}, run,
                  [] {});
    }
  }
  raise_exception(emitter,
                  emitter.constant("an await that waits for an earlier one is not supported here"),
                  "NotImplementedError");
  emitter.exits.lower(graph->body(), result);
  return graph;
}

// That would be recursion.
bool Awaits::reaches_dispatcher(const ir::Function& function) const {
  llvm::SetVector<const ir::Function*> reached;
  reached.insert(&function);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    if (llvm::any_of(dispatchers_,
                     [&](const ir::Function& one) { return &one == reached[next]; })) {
      return true;
    }
    ir::walk(reached[next]->graph().body(), [&](const ir::Node& node) {
      if (node.kind == ir::NodeKind::Call) {
        reached.insert(node.callee);
      }
    });
  }
  return false;
}

}  // namespace taper::frontend
