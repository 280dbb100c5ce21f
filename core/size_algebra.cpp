#include "core/size_algebra.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

#include "core/stack.h"

namespace taper {
namespace {

// Past any of these, the operands are pinned.
constexpr std::size_t max_terms = 64;
constexpr std::size_t max_degree = 12;
constexpr std::size_t max_atoms = 4096;

// A small example says little of the sizes to come.
constexpr std::int64_t least_estimate = 16;

std::vector<Term> terms_of(Size size) {
  if (!size.is_constant()) {
    return size.form()->terms;
  }
  return size == 0 ? std::vector<Term>() : std::vector<Term>{{size.example(), {}}};
}

bool comes_before(const Term& left, const Term& right) {
  return left.atoms.size() != right.atoms.size() ? left.atoms.size() > right.atoms.size()
                                                 : right.atoms < left.atoms;
}

// Sorts the terms and joins those that are alike. False if the result would be unwieldy.
bool normalize(std::vector<Term>& terms) {
  std::ranges::sort(terms, comes_before);
  std::vector<Term> joined;
  for (Term& term : terms) {
    if (joined.empty() || joined.back().atoms != term.atoms) {
      joined.push_back(std::move(term));
    } else if (__builtin_add_overflow(joined.back().coefficient, term.coefficient,
                                      &joined.back().coefficient)) {
      return false;
    }
  }
  std::erase_if(joined, [](const Term& term) { return term.coefficient == 0; });
  terms = std::move(joined);
  return terms.size() <= max_terms && llvm::all_of(terms, [](const Term& term) {
           constexpr std::int64_t limit = 16 * SizeAlgebra::max_value;
           return term.atoms.size() <= max_degree && term.coefficient <= limit &&
                  term.coefficient >= -limit;
         });
}

std::optional<Term> term_quotient(const Term& dividend, const Term& divisor) {
  if (dividend.coefficient % divisor.coefficient != 0 ||
      !std::ranges::includes(dividend.atoms, divisor.atoms, std::greater())) {
    return std::nullopt;
  }
  Term quotient{dividend.coefficient / divisor.coefficient, {}};
  std::ranges::set_difference(dividend.atoms, divisor.atoms, std::back_inserter(quotient.atoms),
                              std::greater());
  return quotient;
}

}  // namespace

std::optional<std::uint32_t> Polynomial::lone_atom() const {
  const bool is_lone = terms.size() == 1 && terms[0].coefficient == 1 && terms[0].atoms.size() == 1;
  return is_lone ? std::optional(terms[0].atoms[0]) : std::nullopt;
}

SizeOperation last_operation_of(Size size) {
  const SizeAlgebra& algebra = *size.form()->algebra;
  const Term& last = size.form()->terms.back();
  if (size.form()->terms.size() > 1) {
    return {'+', size - algebra.value_of(last), algebra.value_of(last)};
  }
  const SizeAlgebra::Atom& atom = algebra.atom(last.atoms.front());
  if (size.form()->lone_atom()) {
    return {'/', atom.dividend, atom.divisor};
  }
  const Size factor = last.coefficient != 1 ? last.coefficient : atom.size;
  return {'*', polynomial_quotient(size, factor), factor};
}

std::size_t SizeAlgebra::OperationHash::operator()(const Operation& operation) const {
  return llvm::hash_value(operation);
}

// The terms must be normalized.
Size SizeAlgebra::intern(std::vector<Term> terms, std::int64_t example) {
  if (terms.empty() || terms.front().atoms.empty()) {
    return example;
  }
  std::vector<std::int64_t> key;
  double estimate = 0;
  for (const Term& term : terms) {
    key.insert(key.end(), {term.coefficient, std::ssize(term.atoms)});
    auto product = static_cast<double>(term.coefficient);
    for (const std::uint32_t atom : term.atoms) {
      key.push_back(atom);
      product *= static_cast<double>(atom_estimates_[atom]);
    }
    estimate += product;
  }
  // Raising the variables must not shrink it, or turn its sign.
  const auto typical =
      static_cast<std::int64_t>(std::clamp<double>(estimate, -max_value, max_value));
  const Polynomial form{this, std::move(terms),
                        example < 0 ? std::min(typical, example) : std::max(typical, example)};
  return {example, &polynomials_.try_emplace(std::move(key), form).first->second};
}

Size SizeAlgebra::add_atom(Atom atom, std::int64_t example, std::int64_t estimate) {
  const auto index = static_cast<std::uint32_t>(atoms_.size());
  atom_estimates_.resize(index + 1);
  atom_estimates_[index] = estimate;
  atom.size = intern({{1, {index}}}, example);
  return atoms_.emplace_back(std::move(atom)).size;
}

Size SizeAlgebra::variable(std::string name, std::int64_t example, bool is_steady) {
  if (name.empty() || llvm::any_of(atoms_, [&](const Atom& atom) { return atom.name == name; })) {
    name = (name.empty() ? "s" : name + "_") + std::to_string(atoms_.size());
  }
  const Size size = add_atom({.name = std::move(name), .is_steady = is_steady}, example,
                             example < 0 ? example : std::max(example, least_estimate));
  require_at_least_zero(max_variable - size);
  require_at_least_zero(max_variable + size);
  return size;
}

Size SizeAlgebra::value_of(const Term& term) const {
  Size product = term.coefficient;
  for (const std::uint32_t atom : term.atoms) {
    product *= atoms_[atom].size;
  }
  return product;
}

Size SizeAlgebra::remembered(char name, Size left, Size right, llvm::function_ref<Size()> compute) {
  const Operation operation{name, left.form(), left.example(), right.form(), right.example()};
  if (const auto found = results_.find(operation); found != results_.end()) {
    return found->second;
  }
  const Size result = compute();
  results_.emplace(operation, result);
  return result;
}

Size SizeAlgebra::add(Size left, Size right) {
  return remembered('+', left, right, [&] {
    std::vector<Term> terms = terms_of(left);
    llvm::append_range(terms, terms_of(right));
    std::int64_t example = 0;
    if (__builtin_add_overflow(left.example(), right.example(), &example) || !normalize(terms)) {
      return Size(left.pin()) + right.pin();
    }
    return intern(std::move(terms), example);
  });
}

Size SizeAlgebra::multiply(Size left, Size right) {
  return remembered('*', left, right, [&] {
    std::int64_t example = 0;
    bool overflows = __builtin_mul_overflow(left.example(), right.example(), &example);
    std::vector<Term> terms;
    for (const Term& first : terms_of(left)) {
      for (const Term& second : terms_of(right)) {
        Term& term = terms.emplace_back();
        overflows |=
            __builtin_mul_overflow(first.coefficient, second.coefficient, &term.coefficient);
        std::ranges::merge(first.atoms, second.atoms, std::back_inserter(term.atoms),
                           std::greater());
      }
    }
    return overflows || !normalize(terms) ? Size(left.pin()) * right.pin()
                                          : intern(std::move(terms), example);
  });
}

// Long division by the leading term.
Size SizeAlgebra::whole_part(Size dividend, Size divisor) {
  return remembered('q', dividend, divisor, [&] {
    const Term leading = terms_of(divisor).front();
    Size quotient = 0;
    for (std::size_t round = 0; round < max_terms; ++round) {
      std::optional<Term> next;
      for (const Term& term : terms_of(dividend - (quotient * divisor))) {
        next = next ? next : term_quotient(term, leading);
      }
      if (!next) {
        break;
      }
      quotient += value_of(*next);
    }
    return quotient;
  });
}

Size SizeAlgebra::divide(Size dividend, Size divisor) {
  dividend = simplified(dividend);
  divisor = simplified(divisor);
  if (dividend.is_constant() && divisor.is_constant()) {
    return dividend / divisor;
  }
  if (divisor <= 0) {
    return -dividend / -divisor;
  }
  Size whole = whole_part(dividend, divisor);
  if (divisor.is_constant()) {
    whole += Size(scaled(dividend - (whole * divisor)).offset) / divisor;
  }
  const Size rest = dividend - (whole * divisor);
  const std::int64_t example = (Size(rest.example()) / divisor.example()).example();
  const Size left_over = rest - (example * divisor);
  if (range_of(left_over).lowest >= 0 && range_of(divisor - left_over).lowest > 0) {
    return whole + example;
  }
  return whole + quotient_atom(rest, divisor);
}

// The divisor is positive.
Size SizeAlgebra::quotient_atom(Size dividend, Size divisor) {
  if (divisor.is_constant()) {
    const Scaled parts = scaled(dividend);
    const std::int64_t common = std::gcd(parts.scale, divisor.example());
    dividend = (parts.core * (parts.scale / common)) + (Size(parts.offset) / common);
    divisor = divisor.example() / common;
  }
  if (atoms_.size() >= max_atoms) {
    return Size(dividend.pin()) / divisor.pin();
  }
  return remembered('/', dividend, divisor, [&] {
    const std::int64_t example = (Size(dividend.example()) / divisor.example()).example();
    return add_atom({.dividend = dividend, .divisor = divisor}, example,
                    std::max(example, dividend.estimate() / divisor.estimate()));
  });
}

Size SizeAlgebra::rebuilt(Size size, llvm::function_ref<Size(std::uint32_t)> atom_value) {
  check_stack();
  Size total = 0;
  for (const Term& term : size.form()->terms) {
    Size product = term.coefficient;
    for (const std::uint32_t atom : term.atoms) {
      product *= atom_value(atom);
    }
    total += product;
  }
  return total;
}

Size SizeAlgebra::simplified(Size size) {
  if (size.is_constant() || !has_replacements_) {
    return size;
  }
  if (const auto found = simplified_.find(size.form()); found != simplified_.end()) {
    return found->second;
  }
  const Size result = rebuilt(size, [&](std::uint32_t index) {
    const Atom atom = atoms_[index];
    if (atom.replacement) {
      return simplified(*atom.replacement);
    }
    const bool is_current =
        simplified(atom.dividend) == atom.dividend && simplified(atom.divisor) == atom.divisor;
    return is_current ? atom.size : simplified(divide(atom.dividend, atom.divisor));
  });
  return simplified_[size.form()] = result;
}

bool SizeAlgebra::is_steady(Size size) const {
  const auto has_steady_atoms = [&](const Term& term) {
    return llvm::all_of(term.atoms, [&](std::uint32_t index) {
      const Atom& atom = atoms_[index];
      return atom.is_variable() ? atom.is_steady
                                : is_steady(atom.dividend) && is_steady(atom.divisor);
    });
  };
  return size.is_constant() || llvm::all_of(size.form()->terms, has_steady_atoms);
}

Size SizeAlgebra::without_steady_variables(Size size) {
  size = simplified(size);
  if (size.is_constant()) {
    return size;
  }
  for (const Term& term : size.form()->terms) {
    for (const std::uint32_t index : term.atoms) {
      const Atom atom = atoms_[index];
      if (atom.is_steady) {
        atom.size.pin();
      }
      without_steady_variables(atom.dividend);
      without_steady_variables(atom.divisor);
    }
  }
  return simplified(size);
}

}  // namespace taper
