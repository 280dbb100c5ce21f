// The CPU backend.
#pragma once

#include "backends/cpu/compiler.h"
#include "backends/machine.h"
#include "backends/products/packed_weights.h"

namespace taper::cpu {

class Machine : public taper::Machine {
 public:
  Machine(Target target, int threads, CompileGate& gate, std::shared_ptr<KernelCache> kernels)
      : threads_(threads), compiler_(std::move(target), gate, std::move(kernels)) {}

  Traits traits() const override;
  std::optional<Size> epilogue_columns(const Trace& trace, StepId call) const override;
  int reduction_parts(const Step& reduction) const override;
  bool starves(const Step& reduction, std::int64_t rows, std::int64_t rest) const override;
  void add_launches(Trace& trace, llvm::ArrayRef<Group> groups,
                    std::vector<Launch>& launches) override;

  Compiler& compiler() { return compiler_; }
  PackedWeights& packed_weights() { return packed_weights_; }

 private:
  int threads_;
  Compiler compiler_;
  PackedWeights packed_weights_;
};

}  // namespace taper::cpu
