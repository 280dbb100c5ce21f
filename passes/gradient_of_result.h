// Makes leaves of a graph's inputs and weights, and makes it give its result's gradient.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "builtins/environment.h"

namespace taper::passes {

/// Makes a leaf of the tensor, for all that uses it, and gives that leaf.
ir::Value* make_leaf(ir::Value* tensor, const OperatorRegistry& operators);

/// The same for a tensor of a model, wherever the graph has it as a constant or reads it from
/// `state`. That is the graph's first input, unless it is None.
ir::Value* make_leaf_of_weight(ir::Graph& graph, const Value& state, const Value& tensor,
                               const OperatorRegistry& operators);

/// Does that for the parameters whose gradients the graph may ask for. The rest cost nothing.
void make_leaves_of_parameters(ir::Graph& graph, const Value& state,
                               const OperatorRegistry& operators);

/// The graph then returns a tuple: its result, and the gradient of `output`'s sum with respect to
/// each of the leaves. `output` is an index or a key within the result, or None for all of it.
/// Throws an input error if that is no tensor.
void add_gradient_outputs(ir::Graph& graph, llvm::ArrayRef<ir::Value*> leaves, const Value& output,
                          const Environment& environment);

}  // namespace taper::passes
