// Emits values that were computed while compiling: constants, defaults and the members of enums.
#pragma once

#include "frontend/emit/emitter.h"

namespace taper::frontend {

/// Lists, dicts, objects and tensors in it are built anew each time, so they may be written to.
ir::Value* emit_constant(Emitter& emitter, const Value& value, const ir::Type& type);
ir::Value* emit_module_constant(Emitter& emitter, const TypedValue& constant);

}  // namespace taper::frontend
