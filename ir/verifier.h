// Checks that a graph is well formed and well typed, which the interpreter takes on trust.
#pragma once

#include "ir/graph.h"

namespace taper::ir {

/// Throws a compile error at the first node that breaks a rule. Does not enter callees.
void verify(const Graph& graph);

/// Throws unless each attribute of a class is read as a type that covers all that the graphs store
/// in it. The IR has no class definitions to check them against.
void verify_attributes(llvm::ArrayRef<const Graph*> graphs, const taper::Value& state);

}  // namespace taper::ir
