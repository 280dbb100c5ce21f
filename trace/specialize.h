// The two uses of the partial evaluator: rewriting a graph, and specialising code for a plan.
#pragma once

#include <memory>
#include <vector>

#include "trace/evaluator.h"

namespace taper {

/// Replaces the graph's code by what remains of it.
void evaluate_partially(ir::Graph& graph, const Environment& environment, const Goal& goal,
                        const Assumptions* assumptions = nullptr);

struct Specialization {
  /// Straight code, of primitives and of arithmetic and guards on numbers. Its types give every
  /// layout, and it returns a tuple.
  std::unique_ptr<ir::Graph> graph;
  /// The values of the source that the tuple holds: those that the rest of the source uses.
  std::vector<const ir::Value*> outputs{};
  /// How many of the source's nodes it stands for, constants aside. It stops before one that needs
  /// tensor data or that fails, so an error comes after the work that precedes it.
  std::size_t node_count = 0;
  bool stops_at_error = false;
  /// With a tape. The tuple then goes on with what that hands on.
  Recording recording{};
};

/// Covers as many of the nodes of the source's body as it can. The body may have many outputs.
/// If the first node is a tensor operator and fails, this throws its error.
///
/// It asks for assumptions with a new algebra for each attempt, and the last ones hold.
Specialization specialize(const ir::Graph& source, const Environment& environment,
                          llvm::function_ref<const Assumptions&()> assume);

/// Brings a specialised graph that has been edited back to primitives. Gives false if it now needs
/// tensor data, which leaves it in pieces.
bool specialize_again(ir::Graph& graph, const Environment& environment, Assumptions assumptions);

}  // namespace taper
