// Derives from a decomposition's body what its schema cannot say.
#pragma once

#include "builtins/environment.h"

namespace taper {

/// Whether the function, or one that it calls, may draw random numbers, print or call a user's
/// kernel. With `enters_operators`, that goes for their decompositions too.
bool reaches_effect(const ir::Function& function, const Scripts& scripts, bool enters_operators);

}  // namespace taper
