// Writes a graph as IR text: PyTorch's spelling, extended so that the text is the whole program.
#pragma once

#include <string>

#include "ir/graph.h"
#include "ir/literal.h"
#include "ir/overloads.h"

namespace taper::ir {

struct TextOptions {
  OmitElements omit{};
  /// If set, the inputs show the defaults of its parameters, and which take only a keyword.
  const Schema* signature = nullptr;
  /// What the graph's first input is, if the signature has no parameter for that.
  taper::Value state{};
};

/// The graph, and after it each function that it calls. With `operators`, an overload is named
/// wherever the parser would otherwise choose another one.
std::string print(const Graph& graph, const FindOverloads& operators = {},
                  const TextOptions& options = {});

}  // namespace taper::ir
