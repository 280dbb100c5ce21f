// The flags that extend the library, and what profiles add to `taper-opt`.
#pragma once

#include <string>

#include "driver/access.h"

namespace taper::tools {

/// A library with the files of `--decompositions` and `--profiles` registered, in that order.
Library extended_library(Library library, llvm::ArrayRef<std::string> decomposition_files,
                         llvm::ArrayRef<std::string> profile_files = {});

/// The qualified names of the operators that have profiles in the module.
std::vector<std::string> profiled_operators(const Module& module);

/// Throws at the first call whose arguments are known to match none of its operator's profiles.
void check_profiled_calls(const ir::Graph& graph, const Module& module);

/// A new library, with what the plugins register.
Library library_with_plugins(llvm::ArrayRef<std::string> plugins);

}  // namespace taper::tools
