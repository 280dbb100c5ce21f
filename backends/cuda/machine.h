// The CUDA backend.
#pragma once

#include "backends/cuda/compiler.h"
#include "backends/machine.h"

namespace taper::cuda {

/// Only `add_launches` needs a GPU.
class Machine : public taper::Machine {
 public:
  /// The threads are for the library calls that go to the host and back.
  Machine(int threads, CompileGate& gate) : threads_(threads), compiler_(gate) {}

  Traits traits() const override {
    return {.takes_varying_sizes = false, .longest_narrow_sum = 1 << 13};
  }
  bool claims(const Step& step) const override;
  int reduction_parts(const Step& reduction) const override;
  bool starves(const Step& reduction, std::int64_t rows, std::int64_t rest) const override;
  void add_launches(Trace& trace, llvm::ArrayRef<Group> groups,
                    std::vector<Launch>& launches) override;

 private:
  Launch whole_launch(const Trace& trace, StepId id);

  int threads_;
  Compiler compiler_;
};

/// The kernel with no size that varies. What an offset into memory varies by becomes its shift.
kernel::Kernel with_fixed_sizes(kernel::Kernel kernel);

}  // namespace taper::cuda
