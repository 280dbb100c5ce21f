#include "frontend/emit/names.h"

#include "core/dtype.h"
#include "frontend/emit/constant_values.h"
#include "frontend/emit/intrinsics.h"
#include "frontend/emit/loose.h"
#include "frontend/emit/methods.h"
#include "frontend/emit/objects.h"
#include "frontend/emit/suggestions.h"
#include "frontend/scope/constants.h"
#include "frontend/scope/known_constants.h"

namespace taper::frontend {
namespace {

[[noreturn]] void fail_unreadable(const Emitter& emitter, std::string_view name,
                                  const Location& statement) {
  emitter.fail("'{}' depends on the statement at {}, and the file is read but not run", name,
               file_and_line(statement));
}

Meaning meaning_of_path(Emitter& emitter, llvm::StringRef name) {
  name.consume_front("builtins.");
  require_unpatched(emitter, name.str());
  if (const std::optional<Value> constant = find_known_constant(name)) {
    ir::Value* value = emitter.constant(*constant);
    if (find_dtype(last_part(name))) {
      emitter.dtypes.insert(value);
    }
    return value;
  }
  return Path{name.str()};
}

// What the builtin table and the script modules have directly in `module`.
std::vector<std::string> members_of_module(const Environment& environment, llvm::StringRef module) {
  std::vector<std::string> members = environment.scripts.members(module);
  for (const auto& row : environment.builtins.rows(environment.operators)) {
    llvm::StringRef name = row.first;
    if (module.empty() || (name.consume_front(module) && name.consume_front("."))) {
      members.push_back(name.split('.').first.str());
    }
  }
  return members;
}

bool is_known_function(const Emitter& emitter, const Path& path) {
  const Environment& environment = emitter.environment();
  return is_intrinsic(path.name) || environment.builtins.find(path.name, environment.operators) ||
         !environment.scripts.functions(path.name).empty();
}

Meaning meaning_of_global(Emitter& emitter, std::string_view name, const Global& global) {
  if (const auto* path = std::get_if<Path>(&global)) {
    return meaning_of_path(emitter, path->name);
  }
  if (const auto* functions = std::get_if<Overloads>(&global)) {
    return *functions;
  }
  if (Class* const* definition = std::get_if<Class*>(&global)) {
    return *definition;
  }
  if (ModuleConstant* const* constant = std::get_if<ModuleConstant*>(&global)) {
    return emit_named_constant(emitter, name, **constant);
  }
  const auto& unreadable = std::get<Unreadable>(global);
  if (unreadable.error) {
    throw unwound_through(*unreadable.error, emitter.builder.location);
  }
  fail_unreadable(emitter, name, unreadable.statement);
}

}  // namespace

Meaning look_up(Emitter& emitter, std::string_view name) {
  if (const Variable* local = emitter.variables.find(name)) {
    if (!local->problem.empty()) {
      emitter.fail("'{}' {}", name, local->problem);
    }
    if (const auto* imported = std::get_if<Path>(&local->meaning)) {
      return meaning_of_global(emitter, name, emitter.scope.files().follow(*imported));
    }
    return local->value() != nullptr ? emitter.read(*local) : local->meaning;
  }
  require_unpatched(emitter, std::string(name));
  return meaning_of_global(emitter, name, emitter.scope.lookup(name, emitter.position));
}

ir::Value* emit_named_constant(Emitter& emitter, std::string_view name, ModuleConstant& constant) {
  const TypedValue& evaluated = evaluate(constant);
  if (const Location change = emitter.scope.change_to(constant, emitter.position)) {
    fail_unreadable(emitter, name, change);
  }
  return emit_module_constant(emitter, evaluated);
}

void require_unpatched(const Emitter& emitter, const std::string& name) {
  if (const Location patch = emitter.scope.patch_of(name, emitter.position)) {
    fail_unreadable(emitter, name, patch);
  }
}

Meaning attribute_of(Emitter& emitter, const Meaning& object, std::string_view name) {
  if (const auto* path = std::get_if<Path>(&object)) {
    require_unpatched(emitter, fmt::format("{}.{}", path->name, name));
    return meaning_of_global(emitter, name, emitter.scope.files().member(*path, name));
  }
  if (Class* const* definition = std::get_if<Class*>(&object)) {
    return class_attribute(emitter, **definition, name);
  }

  ir::Value* value = present(emitter, value_of(emitter, object));
  if (std::optional<Meaning> member = object_attribute(emitter, value, name)) {
    return std::move(*member);
  }
  if (ir::Value* property = emit_builtin_property(emitter, value, name)) {
    return property;
  }
  return BoundMethod{value, name};
}

ir::Value* value_of(Emitter& emitter, const Meaning& meaning) {
  if (ir::Value* const* value = std::get_if<ir::Value*>(&meaning)) {
    return *value;
  }
  if (const auto* path = std::get_if<Path>(&meaning);
      path != nullptr && !is_known_function(emitter, *path)) {
    fail_unknown(emitter, *path);
  }
  if (const auto* method = std::get_if<BoundMethod>(&meaning)) {
    check_method(emitter, *method);
  }
  emitter.fail("{} is not a value in TorchScript",
               std::holds_alternative<SliceParts>(meaning) ? "a slice"
               : std::holds_alternative<Class*>(meaning)   ? "a class"
                                                           : "a function");
}

std::string path_of(const Emitter& emitter, const Expression& expression) {
  const Expression* root = &expression;
  std::string attributes;
  for (std::size_t depth = 0; root->is(ExpressionKind::Attribute) && depth < max_syntax_depth;
       ++depth) {
    attributes.insert(0, root->text).insert(0, ".");
    root = root->operands.front();
  }
  if (!root->is(ExpressionKind::Name)) {
    return "";
  }
  const Variable* local = emitter.variables.find(root->text);
  if (local == nullptr) {
    return emitter.scope.path_of(expression, emitter.position);
  }
  const auto* path = std::get_if<Path>(&local->meaning);
  return path != nullptr ? path->name + attributes : "";
}

void check_defined(Emitter& emitter, const Expression& written, const Meaning& meaning) {
  const At at(emitter, written.span);
  const Environment& environment = emitter.environment();
  if (const auto* path = std::get_if<Path>(&meaning);
      path != nullptr && !is_known_function(emitter, *path) &&
      members_of_module(environment, path->name).empty()) {
    fail_unknown(emitter, *path);
  }
  if (const auto* method = std::get_if<BoundMethod>(&meaning)) {
    check_method(emitter, *method);
  }
}

void fail_unknown(const Emitter& emitter, const Path& path) {
  const std::string_view name = last_part(path.name);
  if (name.size() == path.name.size()) {
    std::vector<std::string> known = members_of_module(emitter.environment(), "");
    llvm::append_range(known, emitter.scope.names());
    llvm::append_range(known, emitter.variables.names());
    if (llvm::is_contained(known, name)) {
      emitter.fail("the module '{}' is not a value or a function", name);
    }
    emitter.fail("'{}' is not defined in TorchScript{}", name, suggestion_for(name, known));
  }

  const std::string module = path.name.substr(0, path.name.size() - name.size() - 1);
  const std::vector<std::string> members = members_of_module(emitter.environment(), module);
  if (members.empty()) {
    emitter.fail("'{}' is not available in TorchScript", path.name);
  }
  emitter.fail("{} has no function '{}'{}", module, name, suggestion_for(name, members));
}

}  // namespace taper::frontend
