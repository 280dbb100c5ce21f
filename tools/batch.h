// Runs many command lines in one process, which then starts the GPU only once.
#pragma once

#include "tools/command_line.h"

namespace taper::tools {

/// Each line of the standard input is a JSON array of words, which `run` gets after the tool's
/// name. What it prints is followed by a line of ASCII's record separator and its status. Fails if
/// any command did.
ExitStatus run_batch(const char* tool,
                     llvm::function_ref<ExitStatus(llvm::ArrayRef<const char*>)> run);

}  // namespace taper::tools
