// Whether an instruction may take a value out of its register.
#pragma once

#include <cstddef>

#include "ir/graph.h"

namespace taper {

/// Whether nothing reads the node's input once the node has begun, until it is defined again.
bool is_last_use(const ir::Node& node, std::size_t index);

}  // namespace taper
