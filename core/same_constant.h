// When one constant can stand for another.
#pragma once

#include <llvm/ADT/Hashing.h>

#include "taper/value.h"

namespace taper {

/// Whether they are alike in every way, so that 0.0 is neither -0.0 nor 0, and NaN is itself.
/// Tensors, dicts and objects compare by identity.
bool is_same_constant(const Value& left, const Value& right);
llvm::hash_code hash_constant(const Value& value);

}  // namespace taper
