// The rules by which types meet where paths join, and part where a test tells them apart.
#pragma once

#include <optional>
#include <vector>

#include "ir/type.h"

namespace taper::frontend {

/// The type of a value that may be either. Only None and numbers mix with other types, unless
/// `declared` covers both.
std::optional<ir::Type> unify(const ir::Type& left, const ir::Type& right,
                              const std::optional<ir::Type>& declared = std::nullopt);

/// The union of the members, written `Number` if every kind of number is among them.
ir::Type either(llvm::ArrayRef<ir::Type> members);

/// What `isinstance` tests for.
struct TypePattern {
  std::vector<ir::Type> types{};
  /// Containers that may hold anything: `list`, `dict`, `tuple`.
  std::vector<ir::TypeKind> kinds{};
};

struct Partition {
  std::vector<ir::Type> matching{};
  std::vector<ir::Type> others{};
};

/// The types that a value of `type` may have if it fits the pattern, and if it does not.
Partition partition(const ir::Type& type, const TypePattern& pattern);

inline bool is_numeric(const ir::Type& type) {
  return ir::is_subtype(type, ir::TypeKind::Number);
}

}  // namespace taper::frontend
