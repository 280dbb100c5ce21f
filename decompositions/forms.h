// Operators that need no decomposition, because they are another operator in a different form.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "builtins/environment.h"

namespace taper {

struct Form {
  enum class Kind : std::uint8_t {
    Alias,          ///< `multiply` is `mul`.
    NumberOperand,  ///< `add.Scalar` wraps its number for `add.Tensor`.
    InPlace,        ///< `add_` writes the result of `add` to its first argument.
    Functional,     ///< `uniform` applies `uniform_` to a copy.
    Out,            ///< `add.out` writes it to `out`.
    Copy,           ///< `t_copy` copies the view that `t` gives.
  };

  Kind kind;
  const Operator* base;
};

/// Each way to derive the operator, judging by schemas alone, the best first. `alias_of` is the
/// operator that it is another name for, or empty.
std::vector<Form> forms_of(const Operator& op, const OperatorRegistry& operators,
                           std::string_view alias_of);

/// A decomposition of `op` that calls the form's base.
std::unique_ptr<ir::Function> derive(const Operator& op, const Form& form,
                                     const Environment& environment);

/// `the in-place form of aten::add.Tensor`.
std::string describe(const Form& form);

}  // namespace taper
