// Runs graphs, planning and compiling as it goes.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "driver/plan_cache.h"
#include "runtime/executor.h"
#include "runtime/program.h"

namespace taper {

/// Safe to use from many threads. The passes' environment must outlive it.
class Jit {
 public:
  /// With `kernels`, it shares those with others.
  Jit(passes::Options passes, const Options& options,
      std::shared_ptr<cpu::KernelCache> kernels = nullptr);

  /// Readies the graph to run as it stands: each fusion group is planned as one, and each tensor
  /// operator outside a group by itself. The program lives as long as this does.
  const Program& load(std::unique_ptr<ir::Graph> graph);

  Value run(const Program& program, llvm::ArrayRef<Value> arguments, const CallOptions& options,
            CallMode mode = CallMode::Real) {
    return executor_.run(program, arguments, options, mode);
  }

  Module::Stats stats() const;
  const passes::Options& passes() const { return passes_; }
  Planner& planner() { return planner_; }
  const PlanCache& plans() const { return plans_; }
  Executor& executor() { return executor_; }

 private:
  const passes::Options passes_;
  Planner planner_;
  PlanCache plans_;
  std::mutex mutex_;
  std::list<std::pair<std::unique_ptr<ir::Graph>, Program>> programs_;
  Executor executor_;
};

}  // namespace taper
