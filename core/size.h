// An int that may vary from call to call, such as a size, a stride or an offset.
//
// It carries the value that it has in the call being compiled. Comparing two gives the answer for
// that call, and records a guard unless the answer is the same in every call.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <fmt/core.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

namespace taper {

class SizeAlgebra;
struct Polynomial;

/// One that varies is valid for as long as its algebra, and for one thread at a time.
class Size {
 public:
  constexpr Size(std::int64_t constant = 0) : example_(constant) {}
  Size(std::int64_t example, const Polynomial* form) : example_(example), form_(form) {}

  bool is_constant() const { return form_ == nullptr; }
  /// Null for a constant.
  const Polynomial* form() const { return form_; }
  /// Records no guard, so nothing that is right only for this value may depend on it.
  std::int64_t example() const { return example_; }
  /// A typical value, for choices that affect only speed.
  std::int64_t estimate() const;
  /// The example, which a guard then requires.
  std::int64_t pin() const;
  /// With the equalities that guards have established since it was made.
  Size simplified() const;

  /// Whether both are spelled alike. Two that are not may still be `equal`.
  bool operator==(const Size&) const = default;

 private:
  std::int64_t example_;
  const Polynomial* form_ = nullptr;
};

using Sizes = llvm::SmallVector<Size, 5>;
using SizesRef = llvm::ArrayRef<Size>;

namespace varying {
Size add(Size left, Size right);
Size multiply(Size left, Size right);
}  // namespace varying

// Constants wrap around, as a script's ints do.

inline Size operator+(Size left, Size right) {
  return left.is_constant() && right.is_constant()
             ? static_cast<std::int64_t>(static_cast<std::uint64_t>(left.example()) +
                                         static_cast<std::uint64_t>(right.example()))
             : varying::add(left, right);
}
inline Size operator*(Size left, Size right) {
  return left.is_constant() && right.is_constant()
             ? static_cast<std::int64_t>(static_cast<std::uint64_t>(left.example()) *
                                         static_cast<std::uint64_t>(right.example()))
             : varying::multiply(left, right);
}
inline Size operator-(Size size) {
  return size * -1;
}
inline Size operator-(Size left, Size right) {
  return left + -right;
}
inline Size& operator+=(Size& left, Size right) {
  return left = left + right;
}
inline Size& operator*=(Size& left, Size right) {
  return left = left * right;
}

/// Both round down, as in Python. The divisor must not be 0.
Size operator/(Size dividend, Size divisor);
inline Size operator%(Size dividend, Size divisor) {
  return dividend - (dividend / divisor * divisor);
}

/// Set if the division leaves nothing over in any call. It records no guard.
std::optional<Size> exact_quotient(Size dividend, Size divisor);
/// The terms of `dividend` that `divisor` divides, divided by it.
Size polynomial_quotient(Size dividend, Size divisor);

// Each of these guards its answer.

bool operator<=(Size left, Size right);
inline bool operator>=(Size left, Size right) {
  return right <= left;
}
inline bool operator<(Size left, Size right) {
  return !(right <= left);
}
inline bool operator>(Size left, Size right) {
  return right < left;
}
bool equal(Size left, Size right);
bool equal_sizes(SizesRef left, SizesRef right);
inline Size abs(Size size) {
  return size < 0 ? -size : size;
}

/// Neither needs a guard if one side always wins or ties.
Size larger(Size left, Size right);
Size smaller(Size left, Size right);

/// Whether none is negative. One guard covers all the ways in which that can fail.
bool are_at_least_zero(SizesRef sizes);

/// For code that has a slower way that is always right: only a true answer needs a guard.
inline bool can_assume_at_most(Size left, Size right) {
  return left.example() <= right.example() && left <= right;
}

/// `192*n + 1`.
std::string to_string(Size size);

}  // namespace taper

template <>
struct fmt::formatter<taper::Size> : fmt::formatter<fmt::string_view> {
  auto format(taper::Size size, format_context& context) const {
    return formatter<string_view>::format(taper::to_string(size), context);
  }
};
