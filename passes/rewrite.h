// Replaces each occurrence of one function's body by another's.
#pragma once

#include "builtins/environment.h"

namespace taper::passes {

/// Throws a compile error unless the function is one expression with no effects, in which each
/// parameter appears. Its calls must have been inlined.
void check_pattern(const ir::Function& pattern, const Environment& environment);

/// Gives whether there was one. It leaves the matched nodes for dead-code elimination.
bool rewrite(ir::Graph& graph, const ir::Function& pattern, const ir::Function& replacement);

}  // namespace taper::passes
