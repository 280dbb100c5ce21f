// The passes, each defined in a file of its own.
#pragma once

#include "passes/pipeline.h"

namespace taper::passes {

void inline_calls(ir::Graph& graph, const Options& options);
void decompose(ir::Graph& graph, const Options& options);
void differentiate(ir::Graph& graph, const Options& options);
void drop_gradient_modes(ir::Graph& graph, const Options& options);
void lower(ir::Graph& graph, const Options& options);
void peephole(ir::Graph& graph, const Options& options);
void propagate_constants(ir::Graph& graph, const Options& options);
void pool_constants(ir::Graph& graph, const Options& options);
void eliminate_common_subexpressions(ir::Graph& graph, const Options& options);
void unroll_loops(ir::Graph& graph, const Options& options);
void eliminate_dead_code(ir::Graph& graph, const Options& options);
void fuse(ir::Graph& graph, const Options& options);

// These are part of loading a model, once its calls have been inlined.
void keep_batches_padded(ir::Graph& graph, const Options& options);
void restore_traced_numbers(ir::Graph& graph, const Options& options);
void freeze(ir::Graph& graph, const Options& options);
void relocate(ir::Graph& graph, const Options& options);

}  // namespace taper::passes
