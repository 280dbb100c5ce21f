#include "core/size.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "core/size_algebra.h"

namespace taper {
namespace {

SizeAlgebra& algebra_of(Size left, Size right = 0) {
  return *(left.is_constant() ? right : left).form()->algebra;
}

// Past this, a difference might overflow.
bool is_huge(Size size) {
  return size.example() > SizeAlgebra::max_value || size.example() < -SizeAlgebra::max_value;
}

std::string atom_text(const SizeAlgebra::Atom& atom, bool is_alone) {
  if (atom.is_variable()) {
    return atom.name;
  }
  const auto operand = [](Size size) {
    const bool is_simple = size.is_constant() || size.form()->lone_atom();
    return is_simple && to_string(size).find('/') == std::string::npos ? to_string(size)
                                                                       : fmt::format("({})", size);
  };
  const std::string text = operand(atom.dividend) + "//" + operand(atom.divisor);
  return is_alone ? text : "(" + text + ")";
}

}  // namespace

std::int64_t Size::estimate() const {
  return is_constant() ? example_ : form_->estimate;
}

std::int64_t Size::pin() const {
  if (!is_constant()) {
    form_->algebra->is_zero(*this - example_);
  }
  return example_;
}

Size Size::simplified() const {
  return is_constant() ? *this : form_->algebra->simplified(*this);
}

Size varying::add(Size left, Size right) {
  if (left == 0 || right == 0) {
    return left == 0 ? right : left;
  }
  return algebra_of(left, right).add(left, right);
}

Size varying::multiply(Size left, Size right) {
  if (left == 0 || right == 0) {
    return 0;
  }
  if (left == 1 || right == 1) {
    return left == 1 ? right : left;
  }
  return algebra_of(left, right).multiply(left, right);
}

Size operator/(Size dividend, Size divisor) {
  if (divisor == 1 || divisor == -1) {
    return dividend * divisor;
  }
  if (!dividend.is_constant() || !divisor.is_constant()) {
    return algebra_of(dividend, divisor).divide(dividend, divisor);
  }
  const auto [quotient, rest] = std::div(dividend.example(), divisor.example());
  return rest != 0 && (rest < 0) != (divisor.example() < 0) ? quotient - 1 : quotient;
}

Size polynomial_quotient(Size dividend, Size divisor) {
  return dividend.is_constant() && divisor.is_constant()
             ? dividend.example() / divisor.example()
             : algebra_of(dividend, divisor).whole_part(dividend, divisor);
}

std::optional<Size> exact_quotient(Size dividend, Size divisor) {
  if (divisor.example() == 0) {
    return std::nullopt;
  }
  const Size quotient = polynomial_quotient(dividend, divisor);
  return quotient * divisor == dividend ? std::optional(quotient) : std::nullopt;
}

bool operator<=(Size left, Size right) {
  if (left.is_constant() && right.is_constant()) {
    return left.example() <= right.example();
  }
  // A slice's end is often the largest int. What varies is never that far out.
  const auto within_reach = [](Size size) {
    constexpr std::int64_t reach = 2 * SizeAlgebra::max_value;
    return size.is_constant() ? std::clamp(size.example(), -reach, reach) : size;
  };
  if (is_huge(left.is_constant() ? right : left) || (is_huge(right) && !right.is_constant())) {
    return left.pin() <= right.pin();
  }
  return algebra_of(left, right).is_at_least_zero(within_reach(right) - within_reach(left));
}

bool equal(Size left, Size right) {
  if (left == right || (left.is_constant() && right.is_constant())) {
    return left == right;
  }
  if (is_huge(left) || is_huge(right)) {
    return left <= right && right <= left;
  }
  return algebra_of(left, right).is_zero(left - right);
}

bool equal_sizes(SizesRef left, SizesRef right) {
  // One difference settles it, so the others need no guard.
  const auto differs = [](const auto& pair) {
    return std::get<0>(pair).example() != std::get<1>(pair).example();
  };
  const auto is_equal = [](const auto& pair) {
    return equal(std::get<0>(pair), std::get<1>(pair));
  };
  const auto pairs = llvm::zip(left, right);
  if (left.size() != right.size()) {
    return false;
  }
  const auto found = llvm::find_if(pairs, differs);
  return found != pairs.end() ? is_equal(*found) : llvm::all_of(pairs, is_equal);
}

Size larger(Size left, Size right) {
  const Size lead = is_huge(left) || is_huge(right) ? 0 : right - left;
  const bool is_sure = !lead.is_constant() && lead.form()->algebra->is_surely_at_least_zero(lead);
  return is_sure || left < right ? right : left;
}

Size smaller(Size left, Size right) {
  return larger(left, right) == left ? right : left;
}

bool are_at_least_zero(SizesRef sizes) {
  const auto* varies = llvm::find_if_not(sizes, std::mem_fn(&Size::is_constant));
  if (varies == sizes.end() || llvm::all_of(sizes, [](Size size) { return size.example() >= 0; })) {
    return llvm::all_of(sizes, [](Size size) { return size >= 0; });
  }
  algebra_of(*varies).require_some_negative(sizes);
  return false;
}

std::string to_string(Size size) {
  if (size.is_constant()) {
    return std::to_string(size.example());
  }
  std::string text;
  for (const auto& [coefficient, atoms] : size.form()->terms) {
    std::vector<std::string> factors;
    if (std::abs(coefficient) != 1 || atoms.empty()) {
      factors.push_back(std::to_string(std::abs(coefficient)));
    }
    const bool is_alone = factors.size() + atoms.size() == 1 && (coefficient > 0 || !text.empty());
    for (const std::uint32_t atom : llvm::reverse(atoms)) {
      factors.push_back(atom_text(algebra_of(size).atom(atom), is_alone));
    }
    const char* const sign = text.empty() ? "-" : " - ";
    const char* const plus = text.empty() ? "" : " + ";
    text += fmt::format("{}{}", coefficient < 0 ? sign : plus, fmt::join(factors, "*"));
  }
  return text;
}

}  // namespace taper
