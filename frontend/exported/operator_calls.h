// Writes the nodes of an exported graph that call one operator or one function on sizes.
#pragma once

#include "builtins/registry.h"
#include "frontend/exported/values.h"

namespace taper::frontend {

/// What writing the nodes of one graph needs.
struct GraphContext {
  Json graph;
  GraphValues& values;
  const OperatorRegistry& operators;
  Code& code;
  bool is_autocast = false;
};

/// Throws `FailsWhenReached` for a node that Taper cannot run.
void write_call(const GraphContext& context, const Json& node);

}  // namespace taper::frontend
