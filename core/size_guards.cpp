// What a `SizeAlgebra` can prove from ranges, and the guards that it records where it cannot.

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_set>

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "core/size_algebra.h"
#include "core/stack.h"

namespace taper {
namespace {

// A bound this far out stands for none.
constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

__extension__ using WideBound = __int128;

std::int64_t saturated(WideBound bound) {
  return static_cast<std::int64_t>(std::clamp<WideBound>(bound, -unbounded, unbounded));
}

// `open` is the infinity that the result is if either bound is missing on that side.
std::int64_t sum_of_bounds(std::int64_t left, std::int64_t right, std::int64_t open) {
  return left == open || right == open ? open : saturated(WideBound{left} + right);
}

std::int64_t floor_of(std::int64_t dividend, std::int64_t divisor) {
  return std::abs(dividend) == unbounded ? dividend : (Size(dividend) / divisor).example();
}

template <typename Range>
Range product_of_ranges(Range left, Range right) {
  const auto times = [](WideBound a, std::int64_t b) { return saturated(a * b); };
  const auto [lowest, highest] =
      std::minmax({times(left.lowest, right.lowest), times(left.lowest, right.highest),
                   times(left.highest, right.lowest), times(left.highest, right.highest)});
  return {lowest, highest};
}

std::string relation_text(Size size, std::string_view relation) {
  const auto [left, right] = sides_of(size);
  return left.is_constant()
             ? fmt::format("{} {} {}", right, relation == ">=" ? "<=" : relation, left)
             : fmt::format("{} {} {}", left, relation, right);
}

}  // namespace

std::pair<Size, Size> sides_of(Size difference) {
  Size taken = 0;
  for (const Term& term : difference.form()->terms) {
    taken += term.coefficient < 0 ? -difference.form()->algebra->value_of(term) : 0;
  }
  return {difference + taken, taken};
}

std::string to_string(const SizeGuard& guard) {
  constexpr std::array<std::string_view, 3> relations = {">=", "==", "!="};
  std::vector<std::string> options;
  for (const Size size : guard.any) {
    options.push_back(relation_text(size, relations[static_cast<int>(guard.kind)]));
  }
  return fmt::to_string(fmt::join(options, " or "));
}

SizeAlgebra::Scaled SizeAlgebra::scaled(Size size) {
  if (size.is_constant()) {
    return {0, 0, size.example()};
  }
  llvm::ArrayRef<Term> terms = size.form()->terms;
  const std::int64_t offset = terms.back().atoms.empty() ? terms.back().coefficient : 0;
  std::int64_t scale = 0;
  for (const Term& term : terms.drop_back(offset == 0 ? 0 : 1)) {
    scale = std::gcd(scale, term.coefficient);
  }
  scale = terms.front().coefficient < 0 ? -scale : scale;
  return {scale == 1 ? size - offset : whole_part(size - offset, scale), scale, offset};
}

SizeAlgebra::Range SizeAlgebra::range_of_atom(std::uint32_t index) {
  const Atom atom = atoms_[index];
  Range range{-unbounded, unbounded};
  if (!atom.is_variable()) {
    const Range dividend = range_of(atom.dividend);
    const Range divisor = range_of(atom.divisor);
    const std::int64_t least = std::max<std::int64_t>(divisor.lowest, 1);
    range = {floor_of(dividend.lowest, dividend.lowest < 0 ? least : divisor.highest),
             floor_of(dividend.highest, dividend.highest < 0 ? divisor.highest : least)};
  }
  if (const auto found = bounds_.find(atom.size.form()); found != bounds_.end()) {
    range = {std::max(range.lowest, found->second.lowest),
             std::min(range.highest, found->second.highest)};
  }
  return range;
}

// With each atom counted from its lowest value, a polynomial that has no negative coefficient is at
// least its constant. That shows `n*m - m >= 0`, which ranges alone do not.
std::int64_t SizeAlgebra::lower_bound_by_shifting(Size core) {
  std::map<Monomial, WideBound> shifted;
  for (const Term& term : core.form()->terms) {
    for (std::uint32_t kept = 0; kept < 1U << term.atoms.size(); ++kept) {
      Monomial atoms;
      WideBound coefficient = term.coefficient;
      for (const auto [position, atom] : llvm::enumerate(term.atoms)) {
        if ((kept >> position & 1) != 0) {
          atoms.push_back(atom);
        } else {
          coefficient = saturated(coefficient * range_of(atoms_[atom].size).lowest);
        }
        if (std::abs(saturated(coefficient)) == unbounded) {
          return -unbounded;
        }
      }
      shifted[atoms] += coefficient;
    }
  }
  const bool only_rises = llvm::all_of(
      shifted, [](const auto& entry) { return entry.first.empty() || entry.second >= 0; });
  return only_rises ? saturated(shifted[{}]) : -unbounded;
}

// `d * (p // d)` is `p` less a remainder, which may cancel with the other terms. That shows
// `2*(n//2) <= n`.
SizeAlgebra::Range SizeAlgebra::range_without_quotient(Size core) {
  constexpr std::int64_t max_factor = 1 << 12;
  const std::vector<Term>& terms = core.form()->terms;
  const auto is_simple = [&](const Term& term) {
    return term.atoms.size() == 1 && std::abs(term.coefficient) <= max_factor;
  };
  for (const Term& term : llvm::all_of(terms, is_simple) ? llvm::ArrayRef(terms) : std::nullopt) {
    const Atom atom = atoms_[term.atoms.front()];
    const std::int64_t divisor = atom.divisor.example();
    if (!atom.is_variable() && atom.divisor.is_constant() && divisor <= max_factor) {
      const Range exact = range_of(((core - (atom.size * term.coefficient)) * divisor) +
                                   (atom.dividend * term.coefficient));
      const auto [least, most] = std::minmax({std::int64_t{0}, (1 - divisor) * term.coefficient});
      return {-floor_of(-sum_of_bounds(exact.lowest, least, -unbounded), divisor),
              floor_of(sum_of_bounds(exact.highest, most, unbounded), divisor)};
    }
  }
  return {-unbounded, unbounded};
}

SizeAlgebra::Range SizeAlgebra::range_of_core(Size core) {
  if (const auto found = ranges_.find(core.form()); found != ranges_.end()) {
    return found->second;
  }
  check_stack();
  Range range{0, 0};
  if (const std::optional<std::uint32_t> atom = core.form()->lone_atom()) {
    range = range_of_atom(*atom);
  } else {
    for (const Term& term : core.form()->terms) {
      Range product{term.coefficient, term.coefficient};
      for (const std::uint32_t atom : term.atoms) {
        product = product_of_ranges(product, range_of_core(atoms_[atom].size));
      }
      range = {sum_of_bounds(range.lowest, product.lowest, -unbounded),
               sum_of_bounds(range.highest, product.highest, unbounded)};
    }
    if (core.form()->terms.size() > 1) {
      const Range other = range_without_quotient(core);
      range = {std::max({range.lowest, other.lowest, lower_bound_by_shifting(core)}),
               std::min(range.highest, other.highest)};
    }
    if (const auto found = bounds_.find(core.form()); found != bounds_.end()) {
      range = {std::max(range.lowest, found->second.lowest),
               std::min(range.highest, found->second.highest)};
    }
  }
  return ranges_[core.form()] = range;
}

SizeAlgebra::Range SizeAlgebra::range_of(Size size) {
  const auto [core, scale, offset] = scaled(size);
  if (core.is_constant()) {
    return {size.example(), size.example()};
  }
  const Range range = product_of_ranges(range_of_core(core), {scale, scale});
  return {sum_of_bounds(range.lowest, offset, -unbounded),
          sum_of_bounds(range.highest, offset, unbounded)};
}

void SizeAlgebra::require_at_least_zero(Size size) {
  const auto [core, scale, offset] = scaled(size);
  if (core.is_constant()) {
    return;
  }
  const std::int64_t limit = floor_of(offset, std::abs(scale));
  guards_.push_back({SizeGuard::Kind::AtLeastZero, {limit + (scale > 0 ? core : -core)}});

  Range& bounds = bounds_.try_emplace(core.form(), Range{-unbounded, unbounded}).first->second;
  if (scale > 0) {
    bounds.lowest = std::max(bounds.lowest, -limit);
  } else {
    bounds.highest = std::min(bounds.highest, limit);
  }
  ranges_.clear();
  if (bounds.lowest == bounds.highest) {
    eliminate_an_atom(core - bounds.lowest);
  }
}

bool SizeAlgebra::is_at_least_zero(Size size) {
  size = simplified(size);
  const bool holds = size.example() >= 0;
  if (const Range range = range_of(size); range.lowest < 0 && range.highest >= 0) {
    require_at_least_zero(holds ? size : -size - 1);
  }
  return holds;
}

bool SizeAlgebra::is_zero(Size size) {
  size = simplified(size);
  const Range range = range_of(size);
  const auto [core, scale, offset] = scaled(size);
  if (range.lowest > 0 || range.highest < 0 || range.lowest == range.highest ||
      offset % scale != 0) {
    return size.example() == 0;
  }

  const Size reduced = core + (offset / scale);
  if (size.example() == 0) {
    guards_.push_back({SizeGuard::Kind::Zero, {reduced}});
    bounds_[core.form()] = {-offset / scale, -offset / scale};
    ranges_.clear();
    eliminate_an_atom(reduced);
  } else if (range.lowest == 0 || range.highest == 0) {
    require_at_least_zero((range.lowest == 0 ? size : -size) - 1);
  } else {
    remembered('!', reduced, 0, [&] {
      guards_.push_back({SizeGuard::Kind::NotZero, {reduced}});
      return reduced;
    });
  }
  return size.example() == 0;
}

// Only the latest atom may go, so that none ever comes to be defined in terms of itself.
void SizeAlgebra::eliminate_an_atom(Size zero) {
  const std::vector<Term>& terms = zero.form()->terms;
  std::uint32_t latest = 0;
  for (const Term& term : terms) {
    latest = std::max(latest, term.atoms.empty() ? 0 : term.atoms.front());
  }
  const auto has_it = [&](const Term& term) { return llvm::is_contained(term.atoms, latest); };
  const Term& term = *llvm::find_if(terms, has_it);
  if (llvm::count_if(terms, has_it) == 1 && term.atoms.size() == 1 &&
      std::abs(term.coefficient) == 1) {
    const Size replacement = atoms_[latest].size - (zero * term.coefficient);
    atoms_[latest].replacement = replacement;
    has_replacements_ = true;
    simplified_.clear();
  }
}

std::vector<SizeGuard> SizeAlgebra::guards() {
  std::unordered_set<const Polynomial*> pinned;
  for (const SizeGuard& guard : guards_) {
    if (guard.kind == SizeGuard::Kind::Zero) {
      pinned.insert(scaled(guard.any.front()).core.form());
    }
  }
  std::vector<SizeGuard> needed;
  llvm::copy_if(guards_, std::back_inserter(needed), [&](const SizeGuard& guard) {
    const auto [core, scale, offset] = scaled(guard.any.front());
    if (guard.kind != SizeGuard::Kind::AtLeastZero || guard.any.size() > 1) {
      return true;
    }
    const Range bounds = bounds_.at(core.form());
    return !pinned.contains(core.form()) && offset == (scale > 0 ? -bounds.lowest : bounds.highest);
  });
  return needed;
}

void SizeAlgebra::require_some_negative(SizesRef sizes) {
  SizeGuard guard{SizeGuard::Kind::AtLeastZero, {}};
  for (const Size size : sizes) {
    const Size option = -simplified(size) - 1;
    const Range range = range_of(option);
    if (range.lowest >= 0) {
      return;
    }
    if (range.highest >= 0) {
      guard.any.push_back(option);
    }
  }
  const auto is_same = [&](const SizeGuard& other) {
    return other.kind == guard.kind && other.any == guard.any;
  };
  if (guard.any.size() == 1) {
    require_at_least_zero(guard.any.front());
  } else if (llvm::none_of(guards_, is_same)) {
    guards_.push_back(std::move(guard));
  }
}

}  // namespace taper
