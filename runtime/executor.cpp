#include "runtime/executor.h"

#include <atomic>
#include <list>
#include <optional>
#include <random>
#include <utility>

#include <llvm/ADT/ScopeExit.h>

#include "core/budget.h"
#include "core/cuda/stream.h"
#include "runtime/interpreter.h"

namespace taper {

struct Executor::State {
  State(const Environment& environment, PlanSource& plans, const Options& options)
      : shared(environment, plans, options) {
    std::random_device entropy;
    next_seed = std::uint64_t{entropy()} << 32 | entropy();
  }

  SharedState shared;
  std::atomic<std::uint64_t> next_seed;  // For calls that give none.

  std::mutex mutex;
  // One for each call that has been under way at the same time.
  std::list<Interpreter> idle;
};

Executor::Executor(const Environment& environment, PlanSource& plans, const Options& options)
    : state_(std::make_unique<State>(environment, plans, options)) {}

Executor::~Executor() = default;

Value Executor::run(const Program& program, llvm::ArrayRef<Value> arguments,
                    const CallOptions& options, CallMode mode) {
  std::optional<Budget> budget;
  if (options.deadline || options.max_memory || !options.allow_compile) {
    budget.emplace(Limits{options.deadline, options.max_memory, options.allow_compile});
  }

  std::list<Interpreter> borrowed;
  if (const std::scoped_lock lock(state_->mutex); !state_->idle.empty()) {
    borrowed.splice(borrowed.end(), state_->idle, state_->idle.begin());
  }
  Interpreter& interpreter =
      borrowed.empty() ? borrowed.emplace_back(state_->shared) : borrowed.front();
  const auto give_back = llvm::make_scope_exit([&] {
    interpreter.end_call();
    const std::scoped_lock lock(state_->mutex);
    state_->idle.splice(state_->idle.begin(), borrowed);
  });

  const cuda::StreamScope stream(options.stream);
  interpreter.begin_call(mode);
  interpreter.seed(options.seed ? *options.seed
                                : state_->next_seed.fetch_add(mode == CallMode::Real ? 1 : 0));
  return interpreter.call(program, arguments);
}

}  // namespace taper
