// Brings the checks that fail on the GPU back to the host as errors.
#pragma once

#include <memory>
#include <vector>

#include "backends/kernel/kernel.h"
#include "backends/launch.h"

namespace taper::cuda {

/// The checks of kernels that share a fault record, which keeps the first failure. A kernel goes on
/// after one with harmless values, so the host need not look until the results can have an effect.
class FaultSites {
 public:
  /// Of the record: the prelude's `Fault`.
  static SizedLayout record_layout() { return contiguous_sized_layout(DType::Int64, Size(2)); }

  bool empty() const { return sites_.empty(); }

  /// Adds the kernel's checks, and returns the site of the first.
  int add(const kernel::Kernel& kernel);

  // Each takes the record's address. The reader waits for the GPU, and throws if a check failed.
  static PreparedCall clearer();
  PreparedCall reader() const;

 private:
  struct Site {
    DType dtype;
    std::shared_ptr<const StepDetails> details;
  };
  std::vector<Site> sites_;
};

}  // namespace taper::cuda
