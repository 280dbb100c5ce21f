// Turns specialised graphs into plans, handing each launch to the backend of its device.
#pragma once

#include <functional>
#include <optional>

#include "backends/compile_gate.h"
#include "backends/cpu/machine.h"
#include "backends/cuda/machine.h"
#include "backends/reference/reference.h"
#include "planner/constant_folding.h"
#include "planner/plan.h"
#include "planner/profiler.h"
#include "taper/options.h"

namespace taper {

/// Safe to use from many threads.
class Planner {
 public:
  /// If set, sees each trace before it is rewritten for its devices.
  std::function<void(const Trace&)> trace_observer;
  /// If set, sees each trace that has been fused, with its kernels.
  std::function<void(const Trace&, llvm::ArrayRef<Group>)> observer;
  /// If set, times the launches of the plans that are made from then on.
  std::optional<Profiler> profiler;

  /// If set, it computes the constants. That is for a target which this machine cannot run.
  Planner* folder = nullptr;

  Planner(const Options& options, cpu::Target target,
          std::shared_ptr<cpu::KernelCache> kernels = nullptr);

  Plan plan(const ir::Graph& graph, const Assumptions& assumptions, const Signature& signature);

  /// Rewrites the trace to suit its devices, and groups it into kernels. It compiles nothing.
  std::vector<Group> fuse_for_devices(Trace& trace) const;

  cpu::Compiler& compiler() { return cpu_.compiler(); }
  PackedWeights& packed_weights() { return cpu_.packed_weights(); }
  const CompileGate& gate() const { return gate_; }

 private:
  std::vector<Launch> launches_for(Trace& trace, llvm::ArrayRef<Group> groups);
  std::vector<Value> compute_now(Trace trace);

  CompileGate gate_;
  cpu::Machine cpu_;
  cuda::Machine gpu_;
  ReferenceMachine reference_;
  Machines machines_;
  FoldedConstants folded_;
};

}  // namespace taper
