// Makes the calls that share a module's state take turns, on the host and on the GPU.
#pragma once

#include <mutex>
#include <optional>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "core/cuda/gpu.h"
#include "taper/options.h"

namespace taper {

class Turns {
 public:
  /// Runs `work` once every earlier turn has returned. What it queues on the call's stream follows
  /// what they queued on theirs. Throws if the deadline passes first.
  void take(const CallOptions& options, llvm::function_ref<void()> work);

 private:
  void mark_end();

  std::recursive_timed_mutex mutex_;
  std::optional<cuda::Event> last_end_;
};

}  // namespace taper
