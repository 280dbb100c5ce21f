// Makes constants of the attributes of a module that none of its methods writes.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseSet.h>

#include "passes/pipeline.h"

namespace taper::passes {

/// `methods` are all the code that can reach `module`. Each takes it as its first input, which
/// ends up unused if the method touches no state. Whatever is passed to a call counts as state, so
/// inline them first. So do `variables`, which are attributes within the module.
void freeze(llvm::ArrayRef<ir::Graph*> methods, const Value& module,
            const llvm::DenseSet<const Value*>& variables, const Options& options);

}  // namespace taper::passes
