// Writes the checks that a call's inputs are what the program was exported for. Its nodes trust
// that.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "frontend/exported/trees.h"

namespace taper::frontend {

struct UserInput {
  const Tree* leaf;
  /// A tensor or a symbol of the graph, or the constant that the export has baked in.
  Json argument;
};

/// `parameters` is a dict of `forward`'s parameters, whose leaves are the inputs.
void write_input_checks(const Json& program, const Tree& parameters,
                        llvm::ArrayRef<UserInput> inputs, Code& code);

}  // namespace taper::frontend
