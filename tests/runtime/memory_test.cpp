// A process that keeps meeting new shapes and new scripts does not keep growing.

#include <fstream>
#include <sstream>

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include "tests/harness/allocations.h"
#include "tests/harness/embedding.h"

namespace taper {
namespace {

// In KiB.
struct Footprint {
  std::int64_t heap = 0;
  std::int64_t code = 0;  // Executable memory that no file backs.
  std::int64_t resident = 0;
};

Footprint measure_footprint(std::string_view label, int count) {
  Footprint footprint;
  const struct mallinfo2 heap = mallinfo2();
  footprint.heap = static_cast<std::int64_t>(heap.uordblks + heap.hblkhd) / 1024;

  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    char dash = 0;
    std::string access;
    std::istringstream(line) >> std::hex >> begin >> dash >> end >> access;
    const bool has_name = line.find_first_of("/[") != std::string::npos;
    footprint.code += access.find('x') != std::string::npos && !has_name ? (end - begin) / 1024 : 0;
  }

  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  footprint.resident = pages * sysconf(_SC_PAGESIZE) / 1024;

  if (testing::GTEST_FLAG(also_run_disabled_tests)) {
    fmt::print("{:6} {}: heap {} KiB, code {} KiB, resident {} KiB\n", count, label, footprint.heap,
               footprint.code, footprint.resident);
  }
  return footprint;
}

constexpr const char* flat_source = R"(
def standardize(x: Tensor) -> Tensor:
    return (x - x.mean(-1, keepdim=True)) / torch.sqrt(x.var(-1, keepdim=True) + 1e-5)

def twice(x: Tensor) -> Tensor:
    return x + x

def one_plan_a_shape(x: Tensor) -> Tensor:
    return x.unflatten(0, [-1, 1]) * sorted(x.shape)[0]
)";

// The first half fills the plan cache.
Module::Stats expect_flat_over_shapes(const char* name, int count) {
  const Module module = module_of(flat_source);
  const Function function = module.function(name);
  const Tensor memory = counting_tensor({1000, 1000});
  const auto call_on = [&](int first, int last) {
    for (int shape = first; shape < last; ++shape) {
      function(Tensor::from_blob(memory.raw_data(), {20 + (shape / 100), 20 + (shape % 100)},
                                 DType::Float32));
    }
    return measure_footprint("shapes", last);
  };
  call_on(0, 100);
  const Footprint full = call_on(100, count / 2);
  const Footprint end = call_on(count / 2, count);

  EXPECT_LT(end.heap - full.heap, 256);
  EXPECT_EQ(end.code, full.code);
  return module.stats();
}

// The first fifth lets LLVM and the allocator settle.
void expect_flat_over_cycles(const char* name, int count) {
  const Tensor x = counting_tensor({20, 20});
  const auto cycle = [&](int first, int last) {
    for (int done = first; done < last; ++done) {
      module_of(flat_source).function(name)(x);
    }
    return measure_footprint("cycles", last);
  };
  const Footprint settled = cycle(0, count / 5);
  const Footprint end = cycle(count / 5, count);

  EXPECT_LT(end.heap - settled.heap, 64);
  EXPECT_EQ(end.code, settled.code);
}

TEST(Memory, IsFlatOverTenThousandShapes) {
  SKIP_UNDER_SANITIZERS();
  EXPECT_LT(expect_flat_over_shapes("twice", 10'000).plans, 5);
}

TEST(Memory, IsFlatOverTenThousandPlans) {
  SKIP_UNDER_SANITIZERS();
  EXPECT_GT(expect_flat_over_shapes("one_plan_a_shape", 10'000).evictions, 5'000);
}

TEST(Memory, IsFlatOverCyclesOfCompileCallAndDestroy) {
  SKIP_UNDER_SANITIZERS();
  expect_flat_over_cycles("twice", 50);
}

TEST(Memory, FreesGeneratedCodeWithItsModule) {
  SKIP_UNDER_SANITIZERS();
  const std::int64_t before = measure_footprint("modules", 0).code;
  std::optional<Function> function = module_of(flat_source).function("twice");
  const Value result = (*function)(counting_tensor({20}));
  EXPECT_GT(measure_footprint("modules", 1).code, before);
  function.reset();
  EXPECT_EQ(measure_footprint("modules", 0).code, before);
}

// The figures in docs/embedding.md.
TEST(Memory, DISABLED_IsFlatInALongRun) {
  expect_flat_over_cycles("standardize", 1000);
  expect_flat_over_shapes("standardize", 10'000);
}

}  // namespace
}  // namespace taper
