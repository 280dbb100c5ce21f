// The primitives: the few tensor operators that everything else decomposes to.
#pragma once

#include <cstdint>
#include <string_view>

#include <llvm/ADT/ArrayRef.h>

#include "core/dtype.h"
#include "taper/value.h"

namespace taper {

enum class Opcode : std::uint8_t {
  // Elementwise.
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  Pow,
  Atan2,
  ProductError,
  Maximum,
  Minimum,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  Eq,
  Ne,
  Lt,
  Le,
  Neg,
  Abs,
  Floor,
  Trunc,
  Round,
  Sqrt,
  Exp,
  Expm1,
  Log,
  Log1p,
  Log2,
  Log10,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Tanh,
  Erf,
  Erfc,
  Lgamma,
  Complex,
  Where,
  Check,
  Convert,

  // Making, viewing and moving elements.
  Contiguous,
  Number,
  Empty,
  Iota,
  Seed,
  View,
  Reinterpret,
  Concatenate,
  Reduce,
  Scan,
  Gather,
  Scatter,
  Transfer,
  Copy,
};

inline bool is_comparison(Opcode opcode) {
  return opcode >= Opcode::Eq && opcode <= Opcode::Le;
}

struct Primitive {
  Opcode opcode;
  std::string_view schema;
  /// The dtypes that it takes: a bit for each `Category`.
  unsigned categories = ~0U;

  /// Its meaning on one or two elements, widened. The result is rounded or wrapped to the dtype.
  double (*on_reals)(double, double) = nullptr;
  std::int64_t (*on_integers)(std::int64_t, std::int64_t) = nullptr;

  /// `add` for `prims::add`.
  std::string_view name() const;
  bool takes(DType dtype) const {
    return ((categories >> static_cast<unsigned>(category_of(dtype))) & 1) != 0;
  }
};

/// In the order of `Opcode`.
llvm::ArrayRef<Primitive> primitives();

inline const Primitive& primitive_of(Opcode opcode) {
  return primitives()[static_cast<std::size_t>(opcode)];
}

/// What a reduction by `Add`, `Mul`, `Maximum` or `Minimum` starts from.
Value neutral_element(Opcode combine, DType dtype);

/// The dtype in which a reduction keeps its running result. A scan by product takes that of a sum.
DType accumulator_dtype(Opcode combine, DType dtype);

}  // namespace taper
