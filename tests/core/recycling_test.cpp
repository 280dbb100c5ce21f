#include "core/recycling.h"

#include <algorithm>
#include <cstring>
#include <thread>

#include <gtest/gtest.h>

#include "tests/harness/allocations.h"

namespace taper {
namespace {

TEST(Recycling, BlocksOfEverySizeAreWholeAndLargeOnesAligned) {
  for (std::size_t bytes = 0; bytes <= max_recycled_bytes; bytes += 1 + (bytes / 50)) {
    void* const block = take_block(bytes);
    std::memset(block, 1, bytes);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block) % (bytes > 512 ? 64 : 16), 0) << bytes;
    give_back_block(block, bytes);
  }
}

TEST(Recycling, ReusesWhatWasGivenBack) {
  SKIP_UNDER_SANITIZERS();
  const auto take_and_give_back = [] {
    give_back_block(take_block(1000), 1000);
    give_back_items(take_items(5));
  };
  std::thread([&] {
    take_and_give_back();
    EXPECT_EQ(count_allocations(take_and_give_back), 0);
  }).join();
}

TEST(Recycling, KeepsOnlyALittle) {
  SKIP_UNDER_SANITIZERS();
  std::vector<void*> blocks(1000);
  const auto take_and_give_back = [&] {
    std::ranges::generate(blocks, [] { return take_block(max_recycled_bytes); });
    for (void* block : blocks) {
      give_back_block(block, max_recycled_bytes);
    }
  };
  take_and_give_back();
  EXPECT_GE(count_allocations(take_and_give_back), 1000 - 32);
}

TEST(Recycling, AnObjectOutlivesTheThreadThatMadeIt) {
  std::shared_ptr<int> number;
  std::thread([&] { number = make_recycled<int>(7); }).join();
  std::thread([last = std::move(number)] { EXPECT_EQ(*last, 7); }).join();
}

TEST(Recycling, ItemsComeBackEmpty) {
  std::vector<Value> items = take_items(3);
  items.assign(3, Value("text"));
  give_back_items(std::move(items));

  const std::vector<Value> again = take_items(3);
  EXPECT_TRUE(again.empty());
  EXPECT_EQ(again.capacity(), item_capacity(3));
}

}  // namespace
}  // namespace taper
