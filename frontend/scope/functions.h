// The signatures of a file's functions and methods, and when their bodies are compiled.
#pragma once

#include "frontend/scope/module_scope.h"

namespace taper::frontend {

/// Compiles nothing. There is no result unless the return is annotated.
ir::Schema read_signature(ModuleScope& scope, const ScriptFunction& function);

/// Compiles the function once. The body of a built-in one waits until its graph is asked for, if
/// its return is annotated.
const ir::Function& compile(ModuleScope& scope, ScriptFunction& function);
std::vector<const ir::Function*> compile(ModuleScope& scope, const Overloads& overloads);

/// Whether the function's first parameter is the object that it is called on.
bool takes_self(const ModuleScope& scope, const ScriptFunction& function);

/// Its graph as a call in that mode needs it. `compile` gives the one for the usual mode.
std::unique_ptr<ir::Graph> emit_function(ModuleScope& scope, const ScriptFunction& function,
                                         const ir::Schema& signature, const Mode& mode = {});

}  // namespace taper::frontend
