// Rewrites the syntax of an archive's code into what the front end reads.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/syntax/ast.h"

namespace taper::frontend {

/// The names in the code of an archive, whose files have been joined into one source.
struct ArchiveNames {
  using Set = std::set<std::string, std::less<>>;

  /// The module of each file, by the offset at which the file ends.
  std::map<std::uint32_t, std::string> modules{};
  /// The classes and functions: `__torch__.torch.nn.functional.relu`.
  Set definitions{};
  /// Those of them that are a `torch.jit.interface`.
  Set interfaces{};
  /// The operators that the code calls: `aten::relu`.
  Set operators{};
  /// The attributes that the code assigns, of any class.
  Set assigned{};
  /// The nested function that `awaitable(n)` stands for.
  std::vector<const Statement*> deferred{};
};

/// Turns each dotted name of a definition or an operator into one name, whose text `names` gains
/// and owns. Modules and interfaces become plain classes, `CONSTANTS.c0` becomes `CONSTANTS(0)`,
/// and `Class.__new__(Class)` becomes `__new__(Class)`.
Statements adapt_syntax(SyntaxTree& tree, Statements file, ArchiveNames& names);

/// The same for an expression outside the code, once that has been adapted.
const Expression& adapt_syntax(SyntaxTree& tree, const Expression& written, ArchiveNames& names);

}  // namespace taper::frontend
