// Evaluates one node before the program runs, as far as what is known of its inputs allows.
#pragma once

#include <optional>
#include <vector>

#include "passes/knowledge.h"

namespace taper::passes {

/// Given a host node's arguments, returns them and then its results. Empty if it fails.
std::optional<std::vector<Value>> run_host_node(const ir::Node& node, std::vector<Value> registers);

/// Gives the uses of a host node's outputs their known values, and returns whether it could. The
/// node is then erased, unless it writes to a list. A node that would fail is left to fail when it
/// is reached.
bool evaluate(ir::Node& node, Knowledge& knowledge);

/// Gives the node constants, or new lists, for the known lists that it only reads or that it
/// returns to the caller. The writes that built those lists may then turn out to be dead.
void substitute_lists(ir::Node& node, Knowledge& knowledge);

}  // namespace taper::passes
