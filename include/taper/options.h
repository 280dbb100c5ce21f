// Choices for a module, and for one call.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "taper/profiles.h"
#include "taper/registration.h"

namespace taper {

enum class Backend {
  CPU,        ///< Fused, vectorised kernels, compiled in process.
  Reference,  ///< Each primitive by itself, with no fusion: slow, and simple enough to trust.
  CUDA,       ///< As `CPU`, but a model's weights and a script's new tensors are on the GPU.
};

/// Holds for a module's life.
struct Options {
  Backend backend = Backend::CPU;
  /// The most that one call uses, its own included. With 1, no thread is started. 0 takes the least
  /// of the cores in the affinity mask, the cgroup's CPU quota and `OMP_NUM_THREADS`.
  int threads = 0;
  /// Whether the graph passes run and operators fuse.
  bool optimize = true;
  /// Receive each line that a script prints and each warning. Unset, they go to the standard
  /// output and the standard error. They run on the calling thread, and so may run on many at once.
  /// An exception from one fails the call.
  std::function<void(std::string_view)> print{};
  std::function<void(std::string_view)> warn{};
  /// Decompositions that shadow the library's.
  std::optional<DecompositionTable> decompositions{};
  /// Gains a profile for each new kind of call to an operator that is not built in.
  std::optional<Profiles> record_profiles{};
  /// The widest vectors that kernels use: 256 selects AVX2 on an AVX-512 host. 0 is the host's own.
  int max_vector_bits = 0;

  /// Past either of these, the plans that have gone unused for longest are dropped. Those that
  /// `prepare` made do not count.
  std::size_t max_plans = 4096;
  std::size_t max_plan_bytes = std::size_t{32} << 20;
  /// Past this many kernels in its library, those that no plan uses are dropped.
  std::size_t max_kernels = 2048;
  /// The most memory of freed results that is kept for later ones.
  std::size_t max_idle_bytes = std::size_t{256} << 20;

  /// A size is taken to vary once it has changed. With this, all are from the first call on, which
  /// saves a plan but leaves the kernels less to go on.
  bool vary_all_sizes = false;

  /// Receives a line for each new plan, which says where it starts and why none before would do.
  /// It runs as `print` does.
  std::function<void(std::string_view)> explain_plans{};

  /// Folders that a script may import from, after its own. Source from a string has only these.
  std::vector<std::filesystem::path> import_paths{};
  /// What errors call source from a string. If it is a file's path, the source imports as that
  /// would.
  std::string source_name{};

  /// If set, compiled code is kept for later processes, in a folder there that is private to the
  /// user. Past the bound, the entries that have gone unused for longest are removed.
  std::filesystem::path cache_directory{};
  std::size_t max_cache_bytes = std::size_t{256} << 20;
};

/// A call that meets one of these limits throws an error of kind `Resource`. What it has written or
/// printed by then stays. The limits also hold for any call that your kernels make inside it.
struct CallOptions {
  /// Makes the call's random numbers repeatable.
  std::optional<std::uint64_t> seed{};
  /// The `cudaStream_t` or `CUstream` for the call's work on the GPU. Null is the default stream.
  void* stream = nullptr;
  /// Checked between steps, and within long ones. A compile or one matrix's factorisation
  /// runs to its end, as does what the GPU has been given.
  std::optional<std::chrono::steady_clock::time_point> deadline{};
  /// The most bytes that the call may hold at once in tensors, strings and containers that it has
  /// made, temporaries and results included. Arguments, weights and caches do not count.
  std::optional<std::size_t> max_memory{};
  /// If false, a call that needs a new kernel throws instead of compiling it. It may still plan.
  bool allow_compile = true;
};

}  // namespace taper
