// The peephole rules: each a pattern, what replaces it, and when that is exact.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "builtins/symbol.h"
#include "passes/alias_analysis.h"

namespace taper::passes {

/// A variable, a number, or an operator applied to patterns.
struct Pattern {
  static constexpr std::size_t max_variables = 6;
  enum class Kind { Variable, Literal, Operator };

  Kind kind;
  std::size_t variable = 0;
  Value literal{};
  /// Matches every overload of that name. In a replacement, it names one overload.
  std::string_view name{};
  Symbol symbol{};
  std::vector<Pattern> operands{};

  explicit Pattern(Kind kind) : kind(kind) {}
  template <std::integral Integer>
  Pattern(Integer number) : kind(Kind::Literal), literal(number) {}
};

/// A place where a pattern fits.
struct Match {
  const ir::Node& node;
  llvm::function_ref<const AliasAnalysis&()> aliases;
  std::array<ir::Value*, Pattern::max_variables> variables{};
};

struct Rule {
  /// Rules that differ only in the order of operands, say, share a name.
  std::string_view name;
  Pattern pattern;
  /// It must also have the type of what it replaces, or the rule does not fire.
  Pattern replacement;
  bool (*is_exact)(const Match&);
};

llvm::ArrayRef<Rule> all_rules();

}  // namespace taper::passes
