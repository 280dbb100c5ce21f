// Reads the text of one graph. The parser links the graphs of a file together.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "ir/overloads.h"
#include "ir/scanner.h"

namespace taper::ir {

struct UnlinkedGraph {
  struct Call {
    Node* node;  ///< Has no callee yet.
    std::string callee;
  };

  std::unique_ptr<Graph> graph;
  std::vector<Call> calls{};
  std::vector<Parameter> parameters{};  ///< One for each input.
};

/// Reads from `graph(` to the end of its `return`. Operators are resolved, and nothing else is
/// checked but syntax and scope.
UnlinkedGraph read_graph(Scanner& scanner, const FindOverloads& operators);

}  // namespace taper::ir
