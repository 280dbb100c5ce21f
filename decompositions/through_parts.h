// Operators that do to a composite tensor what they do to a dense one that stands for it.
#pragma once

#include <memory>

#include "builtins/environment.h"

namespace taper {

/// Null unless the operator is such a one for that family.
std::unique_ptr<ir::Function> derive_through_parts(const Operator& op, Family family,
                                                   const Environment& environment);

}  // namespace taper
