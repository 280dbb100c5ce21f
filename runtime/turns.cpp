#include "runtime/turns.h"

#include "core/error.h"

namespace taper {

void Turns::mark_end() {
  if (!last_end_) {
    last_end_.emplace();
  }
  last_end_->record();
}

void Turns::take(const CallOptions& options, llvm::function_ref<void()> work) {
  std::unique_lock turn(mutex_, std::defer_lock);
  if (!options.deadline) {
    turn.lock();
  } else if (!turn.try_lock_until(*options.deadline)) {
    fail(ErrorKind::Resource, "timed out: another call held the module's state past the deadline");
  }

  const cuda::StreamScope stream(options.stream);
  if (last_end_) {
    last_end_->await();
  }
  const std::uint64_t uses = cuda::stream_use_count();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();  // It may have queued work too.
  }
  if (cuda::stream_use_count() != uses) {
    mark_end();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace taper
