// Turns traces into plans, handing each launch to the backend of its device.
#pragma once

#include <functional>
#include <optional>

#include "backends/cpu/compiler.h"
#include "backends/cuda/compiler.h"
#include "backends/library/library.h"
#include "planner/fusion.h"
#include "planner/plan.h"
#include "planner/profiler.h"
#include "taper/options.h"

namespace taper {

/// Safe to use from many threads.
class Planner {
 public:
  /// If set, sees each trace that is fused, with its kernels.
  std::function<void(const Trace&, llvm::ArrayRef<Group>)> observer;
  /// If set, times the launches of the plans that are made from then on.
  std::optional<Profiler> profiler;

  explicit Planner(const Options& options);

  Plan plan(Trace trace);

  cpu::Compiler& compiler() { return compiler_; }
  std::uint64_t compile_count() const { return gate_.count(); }

 private:
  std::vector<Launch> fused_launches(Trace& trace);
  std::vector<Launch> reference_launches(const Trace& trace);
  Launch step_launch(const Trace& trace, StepId id);
  Launch library_launch(const Trace& trace, StepId id);
  PreparedCall prepare_call(const Step& call, llvm::ArrayRef<Layout> results, Holdings& holdings);

  Backend backend_;
  int threads_;
  CompileGate gate_;
  cpu::Compiler compiler_;
  cuda::Compiler gpu_compiler_{gate_};
  PackedWeights packed_weights_;
};

}  // namespace taper
