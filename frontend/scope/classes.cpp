#include "frontend/scope/classes.h"

#include <unordered_map>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>

#include "core/dict.h"
#include "frontend/scope/annotations.h"
#include "frontend/scope/constants.h"
#include "frontend/scope/functions.h"

namespace taper::frontend {
namespace {

using Fields = std::vector<ir::Parameter>;

void check_bases(ModuleScope& scope, const Class& definition) {
  for (const Expression* base : definition.syntax->operands) {
    const std::string path = scope.path_of(*base);
    const Location location = scope.tree().locate(base->span);
    if (last_part(path) == "Module") {
      fail_at(location,
              "a subclass of nn.Module is made by running Python; write its computation as a "
              "function");
    }
    if (path != "object") {
      fail_at(location, "inheritance is not supported");
    }
  }
}

// `name: type` and `name: type = default`. In a plain class the second is a class constant.
Fields declared_fields(ModuleScope& scope, const Class& definition) {
  Fields fields;
  for (const Statement* member : definition.syntax->body) {
    if (!member->is(StatementKind::Annotate) || !(*member)[0].is(ExpressionKind::Name)) {
      continue;
    }
    const std::string_view name = (*member)[0].text;
    ModuleConstant* initial = definition.constants.lookup(name);
    if (initial != nullptr && definition.kind == Class::Kind::Plain) {
      continue;
    }
    fields.push_back({std::string(name), read_annotation(scope, scope.tree(), (*member)[1]).type});
    const Expression& annotation = (*member)[1];
    if (annotation.is(ExpressionKind::Subscript) &&
        last_part(scope.path_of(annotation[0])) == "InitVar") {
      fields.back().spelling = "InitVar";
    }
    if (initial != nullptr) {
      fields.back().default_value = evaluate(*initial).value;
    }
  }
  return fields;
}

// `namedtuple("Pair", ["a", "b"])`, `namedtuple("Pair", "a b")` or
// `NamedTuple("Pair", [("a", int), ("b", int)])`.
Fields listed_fields(ModuleScope& scope, const Statement& assignment) {
  const Expression& call = assignment[assignment.is(StatementKind::Assign) ? 0 : 2];
  const auto refuse = [&] {
    fail_at(scope.tree().locate(call.span), "expected a name, and then a literal list of fields");
  };
  if (!call.is(ExpressionKind::Call) || call.operands.size() != 3) {
    refuse();
  }

  Fields fields;
  if (call[2].is_string()) {
    llvm::SmallVector<llvm::StringRef> names;
    llvm::SplitString(call[2].literal.to_string(), names, ", \t\n");
    for (const llvm::StringRef name : names) {
      fields.push_back({name.str(), ir::TypeKind::Tensor});
    }
  } else if (!call[2].is(ExpressionKind::List) && !call[2].is(ExpressionKind::Tuple)) {
    refuse();
  }
  for (const Expression* field : call[2].operands) {
    const std::vector<const Expression*> parts = field->items();
    if (parts.empty() || !parts.front()->is_string()) {
      refuse();
    }
    fields.push_back({parts.front()->literal.to_string(),
                      parts.size() > 1 ? read_annotation(scope, scope.tree(), *parts[1]).type
                                       : ir::TypeKind::Tensor});
  }
  return fields;
}

void read_named_tuple(ModuleScope& scope, Class& definition) {
  definition.fields = definition.syntax->is(StatementKind::Class)
                          ? declared_fields(scope, definition)
                          : listed_fields(scope, *definition.syntax);
  std::vector<std::string> names;
  std::vector<ir::Type> types;
  for (const ir::Parameter& field : definition.fields) {
    names.push_back(field.name);
    types.push_back(field.type);
  }
  definition.type = ir::Type::named_tuple(definition.name, std::move(names), std::move(types));
  check_type_size(definition.type, scope.tree().locate(definition.syntax->span));
}

void read_enum(ModuleScope& scope, Class& definition) {
  Fields members;
  ir::Type value_type = ir::TypeKind::Int;
  Value value = 0;
  std::unordered_map<Value, Value, KeyHash, KeyEqual> by_value;
  const bool is_of_strings = llvm::any_of(definition.syntax->operands, [&](const Expression* base) {
    return last_part(scope.path_of(*base)) == "StrEnum";
  });
  for (const Statement* member : definition.syntax->body) {
    if (!member->is(StatementKind::Assign) || !(*member)[1].is(ExpressionKind::Name)) {
      continue;
    }
    const std::string name((*member)[1].text);
    const Expression& written = (*member)[0];
    const bool is_automatic =
        written.is(ExpressionKind::Call) && last_part(scope.path_of(written[0])) == "auto";
    if (is_automatic && is_of_strings) {
      value = llvm::StringRef(name).lower();
    } else if (is_automatic && value.kind() == Value::Kind::Int) {
      value = static_cast<std::uint64_t>(value.to_int()) + 1;
    } else {
      value = evaluate(*definition.constants.lookup(name)).value;
    }
    if (!members.empty() && ir::type_of(value) != value_type) {
      fail_at(scope.tree().locate(member->span), "an enum's values must all have one type");
    }
    value_type = ir::type_of(value);
    // A value that is taken already makes another name for that member.
    const auto [entry, is_new] =
        by_value.try_emplace(value, Value::tuple({name, value, definition.name}));
    members.push_back({.name = name, .default_value = entry->second});
  }
  definition.fields = std::move(members);
  // With its class's name, a member equals no other enum's, however it is held.
  definition.type = ir::Type::named_tuple(definition.name, {"name", "value", "__class__"},
                                          {ir::TypeKind::String, value_type, ir::TypeKind::String});
}

// An interface stands for each class that has its methods.
ir::Type implementations_of(const Class& interface) {
  std::vector<ir::Type> members;
  for (const ModuleScope* scope : interface.home.files().scopes()) {
    for (const Class& candidate : scope->classes()) {
      const auto has_method = [&](llvm::StringRef name) {
        return candidate.methods.contains(name);
      };
      const bool is_object =
          candidate.kind == Class::Kind::Plain || candidate.kind == Class::Kind::Dataclass;
      if (is_object && candidate.syntax->operands.empty() &&
          !scope->is_decorated(*candidate.syntax, "interface") &&
          llvm::all_of(interface.methods.keys(), has_method)) {
        members.push_back(ir::Type::class_named(candidate.name));
      }
    }
  }
  return members.empty() ? ir::Type::class_named(interface.name) : ir::Type::union_of(members);
}

}  // namespace

Class& read_class(Class& definition) {
  ModuleScope& scope = definition.home;
  const Location location = scope.tree().locate(definition.syntax->span);
  const bool is_tuple =
      definition.kind == Class::Kind::NamedTuple || definition.kind == Class::Kind::Enum;
  if (definition.state == Class::State::Reading && is_tuple) {
    fail_at(location, "'{}' cannot hold itself", definition.name);
  }
  if (definition.state != Class::State::Unread) {
    return definition;
  }

  const Nesting nesting = scope.nest(location);
  definition.state = Class::State::Reading;
  auto on_failure = llvm::make_scope_exit([&] { definition.state = Class::State::Unread; });
  if (definition.kind == Class::Kind::NamedTuple) {
    read_named_tuple(scope, definition);
  } else if (definition.kind == Class::Kind::Enum) {
    read_enum(scope, definition);
  } else if (scope.is_decorated(*definition.syntax, "interface")) {
    definition.type = implementations_of(definition);
  } else {
    check_bases(scope, definition);
    definition.type = ir::Type::class_named(definition.name);
    definition.fields = declared_fields(scope, definition);
  }
  on_failure.release();
  definition.state = Class::State::Read;
  return definition;
}

Class& read_attributes(Class& definition) {
  read_class(definition);
  for (ScriptFunction* initializer : definition.methods.lookup("__init__")) {
    if (!initializer->is_compiling) {
      compile(*initializer);
    }
  }
  return definition;
}

}  // namespace taper::frontend
