// Writes the nodes of an exported graph as statements, and those of its subgraphs in their places.
#pragma once

#include "builtins/registry.h"
#include "frontend/exported/values.h"

namespace taper::frontend {

/// `values` has the graph's inputs, and gains the outputs of its nodes. A node that Taper cannot
/// run becomes a statement that raises.
void write_nodes(const Json& graph, GraphValues& values, const OperatorRegistry& operators,
                 Code& code);

}  // namespace taper::frontend
