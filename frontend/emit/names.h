// What names and attributes mean in a function.
#pragma once

#include <string>

#include "frontend/emit/emitter.h"

namespace taper::frontend {

/// A local variable, or else a name of the file.
Meaning look_up(Emitter& emitter, std::string_view name);

/// `object.name`.
Meaning attribute_of(Emitter& emitter, const Meaning& object, std::string_view name);

/// Throws if the meaning is no value.
ir::Value* value_of(Emitter& emitter, const Meaning& meaning);

/// The dotted name of something from outside the file, if the expression is one; otherwise empty.
/// Emits nothing.
std::string path_of(const Emitter& emitter, const Expression& expression);

/// Throws if `meaning`, which is that of `written`, is a name or a method that does not exist.
void check_defined(Emitter& emitter, const Expression& written, const Meaning& meaning);

/// Says that there is no such function, and suggests one.
[[noreturn]] void fail_unknown(const Emitter& emitter, const Path& path);

/// These two throw if a statement at the top level changes what the name stands for.
ir::Value* emit_named_constant(Emitter& emitter, std::string_view name, ModuleConstant& constant);
void require_unpatched(const Emitter& emitter, const std::string& name);

}  // namespace taper::frontend
