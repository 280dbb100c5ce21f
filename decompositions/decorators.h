// Reads the decorators that register a function.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/script.h"

namespace taper {

/// Whether the word can be a part of an operator's name, or a parameter's name in a schema.
bool is_identifier(std::string_view word);

/// An operator as a user names it. With no overload, it stands for each one that fits.
struct Target {
  std::string name;        ///< `aten::var`.
  std::string overload{};  ///< `correction`, or `default`.
  Location location{};

  /// Splits `aten::var.correction`. Throws unless it is `namespace::name` or that and `.overload`.
  static Target parse(std::string_view qualified_name, Location location = {});

  /// As the registry and the schema have it, with no `.default`.
  std::string qualified_name() const;
};

/// Decorators are recognised by the last part of their names, wherever they come from.
bool is_named(const frontend::Decorator& decorator, std::string_view name);

/// The argument with this keyword or else at this position. Null if it is absent or None.
const frontend::DecoratorArgument* find_argument(const frontend::Decorator& decorator,
                                                 std::size_t position, std::string_view keyword);

/// The operators that a registering decorator names. Throws if it names anything else.
std::vector<Target> targets_of(const frontend::Decorator& decorator);

/// Those of all the function's decorators of that name.
std::vector<Target> targets_of(const frontend::Definition& definition, std::string_view name);

}  // namespace taper
