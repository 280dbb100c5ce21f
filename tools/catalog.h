// What `taper-opt` says of the builtins, operators and passes that it knows.
#pragma once

#include <string>
#include <string_view>

#include "driver/access.h"

namespace taper::tools {

/// A line of `math.sqrt<TAB>aten::sqrt` for each row of the builtin table.
std::string list_builtins(const Environment& environment);

/// The schema of each operator that Taper can run, one a line.
std::string list_operators(const Environment& environment);

/// The passes, and then the peephole rules.
std::string list_passes(const Environment& environment);

/// What `torch.var` or `aten::var` resolves to, and how each overload is defined. Throws an input
/// error if the name is unknown.
std::string explain(const Module& module, std::string_view name);

}  // namespace taper::tools
