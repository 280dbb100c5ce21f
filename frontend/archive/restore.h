// Turns the objects that were read from an archive's pickles into instances of its classes.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "frontend/archive/adapt_syntax.h"
#include "frontend/archive/archive.h"
#include "frontend/scope/module_scope.h"

namespace taper::frontend {

using RunFunction = llvm::function_ref<void(const ir::Function&, llvm::ArrayRef<Value> arguments)>;

/// Throws an input error if the archive's code has no such class.
Class& class_of_object(ModuleScope& scope, const Object& object);

/// Compiled code trusts an attribute to have its declared type, so this throws unless each does.
/// `run` is for `__setstate__`. Fills in the types of the constants.
void restore_objects(ModuleScope& scope, ArchiveNames& names, Archive& archive, RunFunction run);

}  // namespace taper::frontend
