// The `_foreach_` operators, which apply another to each item of their lists.
#pragma once

#include <memory>

#include "builtins/environment.h"

namespace taper {

/// Null unless the operator is one of them.
std::unique_ptr<ir::Function> derive_for_each_item(const Operator& op,
                                                   const Environment& environment);

}  // namespace taper
