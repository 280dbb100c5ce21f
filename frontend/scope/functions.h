// The signatures of a file's functions and methods, and when their bodies are compiled.
#pragma once

#include "frontend/scope/module_scope.h"

namespace taper::frontend {

/// One annotation, or null, for each parameter and then for the result. A type comment may leave
/// out the first `implicit_count`.
std::vector<const Expression*> annotations_of(SyntaxTree& tree, const Statement& header,
                                              std::size_t implicit_count);

/// Throws if the function would mean something else had its file been run.
void check_compilable(ModuleScope& scope, const Statement& header);

/// Compiles nothing. There is no result unless the return is annotated.
ir::Schema read_signature(const ScriptFunction& function);

/// Compiles the function once. The body of a built-in one waits until its graph is asked for, if
/// its return is annotated.
const ir::Function& compile(ScriptFunction& function);
std::vector<const ir::Function*> compile(const Overloads& overloads);

/// Whether the function's first parameter is the object that it is called on.
bool takes_self(const ScriptFunction& function);

/// Its graph as a call in that mode needs it. `compile` gives the one for the usual mode.
std::unique_ptr<ir::Graph> emit_function(const ScriptFunction& function,
                                         const ir::Schema& signature, const Mode& mode = {});

}  // namespace taper::frontend
