// `torch.jit._awaitable`: a function that runs when its result is first waited for.
#pragma once

#include <deque>

#include "frontend/emit/emitter.h"

namespace taper::frontend {

/// An `Await[T]` is a `Tuple[int, Any, List[T]]`: the number of a function, the variables that it
/// reads, and its result once it has run.
class Awaits {
 public:
  ir::Value* defer(Emitter& emitter, const Statement& nested);
  static ir::Value* ready(Emitter& emitter, ir::Value* result);

  /// The graph of what this calls must not be asked for until every `defer` has been emitted.
  ir::Value* wait(Emitter& emitter, ir::Value* await);

 private:
  const ir::Function& dispatcher(ModuleScope& scope, const ir::Type& result);
  std::unique_ptr<ir::Graph> emit_dispatcher(ModuleScope& scope, const ir::Type& result) const;
  bool reaches_dispatcher(const ir::Function& function) const;

  std::deque<ir::Function> functions_;
  /// One for each type of result, which runs the function of a given number.
  std::deque<ir::Function> dispatchers_;
};

}  // namespace taper::frontend
