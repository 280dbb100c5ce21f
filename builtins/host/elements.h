// Between a tensor's elements and a script's numbers.
#pragma once

#include "ir/type.h"

namespace taper::host {

// All throw `NotKnownYet` on a placeholder.

/// Throws unless the tensor has exactly one.
Value only_element(const Value& tensor);

/// A tensor's only element; any other value unchanged.
Value as_number_if_tensor(const Value& value);

/// The elements as nested lists. Throws if `type` has another depth or another kind of number.
Value elements_as(const Value& tensor, const ir::Type& type);

}  // namespace taper::host
