// Runs programs: the interpreters that one module's functions share.
#pragma once

#include <memory>

#include "builtins/environment.h"
#include "runtime/call_mode.h"
#include "taper/options.h"

namespace taper {

class PlanSource;
struct Program;

/// Safe to use from many threads. What it is given must outlive it.
class Executor {
 public:
  Executor(const Environment& environment, PlanSource& plans, const Options& options);
  ~Executor();

  /// The arguments must have the types of the graph's inputs.
  Value run(const Program& program, llvm::ArrayRef<Value> arguments, const CallOptions& options,
            CallMode mode = CallMode::Real);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace taper
