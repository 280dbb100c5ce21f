#include "core/thread_pool.h"

#include <atomic>
#include <fstream>
#include <stdexcept>
#include <thread>
#include <vector>

#include <gmock/gmock.h>
#include <unistd.h>

#include "core/cores.h"

namespace taper {
namespace {

TEST(ThreadPool, RunsEachTaskOnceForManyCallers) {
  std::vector<std::atomic<int>> runs(500);
  {
    std::vector<std::jthread> callers(6);
    for (std::jthread& caller : callers) {
      caller =
          std::jthread([&] { parallel_for(500, 3, [&](std::int64_t task) { ++runs[task]; }); });
    }
  }
  EXPECT_TRUE(std::ranges::all_of(runs, [](const auto& count) { return count == 6; }));
}

TEST(ThreadPool, LetsATaskStartOthers) {
  std::atomic<int> total = 0;
  parallel_for(8, 2, [&](std::int64_t) { parallel_for(8, 2, [&](std::int64_t) { ++total; }); });
  EXPECT_EQ(total, 64);
}

TEST(ThreadPool, ThrowsWhatTheEarliestTaskThrew) {
  const auto fail_from_ten = [](std::int64_t task) {
    if (task >= 10) {
      throw std::runtime_error(std::to_string(task));
    }
  };
  EXPECT_THAT([&] { parallel_for(1000, 4, fail_from_ten); },
              testing::ThrowsMessage<std::runtime_error>("10"));
}

TEST(ThreadPool, CutsSharesThatCoverTheRangeOnTheGrain) {
  std::int64_t next = 0;
  for (int index = 0; index < 7; ++index) {
    const Share share = share_of(index, 7, 100, 16);
    EXPECT_EQ(share.begin, next);
    EXPECT_TRUE(share.end % 16 == 0 || share.end == 100);
    next = share.end;
  }
  EXPECT_EQ(next, 100);
}

std::optional<int> cores_under(const std::vector<std::pair<std::string, std::string>>& files) {
  const std::filesystem::path root = testing::TempDir() + "cgroup" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const std::optional<int> cores = cgroup_cores(root);
  std::filesystem::remove_all(root);
  return cores;
}

TEST(Cores, AreTheTightestQuotaAboveTheProcessRoundedUp) {
  EXPECT_EQ(cores_under({{"proc/self/cgroup", "0::/pod/app\n"},
                         {"sys/fs/cgroup/pod/cpu.max", "250000 100000\n"},
                         {"sys/fs/cgroup/pod/app/cpu.max", "max 100000\n"}}),
            3);
  EXPECT_EQ(cores_under({{"proc/self/cgroup", "3:cpu,cpuacct:/\n"},
                         {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                         {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
            1);
  EXPECT_EQ(cores_under({{"proc/self/cgroup", "0::/\n"}}), std::nullopt);
}

}  // namespace
}  // namespace taper
