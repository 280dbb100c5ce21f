// Decides when a plan looks at whether its checks on the GPU have failed.
#pragma once

#include <vector>

#include "backends/cuda/faults.h"
#include "backends/launch.h"

namespace taper::cuda {

/// A look waits for the GPU, so there is one only where a fault would otherwise go unseen or let
/// something happen that it should have stopped.
class FaultWatch {
 public:
  /// Both grow: the trace by the record's memory, and the list by launches.
  FaultWatch(Trace& trace, std::vector<Launch>& launches) : trace_(trace), launches_(launches) {}

  /// Call before adding a GPU kernel's launch. Returns the site of its first check, and adds the
  /// record to its addresses if it has any.
  int before_kernel(const kernel::Kernel& kernel, std::vector<Address>& addresses);

  /// Call before adding any other launch on the GPU.
  void before_steps(llvm::ArrayRef<StepId> steps);

  /// Adds a look if any check has run since the last.
  void look();

 private:
  Trace& trace_;
  std::vector<Launch>& launches_;
  FaultSites pending_;
  StepId record_ = 0;
};

}  // namespace taper::cuda
