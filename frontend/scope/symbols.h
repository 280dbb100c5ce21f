// The things that a file defines. Their syntax is known at once, and the rest on first use.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <llvm/ADT/StringMap.h>

#include "frontend/syntax/ast.h"
#include "ir/function.h"
#include "taper/error.h"

namespace taper::frontend {

struct Class;
class ModuleScope;

/// Something from outside the file, by its full name: `torch.nn.functional.relu`, or `len`.
struct Path {
  std::string name;

  bool operator==(const Path&) const = default;
};

struct ScriptFunction {
  ModuleScope& home;
  const Statement* header;
  /// The header itself, except where that only declares an overload of a later definition.
  const Statement* definition;
  Class* owner = nullptr;

  std::unique_ptr<ir::Function> compiled{};
  bool is_compiling = false;
};

using Overloads = std::vector<ScriptFunction*>;

struct TypedValue {
  Value value;
  ir::Type type;
};

/// A name that is assigned an expression: a constant, or an alias of a type.
struct ModuleConstant {
  ModuleScope& home;
  const Expression* expression;
  const Expression* annotation;
  std::uint32_t position;

  std::optional<TypedValue> evaluated{};
};

struct Class {
  enum class Kind : std::uint8_t { Plain, Dataclass, NamedTuple, Enum };
  enum class State : std::uint8_t { Unread, Reading, Read };

  ModuleScope& home;
  Kind kind;
  std::string name;  ///< Unique among the files that are read together.
  /// A `class` statement, or the assignment of a call to `namedtuple`.
  const Statement* syntax;
  /// Methods and property getters. A property's setter is under its name and then `=`.
  llvm::StringMap<Overloads> methods{};
  /// What the body assigns: an enum's members, a field's default, or a class constant.
  llvm::StringMap<ModuleConstant*> constants{};

  State state = State::Unread;
  ir::Type type{};
  /// An instance's attributes, or an enum's members with their tuples as defaults.
  std::vector<ir::Parameter> fields{};

  const ir::Parameter* find_field(std::string_view field) const {
    const auto found = std::ranges::find(fields, field, &ir::Parameter::name);
    return found == fields.end() ? nullptr : &*found;
  }
};

/// A name whose value depends on running a statement, or that is in a file with an error.
struct Unreadable {
  Location statement;
  std::optional<Error> error{};
};

using Global = std::variant<Path, Overloads, Class*, ModuleConstant*, Unreadable>;

}  // namespace taper::frontend
