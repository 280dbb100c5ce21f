#include "frontend/scope/module_scope.h"

#include <algorithm>
#include <utility>

#include <llvm/ADT/StringExtras.h>

#include "frontend/scope/known_constants.h"
#include "frontend/syntax/parser.h"

namespace taper::frontend {

bool is_main_guard(const Statement& statement) {
  return statement.is(StatementKind::If) && statement[0].is(ExpressionKind::Comparisons) &&
         statement[0][0].text == "__name__" && statement[0][1].symbol == TokenKind::Equal;
}

std::string_view last_part(std::string_view dotted_name) {
  return dotted_name.substr(dotted_name.rfind('.') + 1);
}

ModuleScope::ModuleScope(std::shared_ptr<const Source> source, const Environment& environment,
                         std::shared_ptr<std::recursive_mutex> mutex, Dialect dialect,
                         const ImportFolders& folders)
    : environment_(environment),
      mutex_(std::move(mutex)),
      dialect_(std::move(dialect)),
      tree_(std::move(source)),
      statements_(parse_file(tree_, dialect_.plain_words)),
      own_files_(std::make_unique<Files>(*this, folders)),
      files_(*own_files_),
      name_(files_.script_name()) {
  read(dialect_.adapt ? dialect_.adapt(tree_, statements_) : statements_);
}

ModuleScope::ModuleScope(std::shared_ptr<const Source> source, std::string name,
                         ModuleScope& script)
    : environment_(script.environment_),
      mutex_(script.mutex_),
      tree_(std::move(source)),
      statements_(parse_file(tree_)),
      files_(script.files_),
      name_(std::move(name)) {}

Global ModuleScope::lookup(std::string_view name, std::uint32_t position) const {
  return find(name, position).value_or(Path{std::string(name)});
}

std::optional<Global> ModuleScope::find(std::string_view name, std::uint32_t position) const {
  if (const auto found = bindings_.find(name); found != bindings_.end()) {
    const std::vector<Binding>& history = found->second;
    const auto later = std::ranges::lower_bound(history, position, {}, &Binding::position);
    if (later != history.begin()) {
      const Global& global = std::prev(later)->global;
      return std::holds_alternative<Path>(global) ? files_.follow(std::get<Path>(global)) : global;
    }
  }
  for (const std::string& module : llvm::reverse(starred_modules_)) {
    const std::string path = fmt::format("{}.{}", module, name);
    if (find_known_constant(path) || environment_.builtins.find(path, environment_.operators) ||
        llvm::is_contained(environment_.scripts.members(module), name)) {
      return Path{path};
    }
    Global global = name.starts_with('_') ? Path{path} : files_.member({module}, name);
    if (!std::holds_alternative<Path>(global) || std::get<Path>(global).name != path) {
      return global;
    }
  }
  return std::nullopt;
}

Path ModuleScope::absolute(const std::string& imported) const {
  // `from . import a` has the path `..a`, and `from .a import b` has `.a.b`.
  const llvm::StringRef rest = llvm::StringRef(imported).ltrim('.');
  std::size_t levels = imported.size() - rest.size();
  levels -= levels > 1 && !rest.contains('.') ? 1 : 0;
  llvm::SmallVector<llvm::StringRef> parts(llvm::split(name_, '.'));
  if (levels == 0 || levels > parts.size() || name_.empty()) {
    return {imported};
  }
  parts.pop_back_n(levels);
  parts.push_back(rest);
  return {llvm::join(parts, ".")};
}

std::string ModuleScope::qualified(std::string_view name) const {
  llvm::StringRef module = name_;
  module.consume_back(".__init__");
  return fmt::format("{}.{}", module.str(), name);
}

Location ModuleScope::change_to(const ModuleConstant& constant, std::uint32_t position) const {
  for (const ModuleScope* scope : files_.scopes()) {
    if (const std::optional<Span> span = scope->changes_.change_to(
            constant, constant.evaluated->value, scope == this ? position : end_of_file)) {
      return scope->tree_.locate(*span);
    }
  }
  return {};
}

Location ModuleScope::patch_of(const std::string& name, std::uint32_t position) const {
  for (const ModuleScope* scope : files_.scopes()) {
    const bool is_bare = scope != this && name.find('.') == std::string::npos;
    const std::optional<Span> span = scope->changes_.patch_of(is_bare ? qualified(name) : name);
    if (span && (scope != this || span->begin < position)) {
      return scope->tree_.locate(*span);
    }
  }
  return {};
}

std::optional<Global> ModuleScope::resolve(const Expression& expression,
                                           std::uint32_t position) const {
  llvm::SmallVector<std::string_view> attributes;
  const Expression* root = &expression;
  for (; root->is(ExpressionKind::Attribute); root = root->operands.front()) {
    attributes.push_back(root->text);
  }
  if (!root->is(ExpressionKind::Name)) {
    return std::nullopt;
  }

  Global global = lookup(root->text, position);
  for (const std::string_view attribute : llvm::reverse(attributes)) {
    if (!std::holds_alternative<Path>(global)) {
      return std::nullopt;
    }
    global = files_.member(std::get<Path>(global), attribute);
  }
  return global;
}

std::string ModuleScope::path_of(const Expression& expression, std::uint32_t position) const {
  const std::optional<Global> global = resolve(expression, position);
  const Path* path = global ? std::get_if<Path>(&*global) : nullptr;
  return path != nullptr ? path->name : "";
}

std::string ModuleScope::decorator_name(const Expression& decorator) const {
  const Expression& name = decorator.is(ExpressionKind::Call) ? decorator[0] : decorator;
  const std::string path = path_of(name, decorator.span.begin);
  return path.empty() ? std::string(tree_.text(name.span)) : path;
}

bool ModuleScope::is_decorated(const Statement& definition, std::string_view name) const {
  return std::ranges::any_of(definition.decorators, [&](const Expression* decorator) {
    return last_part(decorator_name(*decorator)) == name;
  });
}

std::vector<std::string> ModuleScope::names() const {
  return {bindings_.keys().begin(), bindings_.keys().end()};
}

void ModuleScope::bind(std::string_view name, Global global, const Statement& statement) {
  bindings_[name].push_back({statement.span.begin, std::move(global)});
}

void ModuleScope::read(Statements statements) {
  for (const Statement* statement : statements) {
    read(*statement);
    if (!is_built_in() && !statement->is(StatementKind::Try) &&
        !statement->is(StatementKind::With)) {
      changes_.run(*statement);
    }
  }
}

void ModuleScope::read(const Statement& statement) {
  switch (statement.kind) {
    case StatementKind::Import:
      return read_imports(statement);
    case StatementKind::Function:
      return read_function(statement);
    case StatementKind::Class:
      return read_class(statement);
    case StatementKind::Assign:
      for (const Expression* target : statement.operands.drop_front()) {
        read_assignment(*target, statement[0], nullptr, statement);
      }
      return;
    case StatementKind::Annotate:
      if (statement.operands[2] != nullptr) {
        read_assignment(statement[0], statement[2], &statement[1], statement);
      }
      return;
    case StatementKind::With:
      for (Expressions items = statement.operands; !items.empty(); items = items.drop_front(2)) {
        if (items[1] != nullptr) {
          forget(*items[1], statement);
        }
      }
      return read(statement.body);
    case StatementKind::Try:
      // A handler is for what went wrong, such as a missing module.
      return read(statement.body);
    default:
      return read_unsure(&statement);
  }
}

// Statements that may or may not run. Imports count, since they mean the same whenever they do.
void ModuleScope::read_unsure(Statements statements) {
  std::vector<const Statement*> pending(statements.rbegin(), statements.rend());
  while (!pending.empty()) {
    const Statement& next = *pending.back();
    pending.pop_back();
    switch (next.kind) {
      case StatementKind::Import:
        read_imports(next);
        break;
      case StatementKind::Function:
      case StatementKind::Class:
        bind(next.name, Unreadable{tree_.locate(next.span)}, next);
        continue;
      case StatementKind::Assign:
        for (const Expression* target : next.operands.drop_front()) {
          forget(*target, next);
        }
        break;
      case StatementKind::Annotate:
      case StatementKind::Augment:
      case StatementKind::For:
        forget(next[0], next);
        break;
      default:
        break;
    }
    llvm::append_range(pending, llvm::reverse(next.otherwise));
    if (!is_main_guard(next)) {
      llvm::append_range(pending, llvm::reverse(next.body));
    }
  }
}

void ModuleScope::forget(const Expression& target, const Statement& statement) {
  if (target.is(ExpressionKind::Tuple) || target.is(ExpressionKind::List) ||
      target.is(ExpressionKind::Starred)) {
    for (const Expression* item : target.operands) {
      forget(*item, statement);
    }
    return;
  }
  if (target.is(ExpressionKind::Name)) {
    bind(target.text, Unreadable{tree_.locate(statement.span)}, statement);
  }
}

void ModuleScope::read_imports(const Statement& statement) {
  for (const Import& import : statement.imports) {
    if (import.name == "*") {
      starred_modules_.push_back(
          llvm::StringRef(absolute(import.path + ".*").name).rsplit('.').first.str());
    } else {
      bind(import.name, absolute(import.path), statement);
    }
  }
}

void ModuleScope::read_function(const Statement& statement) {
  ScriptFunction& function = functions_.emplace_back(ScriptFunction{*this, &statement, &statement});
  definitions_.push_back(&function);

  // `@overload` marks one of several complete definitions. `@torch.jit._overload` marks one of the
  // signatures of the unmarked definition that follows.
  const auto is_marked = [&](const Statement& header) {
    return is_decorated(header, "overload") || is_decorated(header, "_overload");
  };
  Overloads overloads;
  if (const auto found = bindings_.find(statement.name); found != bindings_.end()) {
    const auto* earlier = std::get_if<Overloads>(&found->second.back().global);
    if (earlier != nullptr && &earlier->back()->home == this &&
        is_marked(*earlier->back()->definition)) {
      overloads = *earlier;
    }
  }

  if (is_marked(statement)) {
    overloads.push_back(&function);
  } else if (!overloads.empty() && is_decorated(*overloads.back()->header, "_overload")) {
    for (ScriptFunction* declared : overloads) {
      declared->definition = &statement;
    }
  } else {
    overloads = {&function};
  }
  bind(statement.name, std::move(overloads), statement);
}

Class& ModuleScope::add_class(std::string_view name, Class::Kind kind, const Statement& statement) {
  const std::string unique = files_.classes_by_name.contains(name)
                                 ? fmt::format("{}_{}", name, files_.classes_by_name.size())
                                 : std::string(name);
  Class& result = classes_.emplace_back(Class{*this, kind, unique, &statement});
  files_.classes_by_name[unique] = &result;
  bind(name, &result, statement);
  return result;
}

void ModuleScope::read_class(const Statement& statement) {
  Class::Kind kind =
      is_decorated(statement, "dataclass") ? Class::Kind::Dataclass : Class::Kind::Plain;
  for (const Expression* base : statement.operands) {
    const std::string path = path_of(*base);
    if (last_part(path) == "NamedTuple") {
      kind = Class::Kind::NamedTuple;
    } else if (path.ends_with("Enum")) {
      kind = Class::Kind::Enum;
    }
  }

  Class& result = add_class(statement.name, kind, statement);
  for (const Statement* member : statement.body) {
    const auto add_constant = [&](const Expression& target, const Expression* value,
                                  const Expression* annotation) {
      if (target.is(ExpressionKind::Name) && value != nullptr) {
        result.constants[target.text] = &constants_.emplace_back(
            ModuleConstant{*this, value, annotation, statement.span.begin});
      }
    };
    if (member->is(StatementKind::Function)) {
      const std::string name =
          std::string(member->name) + (is_decorated(*member, "setter") ? "=" : "");
      result.methods[name] = {
          &functions_.emplace_back(ScriptFunction{*this, member, member, &result})};
    } else if (member->is(StatementKind::Assign)) {
      add_constant((*member)[1], member->operands[0], nullptr);
    } else if (member->is(StatementKind::Annotate)) {
      add_constant((*member)[0], member->operands[2], member->operands[1]);
    }
  }
}

void ModuleScope::read_assignment(const Expression& target, const Expression& value,
                                  const Expression* annotation, const Statement& statement) {
  if (target.is(ExpressionKind::Tuple) && value.is(ExpressionKind::Tuple) &&
      target.operands.size() == value.operands.size()) {
    for (const auto [name, item] : llvm::zip(target.operands, value.operands)) {
      read_assignment(*name, *item, nullptr, statement);
    }
    return;
  }
  if (!target.is(ExpressionKind::Name)) {
    return forget(target, statement);
  }

  const std::uint32_t position = statement.span.begin;
  const std::string callee = value.is(ExpressionKind::Call) ? path_of(value[0], position) : "";
  const bool is_scripted = callee == "torch.jit.script" && value.operands.size() == 2;
  if (last_part(callee) == "namedtuple" || last_part(callee) == "NamedTuple") {
    add_class(target.text, Class::Kind::NamedTuple, statement);
  } else if (std::optional<Global> alias = resolve(is_scripted ? value[1] : value, position)) {
    bind(target.text, std::move(*alias), statement);
  } else {
    bind(target.text, &constants_.emplace_back(ModuleConstant{*this, &value, annotation, position}),
         statement);
  }
}

}  // namespace taper::frontend
