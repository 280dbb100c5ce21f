#include "frontend/scope/functions.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringSet.h>

#include "frontend/emit/promoted.h"
#include "frontend/emit/statements.h"
#include "frontend/scope/annotations.h"
#include "frontend/scope/classes.h"
#include "frontend/scope/constants.h"
#include "frontend/syntax/parser.h"
#include "ir/kept_types.h"

namespace taper::frontend {
namespace {

ir::Parameter read_parameter(ModuleScope& scope, const ParameterSyntax& syntax,
                             const Expression* annotation, const Expression* default_value) {
  if (syntax.is_variadic) {
    fail_at(scope.tree().locate(syntax.span),
            "a variable number of arguments is not supported; take a list or a dict");
  }
  ir::Parameter parameter = annotation != nullptr
                                ? read_annotation(scope, scope.tree(), *annotation)
                                : ir::Parameter{.type = ir::TypeKind::Tensor};
  parameter.name = syntax.name;
  parameter.is_keyword_only = syntax.is_keyword_only;
  if (default_value == nullptr) {
    return parameter;
  }

  const std::uint32_t position = default_value->span.begin;
  if (default_value->is(ExpressionKind::Literal) && default_value->literal.is_none()) {
    parameter.type = ir::Type::optional(parameter.type);
  }
  if (annotation != nullptr && parameter.list_size == 0) {
    parameter.default_value = evaluate(scope, *default_value, position, parameter.type).value;
    return parameter;
  }

  const TypedValue given = evaluate(scope, *default_value, position, std::nullopt);
  parameter.default_value = given.value;
  if (annotation == nullptr && !given.value.is_none()) {
    parameter.type = given.type;  // It is no tensor, which is what no annotation usually means.
  } else if (ir::is_subtype(given.type, ir::TypeKind::Number)) {
    const bool is_real = ir::without_none(parameter.type).element().is(ir::TypeKind::Float);
    const Value item = is_real ? Value(given.value.to_float()) : given.value;
    parameter.default_value = Value::list(std::vector(parameter.list_size, item));
  } else {
    parameter.default_value = evaluate(scope, *default_value, position, parameter.type).value;
  }
  return parameter;
}

void check_settings(ModuleScope& scope) {
  if (const Expression* call = scope.changes().global_setting()) {
    fail_at(scope.tree().locate(call->span),
            "{} is not supported, since the file is read but not run; give each new tensor its "
            "dtype and device",
            scope.path_of((*call)[0], call->span.begin));
  }
}

// One from outside the file is taken to leave its function as it is. One that the file defines
// would have to be run to find out, unless Taper knows it by its name.
void check_decorators(ModuleScope& scope, const Statement& header) {
  for (const Expression* decorator : header.decorators) {
    const Expression& name = decorator->is(ExpressionKind::Call) ? (*decorator)[0] : *decorator;
    const std::optional<Global> global = scope.resolve(name, decorator->span.begin);
    const bool is_known =
        llvm::is_contained({"register_decomposition", "register_derivative"}, name.text) ||
        name.text == "out_wrapper" || is_promoting_decorator(name.text);
    if (global && !std::holds_alternative<Path>(*global) && !is_known) {
      fail_at(scope.tree().locate(name.span),
              "a decorator that the file defines is not supported, since the file is not run");
    }
  }
}

}  // namespace

void check_compilable(ModuleScope& scope, const Statement& header) {
  check_settings(scope);
  check_decorators(scope, header);
}

std::vector<const Expression*> annotations_of(SyntaxTree& tree, const Statement& header,
                                              std::size_t implicit_count) {
  std::vector<const Expression*> annotations;
  for (const ParameterSyntax& parameter : header.parameters) {
    const bool has_comment = parameter.annotation == nullptr && !parameter.type_comment.empty();
    annotations.push_back(has_comment ? &parse_fragment(tree, parameter.type_comment)
                                      : parameter.annotation);
  }
  annotations.push_back(header.operands[0]);
  if (header.type_comment.empty()) {
    return annotations;
  }

  const SignatureComment comment = parse_signature_comment(tree, header.type_comment);
  const std::size_t count = comment.parameters.size();
  if (count != 0 && count != header.parameters.size() &&
      count + implicit_count != header.parameters.size()) {
    fail_at(tree.locate(header.type_comment), "the type comment has {} types for {} parameters",
            count, header.parameters.size() - implicit_count);
  }
  std::vector<const Expression*> commented = comment.parameters;
  commented.push_back(comment.result);
  for (auto&& [annotation, other] :
       llvm::zip(llvm::reverse(annotations), llvm::reverse(commented))) {
    annotation = annotation != nullptr ? annotation : other;
  }
  return annotations;
}

std::unique_ptr<ir::Graph> emit_function(const ScriptFunction& function,
                                         const ir::Schema& signature, const Mode& mode) {
  ModuleScope& scope = function.home;
  auto graph = std::make_unique<ir::Graph>();
  Emitter emitter(scope, scope.tree(), *graph);
  emitter.mode = mode;
  emit_body(emitter, function, signature);
  if (!scope.is_built_in()) {
    const ir::Type& result =
        signature.results.empty() ? graph->body().output()->type : signature.results.front().type;
    ir::keep_widened_types(*graph, result, ir::overloads_in(scope.environment().operators));
  }
  return graph;
}

bool takes_self(const ScriptFunction& function) {
  const ModuleScope& scope = function.home;
  return function.owner != nullptr && !scope.is_decorated(*function.header, "staticmethod") &&
         !scope.is_decorated(*function.header, "classmethod");
}

ir::Schema read_signature(const ScriptFunction& function) {
  ModuleScope& scope = function.home;
  const Statement& header = *function.header;
  const bool has_self = takes_self(function);
  const bool has_class = function.owner != nullptr && scope.is_decorated(header, "classmethod");
  if ((has_self || has_class) && header.parameters.empty()) {
    fail_at(scope.tree().locate(header.span), "a method needs a first parameter, such as 'self'");
  }
  const auto annotations = annotations_of(scope.tree(), header, has_self || has_class ? 1 : 0);

  ir::Schema signature{.name = std::string(header.name)};
  llvm::StringSet<> names;
  for (const auto [index, syntax] : llvm::enumerate(header.parameters)) {
    if (!names.insert(syntax.name).second) {
      fail_at(scope.tree().locate(syntax.span), "there are two parameters '{}'", syntax.name);
    }
    if (index == 0 && has_self) {
      signature.parameters.push_back({std::string(syntax.name), read_class(*function.owner).type});
    } else if (index > 0 || !has_class) {
      const auto& defined = function.definition->parameters;
      const Expression* default_value =
          index < defined.size() ? defined[index].default_value : nullptr;
      // The default of an overloaded body is only for the signatures that it suits.
      const ir::Parameter bare = read_parameter(scope, syntax, annotations[index], nullptr);
      const bool is_for_another =
          function.definition != &header && default_value != nullptr &&
          default_value->is(ExpressionKind::Literal) && !default_value->literal.is_none() &&
          !ir::has_type(default_value->literal, bare.type) &&
          (!is_number(default_value->literal) ||
           (bare.list_size == 0 &&
            !ir::is_subtype(ir::without_none(bare.type), ir::TypeKind::Number)));
      signature.parameters.push_back(
          default_value == nullptr || is_for_another
              ? bare
              : read_parameter(scope, syntax, annotations[index], default_value));
    }
  }
  if (annotations.back() != nullptr) {
    signature.results.push_back(read_annotation(scope, scope.tree(), *annotations.back()));
  }
  return signature;
}

const ir::Function& compile(ScriptFunction& function) {
  ModuleScope& scope = function.home;
  if (function.compiled) {
    return *function.compiled;
  }
  const Location location = scope.tree().locate(function.header->span);
  const Nesting nesting = scope.nest(location);
  if (function.is_compiling) {
    fail_at(location, "recursion is not supported: '{}' calls itself", function.header->name);
  }
  function.is_compiling = true;
  const auto when_done = llvm::make_scope_exit([&] { function.is_compiling = false; });

  check_compilable(scope, *function.header);
  ir::Schema signature = read_signature(function);
  if (scope.is_built_in() && !signature.results.empty() && function.owner == nullptr) {
    function.compiled = std::make_unique<ir::Function>(signature, location, [&scope, &function] {
      const std::scoped_lock lock(scope.mutex());
      return emit_function(function, function.compiled->signature());
    });
    return *function.compiled;
  }

  std::unique_ptr<ir::Graph> graph = emit_function(function, signature);
  if (signature.results.empty()) {
    signature.results.push_back({.type = graph->body().output()->type});
  }
  function.compiled =
      std::make_unique<ir::Function>(std::move(signature), location, std::move(graph));
  scope.files().functions_compiled[function.compiled.get()] = &function;
  return *function.compiled;
}

std::vector<const ir::Function*> compile(const Overloads& overloads) {
  std::vector<const ir::Function*> functions;
  for (ScriptFunction* function : overloads) {
    functions.push_back(&compile(*function));
  }
  return functions;
}

}  // namespace taper::frontend
