// What the partial evaluator computes with in place of a value that only the running program has.
//
// It is held by an opaque `Value`, so lists and tuples may hold it, and host operators move it
// about. Any other `Value` stands for itself, and a real tensor is a constant.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/sized_layout.h"
#include "core/tensor.h"
#include "core/value.h"
#include "ir/graph.h"

namespace taper {

/// The memory that views of one tensor share.
struct Root {
  SizedSpan bytes;  ///< What that tensor's own layout covers.
  /// An argument or a constant may lie in more memory than that. This is then the real tensor,
  /// or the example of one.
  Value example{};
  ir::Value* argument = nullptr;
};

struct Residual {
  ir::Type type;
  /// Null for a size or a constant tensor, which get nodes only where they are needed.
  ir::Value* value = nullptr;

  /// What a number is in the call being compiled. A branch on it then guards.
  std::optional<Value> example{};
  /// Set for an int that has an example of modest size.
  std::optional<Size> size{};
  /// Set once a guard or an enclosing branch has settled it.
  std::optional<Value> known{};
  /// Whether a number has been seen to change from call to call, or follows from one that has.
  bool varies = false;

  /// A tensor's type gives its facts where it is defined. Its layout holds until any layout
  /// changes in place, which starts a new epoch.
  std::optional<SizedLayout> layout{};
  std::uint32_t epoch = 0;
  /// Null if where the tensor lies is not known.
  std::shared_ptr<const Root> root{};
  Size offset = 0;  ///< From the root's first element, in elements.
  /// A tensor with no elements and the example's layout, for host operators. Made on first use.
  Value shell{};

  /// The `value` of a composite has a type with no facts, which would make it out to be dense.
  TensorKind kind = TensorKind::Dense;
  Value parts{};
};

/// Null unless the value is opaque.
inline Residual* residual_of(const Value& value) {
  const bool is_residual = value.kind() == Value::Kind::Opaque;
  return is_residual ? static_cast<Residual*>(ValueAccess::object(value)) : nullptr;
}

inline Value opaque(Residual residual) {
  return ValueAccess::make(Value::Kind::Opaque, std::make_shared<Residual>(std::move(residual)));
}

/// An int, or a residual if it varies.
inline Value value_of_size(Size size) {
  size = size.simplified();
  return size.is_constant()
             ? Value(size.example())
             : opaque({.type = ir::TypeKind::Int, .example = size.example(), .size = size});
}

inline Value value_of_sizes(SizesRef sizes) {
  const auto items = llvm::map_range(sizes, value_of_size);
  return Value::list({items.begin(), items.end()});
}

/// Empty unless the value is an int, or a residual that is a size.
inline std::optional<Size> size_of(const Value& value) {
  if (const Residual* residual = residual_of(value)) {
    return residual->known ? size_of(*residual->known) : residual->size;
  }
  return value.kind() == Value::Kind::Int ? std::optional(ValueAccess::integer(value))
                                          : std::nullopt;
}

/// Whether the value is None, a number, a device or a string: nothing can write to it.
inline bool is_simple(const Value& value) {
  return value.kind() <= Value::Kind::String;
}

}  // namespace taper
