// Runs graphs: the interpreter, with the backend and the caches that one module's functions share.
#pragma once

#include <memory>

#include "builtins/environment.h"
#include "passes/pipeline.h"
#include "runtime/call_mode.h"
#include "taper/module.h"

namespace taper {

class Planner;
struct Program;

/// Safe to use from many threads. The passes' environment must outlive it.
class Executor {
 public:
  Executor(const passes::Options& passes, const Options& options);
  ~Executor();

  /// Readies the graph to run as it stands: each fusion group is planned as one, and each tensor
  /// operator outside a group by itself. The program lives as long as the executor.
  const Program& load(std::unique_ptr<ir::Graph> graph);

  /// The arguments must have the types of the graph's inputs.
  Value run(const Program& program, llvm::ArrayRef<Value> arguments, const CallOptions& options,
            CallMode mode = CallMode::Real);

  Module::Stats stats() const;

  Planner& planner();
  const passes::Options& passes() const;
  /// As `PlanCache::thresholds`.
  std::vector<std::int64_t> thresholds() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace taper
