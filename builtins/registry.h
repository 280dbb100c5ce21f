// Every operator that a library knows, by name.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "builtins/operator.h"

namespace taper {

/// Safe to use from many threads. Schemas are parsed on first use, and an operator's address is
/// stable for the registry's life. Copies share the operators that they have in common.
class OperatorRegistry {
 public:
  OperatorRegistry();

  /// The overloads of `aten::add`, in the order that matching tries them. Empty if there are none.
  std::vector<const Operator*> overloads(std::string_view name) const;

  /// The overload `aten::add.Tensor`, or the default overload `aten::sqrt`. Null if there is none.
  const Operator* find(std::string_view qualified_name) const;

  /// `builtin::relu` for `aten::relu`. Null unless it is a tensor operator of `aten`.
  const Operator* built_in_form(const Operator& op) const;

  /// The names of all operators, sorted.
  std::vector<std::string> names() const;

  /// Adds a user's operator to this copy, in place of any added before under its qualified name.
  /// No other thread may be using the copy.
  void add(std::shared_ptr<const Operator> op);

 private:
  struct State;
  std::shared_ptr<State> state_;
  std::map<std::string, std::vector<std::shared_ptr<const Operator>>, std::less<>> added_;
};

}  // namespace taper
