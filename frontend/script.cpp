#include "frontend/script.h"

#include "frontend/emit/expressions.h"
#include "frontend/emit/specialized.h"
#include "frontend/scope/functions.h"
#include "frontend/scope/module_scope.h"
#include "frontend/syntax/parser.h"
#include "ir/kept_types.h"

namespace taper::frontend {
namespace {

DecoratorArgument describe_argument(ModuleScope& scope, const Expression& written,
                                    std::uint32_t position, std::size_t& size) {
  const Location location = scope.tree().locate(written.span);
  const Nesting nesting = scope.nest(location);
  if (++size > max_decorator_size) {
    fail_at(location, "the decorator's argument has more than {} items", max_decorator_size);
  }
  if (written.is(ExpressionKind::Keyword)) {
    DecoratorArgument argument = describe_argument(scope, written[0], position, size);
    argument.keyword = written.text;
    return argument;
  }
  if (const std::optional<Global> global = scope.resolve(written, position)) {
    if (const auto* const* constant = std::get_if<ModuleConstant*>(&*global)) {
      return describe_argument((*constant)->home, *(*constant)->expression, (*constant)->position,
                               size);
    }
    if (std::holds_alternative<Overloads>(*global)) {
      return {.kind = DecoratorArgument::Kind::Function,
              .name = std::string(written.text),
              .location = location};
    }
  }

  DecoratorArgument argument{.name = scope.path_of(written, position), .location = location};
  if (!argument.name.empty()) {
    argument.kind = DecoratorArgument::Kind::Name;
  } else if (written.is(ExpressionKind::Literal)) {
    argument.kind = DecoratorArgument::Kind::Constant;
    argument.constant = written.literal;
  } else if (written.is(ExpressionKind::List) || written.is(ExpressionKind::Tuple) ||
             (written.is(ExpressionKind::Unsupported) && !written.operands.empty())) {
    argument.kind = DecoratorArgument::Kind::List;
    for (const Expression* item : written.operands) {
      argument.items.push_back(describe_argument(scope, *item, position, size));
    }
  }
  return argument;
}

Definition describe_definition(ModuleScope& scope, const Statement& header) {
  const SyntaxTree& tree = scope.tree();
  const bool has_comment = !header.type_comment.empty();
  Definition definition{.name = std::string(header.name),
                        .is_return_annotated = has_comment || header.operands[0] != nullptr,
                        .location = tree.locate(header.span)};

  for (const Expression* written : header.decorators) {
    Decorator& decorator = definition.decorators.emplace_back(
        Decorator{.name = scope.decorator_name(*written), .location = tree.locate(written->span)});
    if (written->is(ExpressionKind::Call)) {
      for (const Expression* argument : written->operands.drop_front()) {
        std::size_t size = 0;
        decorator.arguments.push_back(
            describe_argument(scope, *argument, written->span.begin, size));
      }
    }
  }
  for (const ParameterSyntax& parameter : header.parameters) {
    const bool is_annotated =
        has_comment || parameter.annotation != nullptr || !parameter.type_comment.empty();
    definition.parameters.push_back({std::string(parameter.name), is_annotated,
                                     parameter.default_value != nullptr, parameter.is_keyword_only,
                                     parameter.is_variadic, tree.locate(parameter.span)});
  }
  return definition;
}

}  // namespace

struct Script::State {
  ModuleScope scope;
  std::vector<Definition> definitions;

  State(std::shared_ptr<const Source> source, const Environment& environment,
        const ImportFolders& folders, std::shared_ptr<std::recursive_mutex> mutex)
      : scope(std::move(source), environment, std::move(mutex), {}, folders) {
    for (const ScriptFunction* function : scope.definitions()) {
      definitions.push_back(describe_definition(scope, *function->header));
    }
  }

  ScriptFunction& function_of(const Definition& definition) const {
    return *scope.definitions()[&definition - definitions.data()];
  }
};

Script::Script(std::shared_ptr<const Source> source, const Environment& environment,
               const ImportFolders& folders, std::shared_ptr<std::recursive_mutex> mutex)
    : state_(std::make_unique<State>(std::move(source), environment, folders, std::move(mutex))) {}

Script::~Script() = default;

const Source& Script::source() const {
  return *state_->scope.tree().source();
}

const std::vector<Definition>& Script::definitions() const {
  return state_->definitions;
}

ir::Schema Script::signature(const Definition& definition) const {
  const std::scoped_lock lock(state_->scope.mutex());
  return read_signature(state_->function_of(definition));
}

std::optional<ir::Type> Script::annotation(const Definition& definition, std::size_t index) const {
  const std::scoped_lock lock(state_->scope.mutex());
  return annotated_type(
      {*state_->function_of(definition).header, state_->scope, state_->scope.tree()}, index);
}

std::unique_ptr<ir::Graph> Script::decomposition(
    const Definition& definition, const Operator& op,
    llvm::ArrayRef<std::optional<std::string>> keywords, const Operator* otherwise) const {
  const std::scoped_lock lock(state_->scope.mutex());
  return emit_decomposition(state_->function_of(definition), op, keywords, otherwise);
}

const ir::Function& Script::function(const Definition& definition) const {
  const std::scoped_lock lock(state_->scope.mutex());
  return compile(state_->function_of(definition));
}

std::vector<const ir::Function*> Script::functions(std::string_view name) const {
  const std::scoped_lock lock(state_->scope.mutex());
  const Global global = state_->scope.lookup(name);
  const auto* overloads = std::get_if<Overloads>(&global);
  return overloads != nullptr ? compile(*overloads) : std::vector<const ir::Function*>();
}

std::unique_ptr<ir::Graph> Script::compile_expression(std::shared_ptr<const Source> expression,
                                                      const ir::Type& expected,
                                                      llvm::ArrayRef<std::string> ints) const {
  const std::scoped_lock lock(state_->scope.mutex());
  const auto size = static_cast<std::uint32_t>(expression->text().size());
  SyntaxTree tree(std::move(expression));
  const Expression& parsed = parse_fragment(tree, {0, size});

  auto graph = std::make_unique<ir::Graph>();
  Emitter emitter(state_->scope, tree, *graph);
  for (const std::string& name : ints) {
    emitter.variables.set(name, {graph->body().add_input(ir::TypeKind::Int), ir::TypeKind::Int});
  }
  graph->body().add_output(emit_as(emitter, parsed, ir::without_facts(expected), "the argument"));
  ir::keep_widened_types(*graph, expected, ir::overloads_in(state_->scope.environment().operators));
  return graph;
}

}  // namespace taper::frontend
