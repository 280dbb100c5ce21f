// Builtins that apply a script's own operators to items of any type. They are written in
// TorchScript, and compiled for each call with the types of its arguments.
#pragma once

#include "frontend/emit/emitter.h"

namespace taper::frontend {

/// `start + items[0] + items[1] + ...`.
ir::Value* emit_generic_sum(Emitter& emitter, ir::Value* items, ir::Value* start);

/// `list.sort(...)`, which is stable. Objects are compared with their `__lt__`.
ir::Value* emit_sort(Emitter& emitter, ir::Value* list, Arguments arguments);

/// `functools.reduce`.
ir::Value* emit_generic_reduce(Emitter& emitter, Expressions written);

}  // namespace taper::frontend
