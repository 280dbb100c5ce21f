// Finds two threads of one launch that use the same global memory in no fixed order.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "tests/cuda/stand_in/memory.h"

namespace taper::simulated {

/// Time moves on each time that a thread is resumed. A barrier orders a block's threads, a shuffle
/// a warp's, and nothing orders blocks.
class GlobalRaces {
 public:
  /// When each of these began. A round is a warp's run from one shuffle to the next.
  std::uint32_t block = 0, interval = 0, warp = 0, round = 0;
  std::uint32_t now = 1;

  /// Notes the access. If it races, gives what the other thread did, and otherwise null.
  const char* race_with(Range range, bool writes) {
    for (std::uintptr_t address = range.begin; address < range.end; ++address) {
      if (address / page_size != page_number_) {
        page_number_ = address / page_size;
        page_ = pages_.size() < max_pages || pages_.contains(page_number_) ? &pages_[page_number_]
                                                                           : nullptr;
      }
      if (page_ == nullptr) {
        continue;
      }
      Use& use = (*page_)[address % page_size];
      if (is_unordered(use.written) || (writes && is_unordered(use.read))) {
        return is_unordered(use.written) ? "wrote" : "read";
      }
      (writes ? use.written : use.read) = writes || !is_unordered(use.read) ? now : use.read;
    }
    return nullptr;
  }

 private:
  struct Use {
    std::uint32_t written = 0;
    std::uint32_t read = 0;
  };
  static constexpr std::size_t page_size = 1024;
  static constexpr std::size_t max_pages = 4096;  // Later ones go unwatched.
  using Page = std::array<Use, page_size>;

  bool is_unordered(std::uint32_t time) const {
    return time != 0 &&
           (time < block || (time >= interval && time < warp) || (time >= round && time < now));
  }

  std::unordered_map<std::uintptr_t, Page> pages_;
  std::uintptr_t page_number_ = 0;
  Page* page_ = nullptr;
};

}  // namespace taper::simulated
