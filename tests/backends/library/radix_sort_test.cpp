#include "backends/library/radix_sort.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

namespace taper::routines {
namespace {

TEST(RadixSort, AgreesWithAStableSortAtEachRankThatIsAskedFor) {
  std::mt19937_64 random(3);
  for (const std::int64_t length : {1, 2, 24, 25, 100, 1000, 40'000}) {
    RadixSorter sorter(length, 2);
    // Few values, clusters that tie in their leading bits, and all 64 bits.
    for (const std::uint64_t mask :
         {0UL, 3UL, 0xFFFFFUL, 0xC0000000000000FFUL, 0xF00000FF000000FFUL, ~0UL}) {
      std::vector<std::uint64_t> keys(length);
      std::ranges::generate(keys, [&] { return random() & mask; });
      std::vector<std::int64_t> order(length);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {}, [&](std::int64_t index) { return keys[index]; });

      const auto some = static_cast<std::int64_t>(random() % length);
      for (const auto& [first, last] :
           std::vector<std::array<std::int64_t, 2>>{{0, length - 1},
                                                    {0, some % 8},
                                                    {some, some},
                                                    {some / 2, some},
                                                    {length - 1, length - 1}}) {
        std::ranges::copy(keys, sorter.keys());
        sorter.sort(first, last);
        for (std::int64_t rank = first; rank <= last; ++rank) {
          ASSERT_EQ(sorter.position(rank), order[rank]) << length << " keys, mask " << mask;
        }
      }
    }
  }
}

}  // namespace
}  // namespace taper::routines
