// Runs control flow and host operators, and hands tensor operators to plans.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "core/budget.h"
#include "core/cycle_collector.h"
#include "planner/plan_runner.h"
#include "runtime/call_tape.h"
#include "runtime/plan_source.h"
#include "runtime/program.h"

namespace taper {

/// What the interpreters of one module share. Safe to use from many threads.
class SharedState {
 public:
  SharedState(const Environment& environment, PlanSource& plans, const Options& options);

  const Environment& environment;
  const std::function<void(std::string_view)> print;
  const std::function<void(std::string_view)> warn;
  PlanSource& plans;
  MemoryPool memory;

  /// The program of a function that the interpreter has to step into.
  const Program& program_for(const ir::Function& function, bool is_fused);

 private:
  std::mutex mutex_;
  std::map<std::pair<const ir::Function*, bool>, Program> programs_;
};

/// Runs one call at a time. It keeps its registers between calls, so a call allocates none.
class Interpreter {
 public:
  explicit Interpreter(SharedState& shared);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  /// Between these two, the thread's budget must stay as it is.
  void begin_call(CallMode mode);
  void end_call() { runner_.trim(); }

  void seed(std::uint64_t seed) { runner_.seed(seed); }

  /// Throws if the call leaves a container that holds itself where the host could keep it.
  Value call(const Program& program, llvm::ArrayRef<Value> arguments);

 private:
  friend class CallTape;

  Value run(const Program& program, llvm::ArrayRef<Value> arguments);
  Register execute(const Program& program, Value* registers);
  void run_host(const Site& site, Value* registers);
  void call_host(const Site& site, const HostCall& call);
  bool admits(const Site& site, const Value* registers) const;
  bool repeats(const Instruction& instruction, Value* registers) const;
  std::uint32_t run_tensor_work(const Site& site, Value* registers, std::uint32_t next);
  std::size_t run_region(const Region& region, Value* registers);
  const RegionPlan& find_plan(const Region& region);
  void launch(const RegionPlan& plan);
  void step_into(const Site& site, Value* registers);
  Value interpret(const ir::Node& node, llvm::ArrayRef<Value> arguments);

  SharedState& shared_;
  PlanRunner runner_;
  Console console_;
  Signature signature_;
  // The weights that the operators being stepped into were given.
  std::vector<const TensorImpl*> constants_;
  CycleCollector cycles_;
  std::optional<CallTape> tape_;
  std::map<const Program*, std::vector<std::vector<Value>>> idle_frames_;
  // Tried before the cache is, which takes a lock.
  std::map<const Region*, std::shared_ptr<const RegionPlan>> last_plans_;

  CallMode mode_ = CallMode::Real;
  const Budget* budget_ = nullptr;
  bool is_watched_ = false;  // Whether either of those has a say in each step.
  int depth_ = 0;
  std::size_t place_ = 0;  // A hash of the sites that are being stepped into.
  bool is_in_decomposition_ = false;
};

}  // namespace taper
