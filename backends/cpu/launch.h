// Runs a kernel on the CPU, sharing its domain between threads.
#pragma once

#include "backends/cpu/compiler.h"
#include "backends/cpu/tasks.h"
#include "backends/launch.h"

namespace taper::cpu {

/// All that a kernel's `Code` is. That derives from it.
struct KernelData {
  struct Check {
    std::int64_t expr;
    DType dtype;
    std::shared_ptr<const StepDetails> details;
  };
  struct Copy {
    std::size_t access;
    kernel::Axis across;
    std::size_t address;
    std::int64_t element_size;
  };

  LoadedCode code;
  Cutting cutting;
  std::vector<Check> checks{};
  std::vector<Copy> copies{};
  std::size_t address_count = 0;
  kernel::Axis column_axis = 0;
};

std::shared_ptr<const Code> code_of(KernelData data);

/// The kernel must outlive it.
Launch kernel_launch(const ScheduledKernel& scheduled, LoadedCode code, const Target& target,
                     int threads);

/// Its parameters are those of `ParameterLayout`, and then the stride between the parts of a split
/// reduction.
Launch launch_without_code(const kernel::Kernel& kernel);

}  // namespace taper::cpu
