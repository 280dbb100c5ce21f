// What Taper asks of a GPU, in terms that need none of the CUDA Toolkit's headers.
//
// The GPU is device 0, and the context is its primary one, which the CUDA runtime also uses. Work
// is queued on the thread's current stream. A function that cannot reach a GPU throws, and says
// why.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "core/cuda/stream.h"

namespace taper::cuda {

/// The compute capability: 90 for sm_90.
int architecture();

/// Uninitialised memory, from a cache. Its last owner may let go while work on the stream that was
/// current here still uses it, since only that stream can be given it again.
std::shared_ptr<std::byte> allocate(std::int64_t bytes);

// These two wait until the copy is done.
void upload(std::byte* target, const std::byte* source, std::int64_t bytes);
void download(std::byte* target, const std::byte* source, std::int64_t bytes);

void fill_with_zeros(std::byte* target, std::int64_t bytes);

/// Waits for the current stream. Outside any `StreamScope`, waits for every stream.
void synchronize();

/// A place in the work of a stream.
class Event {
 public:
  Event();

  /// Moves it to the end of what the current stream has been given. A failure means a broken
  /// context, which the next call reports.
  void record() const noexcept;

  /// What the current stream is given from now on waits for it. The host does not.
  void await() const;

 private:
  std::shared_ptr<void> handle_;
};

struct Grid {
  std::int64_t blocks_x = 1;
  std::int64_t blocks_y = 1;
  int threads = 1;  ///< In each block.
};

/// A kernel on the GPU. It is unloaded with its last copy.
class LoadedKernel {
 public:
  /// `image` is a cubin, or PTX.
  LoadedKernel(const std::string& image, const char* name);

  /// Takes the address of each parameter's value.
  void launch(const Grid& grid, void** parameters) const;

 private:
  std::shared_ptr<void> function_;
};

}  // namespace taper::cuda
