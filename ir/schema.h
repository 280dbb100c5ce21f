// The signature of an operator or a script function, spelled as PyTorch spells it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/type.h"

namespace taper::ir {

/// An annotation such as `(a!)` or `(a -> *)`. The default one is no annotation.
struct Alias {
  /// Parameters and results that name the same set may share memory. `*` may share with anything.
  std::string set{};
  bool is_written = false;
  /// `-> *`: afterwards a container holds the value, or a view of it.
  bool escapes = false;

  explicit operator bool() const { return !set.empty(); }
  bool operator==(const Alias&) const = default;
};

/// A parameter, or a result, whose name may be empty.
struct Parameter {
  std::string name{};
  Type type{};
  std::optional<taper::Value> default_value{};
  bool is_keyword_only = false;
  /// `N` in `int[N]`: a single number stands for that many copies. Otherwise 0.
  int list_size = 0;
  Alias alias{};          ///< On the value: `Tensor(a!)`, `t[](a!)`.
  Alias element_alias{};  ///< On a list's elements: `Tensor(a)[]`.
  /// The type as written, such as `ScalarType?` or `SymInt[2]`. Empty in a script function.
  std::string spelling{};

  bool is_written() const { return alias.is_written || element_alias.is_written; }
};

struct Schema {
  std::string name{};      ///< `aten::var`, or a script function's name.
  std::string overload{};  ///< `correction`. Empty for the default overload.
  std::vector<Parameter> parameters{};
  /// A script function has exactly one, which may be a tuple or None.
  std::vector<Parameter> results{};
  bool is_variadic = false;  ///< `...` follows the parameters.

  /// `aten::var.correction`.
  std::string qualified_name() const { return overload.empty() ? name : name + "." + overload; }
};

/// Throws a compile error that says where the text goes wrong.
Schema parse_schema(std::string_view text);

std::string to_string(const Schema& schema);

/// What a function returns in place of the schema's results: None, the only one, or a tuple.
Type return_type_of(const Schema& schema);

}  // namespace taper::ir
