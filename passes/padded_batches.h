// `nn.TransformerEncoder` turns a padded batch into a nested tensor, runs its layers on that, and
// pads the result with zeros. Here the batch stays padded, and a mask goes along with it.
#pragma once

#include "builtins/environment.h"

namespace taper::passes {

/// For a graph whose calls have been inlined. Any other use of such a batch raises an error.
void keep_batches_padded(ir::Graph& graph, const Environment& environment);

}  // namespace taper::passes
