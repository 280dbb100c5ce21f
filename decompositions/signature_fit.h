// Whether a script function's signature fits an operator's schema.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "frontend/script.h"
#include "ir/schema.h"

namespace taper {

/// The first difference, and what to change.
struct Misfit {
  std::string reason;
  /// The function's parameter that is at fault, if it is one of them.
  std::optional<std::size_t> parameter{};
};

/// Compares the count and the types of the parameters, and the return type: enough to run one for
/// the other.
std::optional<Misfit> compare_types(const ir::Schema& function, const ir::Schema& schema);

/// Compares names too, where `input` stands for `self`.
bool has_signature_of(const ir::Schema& function, const ir::Schema& schema);

/// How a user's function would take an operator's arguments.
struct DecompositionFit {
  std::optional<Misfit> misfit{};
  /// For each of the schema's parameters: a keyword, an empty one for the next position, or none.
  std::vector<std::optional<std::string>> keywords{};
  /// Whether it has the schema's very names and types.
  bool is_exact = false;
};

/// An annotation may be missing, and need only be of the right kind: a tensor, a number, a list.
DecompositionFit fit_decomposition(const frontend::Script& script,
                                   const frontend::Definition& definition,
                                   const ir::Schema& schema);

}  // namespace taper
