// The values of one exported graph, as expressions of the script.
#pragma once

#include <string>
#include <vector>

#include <llvm/ADT/StringMap.h>

#include "core/dtype.h"
#include "frontend/exported/code.h"
#include "frontend/exported/json.h"

namespace taper::frontend {

/// An argument is an object with one key, such as `as_tensor` or `as_ints`.
class GraphValues {
 public:
  /// Throws `FailsWhenReached` for a kind of value that Taper lacks.
  std::string spell(const Json& argument) const;
  /// A list's items. Any other argument is its own only item.
  std::vector<std::string> spell_each(const Json& argument) const;

  void bind(std::string_view name, const std::string& expression) {
    expressions_[name] = expression;
  }
  std::string lookup(const Json& name) const;

  /// Gives new variables to a node's output, and returns what to assign it to.
  std::string declare(const Json& output, Code& code);

 private:
  std::string spell(std::string_view kind, const Json& value) const;

  llvm::StringMap<std::string> expressions_;
};

/// What the graph calls the value. Empty for a constant or a list.
std::string_view name_of_argument(const Json& argument);

/// `Tensor`, `int` and so on. Throws for anything that cannot be an input.
std::string_view annotation_of_argument(const Json& argument);

/// Throws `FailsWhenReached` for one that Taper lacks.
DType read_dtype(const Json& number);

}  // namespace taper::frontend
