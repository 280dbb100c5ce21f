// Works out the dtypes, sizes and strides of an operator's results before the program runs.
#pragma once

#include "builtins/environment.h"
#include "passes/knowledge.h"

namespace taper::passes {

/// Puts into a tensor operator's output types the layouts that follow from its inputs.
void infer_layouts(ir::Node& node, const Knowledge& knowledge, const Environment& environment);

}  // namespace taper::passes
