// The implicit conversions that fit an argument to a parameter's type.
#pragma once

#include <cstdint>

#include "builtins/registry.h"
#include "ir/builder.h"

namespace taper {

/// How well a value fits a type, best first.
enum class Fit : std::uint8_t {
  Exact,      ///< As it is, or repacked: a tuple as a list.
  Widening,   ///< Nothing is lost: an int as a float, a string as a device.
  Narrowing,  ///< It may truncate or fail: a tensor as a number, a `Number` as an int.
  None,
};

/// Whether the value is a list or dict display that nothing else refers to, so that its type is
/// still open.
bool is_display(const ir::Value& value);

/// `[]` or `{}`, as such a display.
bool is_empty_display(const ir::Value& value);

Fit fit_of(const ir::Value& value, const ir::Type& type);

/// The value as a `type`, which it must fit.
ir::Value* coerce(ir::Builder& builder, const OperatorRegistry& operators, ir::Value* value,
                  const ir::Type& type);

}  // namespace taper
