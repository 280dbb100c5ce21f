// Finds sparse, nested and quantised tensors, whether they are real or residuals.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "core/composite.h"

namespace taper {

/// Null unless the value is a composite tensor.
const Value* parts_of(const Value& value);

/// That of the first composite among an operator's arguments, and in their lists.
Family family_among(llvm::ArrayRef<Value> arguments);

}  // namespace taper
