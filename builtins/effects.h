// What a node does besides giving its outputs, as its schema says or fails to say.
#pragma once

#include <cstddef>

#include "builtins/environment.h"

namespace taper {

/// Whether the node is a tensor operator, or a call, which may hold some.
bool is_planned(const ir::Node& node);

/// Whether the node applies an operator that a user defined, whose kernel may do anything.
bool is_custom_operator(const ir::Node& node);

/// The schema's parameter for the node's input. Null past a variadic schema's last parameter, and
/// for a node that is no operator.
const ir::Parameter* parameter_of(const ir::Node& node, std::size_t index);

/// Whether the node may write to its input, or to a tensor in it.
bool writes_input(const ir::Node& node, std::size_t index);
bool writes_any_input(const ir::Node& node);

/// Whether the node may change the sizes or strides of a tensor that it is given, as `t_` does.
bool changes_layout(const ir::Node& node);

/// Whether the node has to run even if nothing reads its outputs or what it writes: it prints,
/// raises, draws random numbers or may never finish. The nodes in its blocks do not count.
bool has_effect(const ir::Node& node, const Scripts& scripts);

/// Whether the node may tell a list or a tensor from an equal copy of it.
bool observes_identity(const ir::Node& node);

/// Whether the node only looks at the items of a list or a dict that is its input: it neither
/// writes to it, nor keeps it, nor could tell it from a copy.
bool only_reads_container(const ir::Node& node, std::size_t index);

/// Whether a value of the type may be, or hold, a list, a dict or an object.
bool holds_containers(const ir::Type& type);

/// Whether a value of the type may be, or hold, a tensor.
bool holds_tensors(const ir::Type& type);

/// Whether a value of the type may be, or hold, anything that can be written to.
inline bool is_mutable(const ir::Type& type) {
  return holds_containers(type) || holds_tensors(type);
}

}  // namespace taper
