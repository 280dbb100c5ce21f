#include "frontend/emit/specialized.h"

#include <algorithm>
#include <utility>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/emit/conditions.h"
#include "frontend/emit/displays.h"
#include "frontend/emit/expressions.h"
#include "frontend/emit/gradients.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/names.h"
#include "frontend/emit/operators.h"
#include "frontend/emit/promoted.h"
#include "frontend/emit/statements.h"
#include "frontend/scope/annotations.h"
#include "frontend/scope/functions.h"
#include "ir/kept_types.h"

namespace taper::frontend {
namespace {

// For each parameter, what the call gives it, if anything. `*rest` gets a tuple.
std::vector<std::optional<Meaning>> assign_arguments(Emitter& emitter, const Statement& definition,
                                                     llvm::ArrayRef<GivenArgument> arguments) {
  const std::vector<ParameterSyntax>& parameters = definition.parameters;
  std::vector<std::optional<Meaning>> given(parameters.size());
  const auto rest = std::ranges::find_if(parameters, &ParameterSyntax::is_variadic);
  std::vector<ir::Value*> extra;
  for (const auto [index, argument] : llvm::enumerate(arguments)) {
    const bool has_place = index < parameters.size() && !parameters[index].is_keyword_only;
    const auto found = !argument.keyword.empty()
                           ? std::ranges::find(parameters, argument.keyword, &ParameterSyntax::name)
                       : has_place ? parameters.begin() + static_cast<std::ptrdiff_t>(index)
                                   : rest;
    if (found == parameters.end()) {
      emitter.fail("cannot call {}: it has no parameter {}", definition.name,
                   argument.keyword.empty() ? fmt::format("for argument {}", index + 1)
                                            : fmt::format("'{}'", argument.keyword));
    }
    if (found == rest) {
      extra.push_back(value_of(emitter, argument.meaning));
    } else if (std::exchange(given[found - parameters.begin()], argument.meaning)) {
      emitter.fail("cannot call {}: argument '{}' is given twice", definition.name, found->name);
    }
  }

  for (auto&& [parameter, meaning] : llvm::zip(parameters, given)) {
    if (parameter.is_variadic) {
      meaning = emitter.builder.tuple(std::exchange(extra, {}));
    } else if (!meaning && parameter.default_value == nullptr) {
      emitter.fail("cannot call {}: argument '{}' is missing", definition.name, parameter.name);
    }
  }
  return given;
}

// A decomposition's own parameters have the schema's types, whatever their annotations say.
void bind_arguments(Emitter& inner, const Specializable& callee,
                    std::vector<std::optional<Meaning>> given, bool converts) {
  for (auto&& [index, parameter] : llvm::enumerate(callee.definition.parameters)) {
    const std::optional<ir::Type> type = annotated_type(callee, index);
    if (!given[index]) {
      given[index] = emit_meaning(inner, *parameter.default_value, type.value_or(ir::Type()));
    }
  }
  for (auto&& [index, parameter] : llvm::enumerate(callee.definition.parameters)) {
    Variable variable{*given[index]};
    if (ir::Value* value = variable.value()) {
      const std::optional<ir::Type> type = annotated_type(callee, index);
      value = type && converts ? as_annotated(inner, value, *type) : value;
      value->name = value->name.empty() ? parameter.name : value->name;
      variable = {value, value->type,
                  type && ir::is_subtype(value->type, *type) ? type : std::nullopt};
    }
    inner.variables.set(parameter.name, std::move(variable));
  }
}

// What the emitter knows of values holds in the callee, whose values are in the same graph.
void swap_knowledge(Emitter& first, Emitter& second) {
  std::swap(first.settled, second.settled);
  std::swap(first.module_constants, second.module_constants);
  std::swap(first.dtypes, second.dtypes);
  std::swap(first.maybe_numbers, second.maybe_numbers);
  std::swap(first.steps, second.steps);
}

ir::Value* emit_specialized(Emitter& emitter, const Specializable& callee,
                            llvm::ArrayRef<GivenArgument> arguments,
                            std::function<ir::Value*(Emitter&)> fall_back) {
  const Statement& definition = callee.definition;
  bool is_untracked = false;
  bool& is_running = callee.function != nullptr ? callee.function->is_compiling : is_untracked;
  if (is_running) {
    emitter.fail("recursion is not supported: '{}' is called while it is running", definition.name);
  }
  const llvm::SaveAndRestore running(is_running, true);
  check_compilable(callee.scope, definition);
  std::vector<std::optional<Meaning>> given = assign_arguments(emitter, definition, arguments);

  // A `return` needs a block to leave.
  ir::Node& holder = emitter.builder.insert({ir::NodeKind::FusionGroup}, {}, {});
  ir::Block& body = holder.add_block();
  Emitter inner(callee.scope, callee.tree, body.graph(), callee.position);
  inner.builder = ir::Builder(body);
  inner.builder.location = callee.tree.locate(definition.span);
  const bool is_outermost = static_cast<bool>(fall_back);
  if (!is_outermost) {
    inner.builder.location.caller =
        std::make_shared<const CallSite>(CallSite{emitter.builder.location});
  }
  inner.is_loose = emitter.is_loose;
  inner.mode = emitter.mode;
  inner.fall_back = std::move(fall_back);
  inner.variables = callee.definer != nullptr ? callee.definer->variables : Variables();
  inner.result = annotated_type(callee, definition.parameters.size());
  swap_knowledge(emitter, inner);
  const auto give_back = llvm::make_scope_exit([&] { swap_knowledge(emitter, inner); });

  const At at(inner, definition.span);
  bind_arguments(inner, callee, std::move(given), !is_outermost);
  ir::Value* result_dtype = promote_parameters(inner, definition);
  emit_bound_body(inner, definition, definition.body);
  ir::Value* result =
      result_dtype != nullptr ? with_dtype(inner, body.output(), result_dtype) : body.output();

  while (!body.empty()) {
    body.begin()->move_before(holder);
  }
  holder.erase();
  return result;
}

// An operator has no way to give None for a tensor, so that becomes an empty one.
ir::Value* as_result(Emitter& emitter, ir::Value* value, const ir::Type& type) {
  if (type.is(ir::TypeKind::Tensor) && ir::is_subtype(ir::TypeKind::None, value->type)) {
    const auto empty = [&] { return emitter.apply("aten::empty", {emitter.constant(0)}); };
    return value->type.is(ir::TypeKind::None)
               ? empty()
               : emit_choice(emitter,
                             {emitter.apply("aten::__is__", {value, emitter.constant({})})}, empty,
                             [&] { return present(emitter, value); });
  }
  if (type.is(ir::TypeKind::Tuple) && value->type.is(ir::TypeKind::Tuple) &&
      type.elements().size() == value->type.elements().size()) {
    std::vector<ir::Value*> items = unpack_tuple(emitter, value);
    for (auto&& [item, part] : llvm::zip(items, type.elements())) {
      item = as_result(emitter, item, part);
    }
    return emitter.builder.tuple(items);
  }
  return emitter.convert(value, type, "the result");
}

Specializable specializable(ScriptFunction& function) {
  return {*function.definition,     function.home, function.home.tree(),
          ModuleScope::end_of_file, nullptr,       &function};
}

}  // namespace

std::optional<Specializable> as_specializable(const Emitter& emitter, const Meaning& callee) {
  if (const auto* closure = std::get_if<Closure>(&callee)) {
    const Emitter& definer = *closure->definer;
    return Specializable{*closure->definition, definer.scope, definer.tree, definer.position,
                         &definer};
  }
  const auto* overloads = std::get_if<Overloads>(&callee);
  if (!emitter.is_loose || overloads == nullptr || overloads->size() > 1 ||
      overloads->front()->owner != nullptr) {
    return std::nullopt;
  }
  return specializable(*overloads->front());
}

std::optional<ir::Type> annotated_type(const Specializable& function, std::size_t index) {
  const Expression* annotation = annotations_of(function.tree, function.definition, 0)[index];
  try {
    return annotation != nullptr
               ? std::optional(read_annotation(function.scope, function.tree, *annotation).type)
               : std::nullopt;
  } catch (const Error& error) {
    return error.kind() == ErrorKind::Compile ? std::optional<ir::Type>() : throw;
  }
}

ir::Value* call_specialized(Emitter& emitter, const Specializable& callee, Expressions written) {
  std::vector<GivenArgument> arguments;
  for (const Expression* argument : written) {
    const bool has_keyword = argument->is(ExpressionKind::Keyword);
    if (!argument->is(ExpressionKind::Starred)) {
      const Expression& value = has_keyword ? (*argument)[0] : *argument;
      arguments.push_back({emit_meaning(emitter, value), has_keyword ? argument->text : ""});
      check_defined(emitter, value, arguments.back().meaning);
      continue;
    }
    // A list fills the positions that are left.
    ir::Value* items = present(emitter, emit(emitter, (*argument)[0]));
    if (items->type.is(ir::TypeKind::List)) {
      const auto needs_one = [](const ParameterSyntax& each) {
        return !each.is_keyword_only && each.default_value == nullptr;
      };
      const auto count =
          static_cast<std::size_t>(llvm::count_if(callee.definition.parameters, needs_one));
      items = adapt(emitter, items,
                    ir::Type::tuple(std::vector(count - std::min(count, written.size() - 1),
                                                items->type.element())));
    }
    if (!items->type.is(ir::TypeKind::Tuple)) {
      emitter.fail("{} cannot be spread over arguments", annotation_of(items->type));
    }
    std::ranges::transform(unpack_tuple(emitter, items), std::back_inserter(arguments),
                           [](ir::Value* item) { return GivenArgument{item}; });
  }
  return call_specialized(emitter, callee, arguments);
}

ir::Value* call_specialized(Emitter& emitter, const Specializable& callee,
                            llvm::ArrayRef<GivenArgument> arguments) {
  return emit_specialized(emitter, callee, arguments, {});
}

std::unique_ptr<ir::Graph> emit_decomposition(ScriptFunction& function, const Operator& op,
                                              llvm::ArrayRef<std::optional<std::string>> keywords,
                                              const Operator* otherwise) {
  auto graph = std::make_unique<ir::Graph>();
  Emitter emitter(function.home, function.home.tree(), *graph);
  emitter.is_loose = true;
  const At at(emitter, function.header->span);
  const ir::Type type = return_type_of(op);

  const auto fall_back = [&](Emitter& there) -> ir::Value* {
    if (otherwise == nullptr) {
      there.apply("aten::_assert",
                  {there.constant(false),
                   there.constant("its decomposition does not handle these arguments")});
      return there.builder.insert({ir::NodeKind::Uninitialized}, {}, {type}).output();
    }
    const llvm::ArrayRef<ir::Value*> results =
        there.builder.apply(*otherwise, graph->body().inputs()).outputs();
    return results.size() == 1 ? results.front()
           : results.empty()   ? there.constant({})
                               : there.builder.tuple(results);
  };

  std::vector<GivenArgument> arguments;
  Condition is_handled{emitter.constant(true)};
  for (const auto [parameter, keyword] : llvm::zip(op.parameters, keywords)) {
    ir::Value* input = graph->body().add_input(parameter.type);
    input->name = parameter.name;
    if (parameter.spelling.starts_with("ScalarType")) {
      emitter.dtypes.insert(input);
    }
    if (keyword) {
      arguments.push_back({input, *keyword});
    } else {
      const TokenKind test = parameter.default_value->is_none() ? TokenKind::Is : TokenKind::Equal;
      ir::Value* is_default = emit_comparison(
          emitter, test, input, emitter.builder.constant(*parameter.default_value, parameter.type));
      is_handled.value = emitter.apply("aten::__and__", {is_handled.value, is_default});
    }
  }
  graph->body().add_output(emit_choice(
      emitter, is_handled,
      [&] {
        return as_result(emitter,
                         emit_specialized(emitter, specializable(function), arguments, fall_back),
                         type);
      },
      [&] { return fall_back(emitter); }));
  erase_unused_gradients(*graph);
  ir::keep_widened_types(*graph, type, ir::overloads_in(emitter.environment().operators));
  return graph;
}

}  // namespace taper::frontend
