// Calls a method of an object whose class is known only when the program runs.
#pragma once

#include "frontend/emit/emitter.h"

namespace taper::frontend {

/// Whether the object may be of several classes, each of which has the method.
bool needs_dispatch(const Emitter& emitter, const BoundMethod& method);

ir::Value* call_on_union(Emitter& emitter, const BoundMethod& method, Expressions written);

}  // namespace taper::frontend
