// The grad modes as a call sees them, and `.grad`.
#pragma once

#include "frontend/emit/emitter.h"

namespace taper::frontend {

/// If the context manager or decorator is a grad mode, enters it and adds it to the contexts.
bool enter_gradient_mode(Emitter& emitter, const Expression& context);

/// TorchScript takes `.grad` for a tensor, though it may be None. Where the value is a `.grad`, or
/// a tuple display with some, this gives one that can be None too. Otherwise it gives the value.
ir::Value* with_optional_gradients(Emitter& emitter, ir::Value* value);

/// Removes each `.grad` that has thus come to be unused, and that would fail for None.
void erase_unused_gradients(ir::Graph& graph);

}  // namespace taper::frontend
