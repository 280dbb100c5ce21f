// `torch.autocast` and the grad modes. They are resolved while compiling: operators get
// conversions, and a function is compiled again for each mode that it is called in.
#pragma once

#include <optional>

#include "frontend/emit/emitter.h"

namespace taper::frontend {

/// The mode within a context manager or a decorator. Empty if it is none that sets one.
std::optional<Mode> mode_within(Emitter& emitter, const Expression& context);

/// Runs `body`, and then brings what it has emitted into the mode.
void emit_in_mode(Emitter& emitter, const Mode& mode, llvm::function_ref<void()> body);

}  // namespace taper::frontend
