// How many threads the process has been given room for.
#pragma once

#include <filesystem>
#include <optional>

namespace taper {

/// The least of the cores in this thread's affinity, the cgroup's quota and `OMP_NUM_THREADS`.
int default_thread_count();

/// For `Options::threads`.
inline int thread_count(int asked) {
  return asked > 0 ? asked : default_thread_count();
}

/// The tightest CPU quota on the process's cgroup and those above it, in cores, rounded up.
/// `root` is where `proc` and `sys` are.
std::optional<int> cgroup_cores(const std::filesystem::path& root = "/");

}  // namespace taper
