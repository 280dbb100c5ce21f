// A freed block goes only to a stream that cannot overtake the work that still uses it.

#include <bit>
#include <future>

#include <gtest/gtest.h>

#include "tests/harness/gpu.h"

namespace taper {
namespace {

class GpuAllocator : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) {
      GTEST_SKIP();
    }
  }

  static std::byte* borrow_on(void* stream) {
    const cuda::StreamScope scope(stream);
    return cuda::allocate(1000).get();
  }
};

TEST_F(GpuAllocator, ReusesABlockOnItsOwnStream) {
  void* const stream = new_stream();
  std::byte* const first = borrow_on(stream);
  EXPECT_NE(borrow_on(new_stream()), first);
  EXPECT_EQ(borrow_on(stream), first);
}

TEST_F(GpuAllocator, GivesNoThreadTheBlocksOfAnEndedOne) {
  auto* const per_thread = std::bit_cast<void*>(std::uintptr_t{2});
  std::byte* const first = std::async(std::launch::async, borrow_on, per_thread).get();
  EXPECT_NE(std::async(std::launch::async, borrow_on, per_thread).get(), first);
}

TEST_F(GpuAllocator, DoesNotReuseABlockThatAnotherStreamDropped) {
  void* const maker = new_stream();
  std::shared_ptr<std::byte> state;
  {
    const cuda::StreamScope scope(maker);
    state = cuda::allocate(1000);
  }
  std::byte* const address = state.get();
  {
    const cuda::StreamScope scope(new_stream());
    state.reset();
  }
  EXPECT_NE(borrow_on(maker), address);
}

}  // namespace
}  // namespace taper
