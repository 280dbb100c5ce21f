// Emits statements, and whole functions.
#pragma once

#include "frontend/emit/emitter.h"

namespace taper::frontend {

/// Fills the emitter's graph. If the signature has no result, the output has the inferred type.
void emit_body(Emitter& emitter, const ScriptFunction& function, const ir::Schema& signature);

/// Stops at the first that cannot be reached.
void emit_statements(Emitter& emitter, Statements statements);

/// Calls `__exit__` for the open `with` statements, except the `kept` outermost.
void close_contexts(Emitter& emitter, std::size_t kept);

/// Ends the current path. `name` is the exception's class: `ValueError`.
void raise_exception(Emitter& emitter, ir::Value* message, std::string_view name);

/// The same once the parameters are variables. It gives the builder's block its output.
void emit_bound_body(Emitter& emitter, const Statement& header, Statements statements);

}  // namespace taper::frontend
