#include "core/cuda/stream.h"

#include <utility>

namespace taper::cuda {
namespace {

thread_local std::optional<void*> innermost_stream;
thread_local std::uint64_t stream_uses = 0;

}  // namespace

StreamScope::StreamScope(void* stream) : outer_(std::exchange(innermost_stream, stream)) {}

StreamScope::~StreamScope() {
  innermost_stream = outer_;
}

std::optional<void*> scoped_stream() {
  return innermost_stream;
}

void* use_stream() {
  ++stream_uses;
  return innermost_stream.value_or(nullptr);
}

std::uint64_t stream_use_count() {
  return stream_uses;
}

}  // namespace taper::cuda
