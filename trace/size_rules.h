// The host operators that the evaluator can apply to sizes that vary, without pinning them.
#pragma once

#include <optional>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "builtins/operator.h"
#include "trace/residual.h"

namespace taper {

/// Gives the layout of a tensor, or null if the value is none or its layout is not known.
using LayoutOf = llvm::function_ref<const SizedLayout*(const Value&)>;

/// The result of a node that has one. Empty if there is no rule for these arguments, or if the
/// operator would fail on them.
std::optional<Value> apply_size_rule(const ir::Node& node, llvm::ArrayRef<Value> arguments,
                                     LayoutOf layout_of);

/// Empty unless the value is a list or a tuple of ints and sizes.
std::optional<Sizes> sizes_of(const Value& sequence);

}  // namespace taper
