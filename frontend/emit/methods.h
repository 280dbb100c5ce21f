// Emits method calls, and the properties of tensors and the other built-in types.
#pragma once

#include "frontend/emit/emitter.h"

namespace taper::frontend {

/// A method of a built-in type is the `aten::` operator of its name, with the object first, unless
/// the script module `torch.Tensor` or a table here says otherwise.
ir::Value* call_method(Emitter& emitter, const BoundMethod& method, Expressions written,
                       const ir::Type& hint);

/// Throws if there is no such method.
void check_method(Emitter& emitter, const BoundMethod& method);

/// `x.shape`, `z.real` and the like. Null if the object has no such property.
ir::Value* emit_builtin_property(Emitter& emitter, ir::Value* object, std::string_view name);

/// Whether a value of the type, which is no class, has such a property or method.
bool has_builtin_attribute(const Emitter& emitter, const ir::Type& type, std::string_view name);

}  // namespace taper::frontend
