#include "backends/cuda/compiler.h"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "backends/cuda/nvrtc.h"
#include "core/embedded.h"

namespace taper {

std::span<const EmbeddedFile> cuda_files();

namespace cuda {

std::string_view source_file(std::string_view name) {
  const std::string path = "backends/cuda/" + std::string(name);
  return std::ranges::find(cuda_files(), path, &EmbeddedFile::path)->text;
}

LoadedKernel Compiler::load(const std::string& source) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = cache_.find(source); found != cache_.end()) {
      return found->second;
    }
  }
  const int target = architecture();
  const std::string whole = std::string(source_file("prelude.cuh")) + source;
  const LoadedKernel kernel(gate_.pass(fmt::format("sm_{}\n{}", target, whole),
                                       [&] { return compile_to_image(whole, target); }),
                            "kernel");

  // Plans keep the kernels that they use. The rest are unloaded once the lock is released.
  decltype(cache_) dropped;
  const std::scoped_lock lock(mutex_);
  if (cache_.size() >= gate_.max_kernels) {
    dropped.swap(cache_);
  }
  return cache_.try_emplace(source, kernel).first->second;
}

}  // namespace cuda
}  // namespace taper
