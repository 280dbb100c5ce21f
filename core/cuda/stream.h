// The stream on which a thread queues its work for the GPU.
#pragma once

#include <cstdint>
#include <optional>

namespace taper::cuda {

/// Makes a `CUstream` the current one of this thread while it lives. It needs no GPU.
class StreamScope {
 public:
  explicit StreamScope(void* stream);
  ~StreamScope();
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;

 private:
  std::optional<void*> outer_;
};

/// The innermost scope's stream, or nothing outside any scope.
std::optional<void*> scoped_stream();

/// The stream on which to queue work: that one, or else the default stream.
void* use_stream();

/// How often this thread has called `use_stream`.
std::uint64_t stream_use_count();

}  // namespace taper::cuda
