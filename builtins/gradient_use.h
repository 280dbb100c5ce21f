// What a program does with gradients, which decides whether its calls keep a tape.
#pragma once

#include <cstdint>

#include "builtins/environment.h"

namespace taper {

enum class GradientUse : std::uint8_t {
  None,
  Asked,  ///< It marks tensors as requiring them, and takes none. So it saves nothing.
  Taken,
};

/// It looks into the user's calls and decompositions too.
GradientUse gradient_use(const ir::Graph& graph, const Scripts& scripts);

}  // namespace taper
