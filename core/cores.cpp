#include "core/cores.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/Threading.h>

namespace taper {
namespace {

constexpr int unlimited_cores = std::numeric_limits<int>::max();

// With no quota, version 2 says `max` and version 1 says -1.
int quota_in(const std::filesystem::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0
             ? std::min<std::int64_t>(llvm::divideCeilSigned(quota, period), unlimited_cores)
             : unlimited_cores;
}

// It may be a list, with a count for each level of nesting.
int openmp_thread_count() {
  const char* const text = std::getenv("OMP_NUM_THREADS");
  int count = 0;
  const bool is_set =
      text != nullptr && llvm::to_integer(llvm::StringRef(text).split(',').first.trim(), count, 10);
  return is_set && count > 0 ? count : unlimited_cores;
}

}  // namespace

std::optional<int> cgroup_cores(const std::filesystem::path& root) {
  int cores = unlimited_cores;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // `id:controllers:path`, with no controllers in version 2.
    const auto [controllers, path] = llvm::StringRef(line).split(':').second.split(':');
    if (!controllers.empty() && !llvm::is_contained(llvm::split(controllers, ','), "cpu")) {
      continue;
    }
    // A container may see its own group at the top, and nothing along the path.
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers.str();
    for (const llvm::StringRef part : llvm::split(path, '/')) {
      cores = std::min(cores, quota_in(group /= part.str()));
    }
  }
  return cores == unlimited_cores ? std::nullopt : std::optional(cores);
}

int default_thread_count() {
  const auto cores = static_cast<int>(llvm::hardware_concurrency().compute_thread_count());
  return std::min({cores, cgroup_cores().value_or(cores), openmp_thread_count()});
}

}  // namespace taper
