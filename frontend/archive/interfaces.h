// `torch.jit.interface`. An archive holds every class that there can be, so an interface is the
// union of those that fit it.
#pragma once

#include "frontend/archive/adapt_syntax.h"
#include "frontend/scope/module_scope.h"

namespace taper::frontend {

/// Gives each interface its type. It must come before any other class is read.
void resolve_interfaces(ModuleScope& scope, const ArchiveNames& names);

/// `container[key]`, where that may be a `ModuleList` or a `ModuleDict`.
ir::Value* emit_child(Emitter& emitter, ir::Value* container, ir::Value* key);

}  // namespace taper::frontend
