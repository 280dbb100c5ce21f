// What compiled code is cached by.
#pragma once

#include <string>

#include "backends/cpu/schedule.h"

namespace taper::cpu {

/// Equal for kernels that compile to the same code.
std::string code_key(const kernel::Kernel& kernel, const Schedule& schedule);

}  // namespace taper::cpu
