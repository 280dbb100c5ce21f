// The ranges of sizes that a program was exported for.
#pragma once

#include "frontend/archive/archive.h"
#include "frontend/exported/json.h"

namespace taper::frontend {

/// It has no ranges if no input's size varies, or if one does by more than sums and products.
DeclaredSizes read_declared_sizes(const Json& program);

}  // namespace taper::frontend
