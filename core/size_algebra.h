// The variables of one compilation, the polynomials over them, and the guards on those.
//
// There is no solver. A comparison is proved from normal forms and ranges, or becomes a guard.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "core/size.h"

namespace taper {

/// Indices of atoms, highest first.
using Monomial = llvm::SmallVector<std::uint32_t, 3>;

struct Term {
  std::int64_t coefficient;
  Monomial atoms;
};

/// Interned, so equal ones have one address.
struct Polynomial {
  SizeAlgebra* algebra;
  std::vector<Term> terms;  ///< Highest degree first. No coefficient is 0.
  std::int64_t estimate;

  /// Set if it is just that atom.
  std::optional<std::uint32_t> lone_atom() const;
};

/// What must hold of a call for the code to be right.
struct SizeGuard {
  enum class Kind : std::uint8_t { AtLeastZero, Zero, NotZero };
  Kind kind;
  Sizes any;  ///< It is enough that one of them is of that kind.
};

/// `n + 1` and `m` for `n + 1 - m`, which must vary: what is added, and what is taken away.
std::pair<Size, Size> sides_of(Size difference);

/// One step towards computing a size that is neither a constant nor a variable.
struct SizeOperation {
  char operation;  ///< `+`, `*`, or `/` for a division that rounds down.
  Size left;
  Size right;
};
SizeOperation last_operation_of(Size size);

/// `n >= 2`, `n == m`.
std::string to_string(const SizeGuard& guard);

/// It must be held by a `shared_ptr`.
class SizeAlgebra : public std::enable_shared_from_this<SizeAlgebra> {
 public:
  /// Larger numbers do not become variables.
  static constexpr std::int64_t max_variable = std::int64_t{1} << 31;
  /// And a script's arithmetic on variables is kept within this.
  static constexpr std::int64_t max_value = std::int64_t{1} << 57;

  /// A variable, or a quotient that is no polynomial.
  struct Atom {
    Size size;
    std::string name{};
    Size dividend{};
    Size divisor{};
    /// Whether a variable has not been seen to change, so that no tensor's shape should vary by it.
    bool is_steady = false;
    std::optional<Size> replacement{};

    bool is_variable() const { return divisor == 0; }
  };

  /// Its name gains a number if it is taken.
  Size variable(std::string name, std::int64_t example, bool is_steady = false);
  llvm::ArrayRef<Atom> atoms() const { return atoms_; }
  const Atom& atom(std::uint32_t index) const { return atoms_[index]; }
  Size value_of(const Term& term) const;
  /// Whether all its variables are.
  bool is_steady(Size size) const;
  /// The size with each steady variable in it pinned.
  Size without_steady_variables(Size size);

  /// In the order in which they were recorded, without those that later ones have tightened.
  std::vector<SizeGuard> guards();

  // What the operators of `Size` do when an operand varies.
  Size add(Size left, Size right);
  Size multiply(Size left, Size right);
  Size divide(Size dividend, Size divisor);
  Size whole_part(Size dividend, Size divisor);
  Size simplified(Size size);
  bool is_at_least_zero(Size size);
  bool is_surely_at_least_zero(Size size) { return range_of(simplified(size)).lowest >= 0; }
  bool is_zero(Size size);
  void require_some_negative(SizesRef sizes);

 private:
  struct Range {
    std::int64_t lowest;
    std::int64_t highest;
  };
  /// `scale * core + offset`, where the core's coefficients have no common factor and its first is
  /// positive. Bounds are kept by core.
  struct Scaled {
    Size core;
    std::int64_t scale;
    std::int64_t offset;
  };
  using Operation =
      std::tuple<char, const Polynomial*, std::int64_t, const Polynomial*, std::int64_t>;
  struct OperationHash {
    std::size_t operator()(const Operation& operation) const;
  };

  // Arithmetic, in size_algebra.cpp.
  Size intern(std::vector<Term> terms, std::int64_t example);
  Size add_atom(Atom atom, std::int64_t example, std::int64_t estimate);
  Size remembered(char name, Size left, Size right, llvm::function_ref<Size()> compute);
  Size quotient_atom(Size dividend, Size divisor);
  Size rebuilt(Size size, llvm::function_ref<Size(std::uint32_t)> atom_value);

  // Proofs and guards, in size_guards.cpp.
  Scaled scaled(Size size);
  Range range_of(Size size);
  Range range_of_core(Size core);
  Range range_of_atom(std::uint32_t index);
  Range range_without_quotient(Size core);
  std::int64_t lower_bound_by_shifting(Size core);
  void require_at_least_zero(Size size);
  void eliminate_an_atom(Size zero);

  std::vector<Atom> atoms_;
  std::vector<std::int64_t> atom_estimates_;
  std::map<std::vector<std::int64_t>, Polynomial> polynomials_;
  std::unordered_map<Operation, Size, OperationHash> results_;
  // These two are forgotten whenever a guard teaches something.
  std::unordered_map<const Polynomial*, Size> simplified_;
  std::unordered_map<const Polynomial*, Range> ranges_;
  bool has_replacements_ = false;

  std::unordered_map<const Polynomial*, Range> bounds_;
  std::vector<SizeGuard> guards_;
};

}  // namespace taper
