// Reads IR text, as PyTorch or the printer wrote it.
#pragma once

#include <memory>
#include <vector>

#include "ir/function.h"
#include "ir/overloads.h"

namespace taper::ir {

class WeightsReader;

struct ParsedText {
  /// Verified. The first is the text's `graph`, named `forward`, and needs the others to stay
  /// alive.
  std::vector<std::unique_ptr<Function>> functions;
  /// Unless it is None, the first graph takes it before the parameters of its signature.
  taper::Value state{};
};

/// Throws a compile error that points into the source.
ParsedText parse(const std::shared_ptr<const Source>& source, const FindOverloads& operators,
                 WeightsReader* weights = nullptr);

}  // namespace taper::ir
