#include "planner/arena.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace taper {
namespace {

// Whole cache lines, so that vectors are aligned.
constexpr std::int64_t cache_line = 64;

}  // namespace

ArenaLayout::Block ArenaLayout::allocate(Size bytes) {
  const std::int64_t length =
      ((std::max<std::int64_t>(bytes.estimate(), 1) - 1) / cache_line + 1) * cache_line;
  const auto fits = [&](const auto& gap) {
    return gap.second - gap.first >= length || gap.second == size_;
  };
  std::int64_t begin = size_;
  if (const auto gap = std::ranges::find_if(gaps_, fits); gap != gaps_.end()) {
    begin = gap->first;
    if (begin + length < gap->second) {
      gaps_[begin + length] = gap->second;
    }
    gaps_.erase(gap);
  }
  if (length > (std::int64_t{1} << 62) - begin) {
    fail(ErrorKind::Resource, "out of memory: cannot allocate {} bytes", bytes.example());
  }
  size_ = std::max(size_, begin + length);

  const auto block = static_cast<Block>(blocks_.size());
  blocks_.push_back({bytes, begin, begin + length});
  const auto place = alive_.emplace(begin, block).first;
  if (place != alive_.begin()) {
    blocks_[block].below.push_back(std::prev(place)->second);
  }
  if (std::next(place) != alive_.end()) {
    blocks_[std::next(place)->second].below.push_back(block);
  }
  return block;
}

void ArenaLayout::release(Block block) {
  const std::int64_t begin = blocks_[block].begin;
  std::int64_t end = blocks_[block].end;
  alive_.erase(begin);
  if (const auto after = gaps_.find(end); after != gaps_.end()) {
    end = after->second;
    gaps_.erase(after);
  }
  const auto next = gaps_.lower_bound(begin);
  const bool joins_previous = next != gaps_.begin() && std::prev(next)->second == begin;
  gaps_[joins_previous ? std::prev(next)->first : begin] = end;
}

std::vector<SizeRef> ArenaLayout::finish(SizeProgramBuilder& sizes) const {
  using enum SizeProgram::Operation;
  const auto highest = [&](SizeRef left, SizeRef right) {
    return left == right || left == sizes.ref(0) ? right : sizes.apply(Max, left, right);
  };
  std::vector<Block> order(blocks_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Block block) { return blocks_[block].begin; });

  std::vector<SizeRef> offsets(blocks_.size() + 1, sizes.ref(0));
  std::vector<SizeRef> ends(blocks_.size());
  for (const Block block : order) {
    for (const Block below : blocks_[block].below) {
      offsets[block] = highest(offsets[block], ends[below]);
    }
    const Size bytes = blocks_[block].bytes;
    const SizeRef line = sizes.ref(cache_line);
    const SizeRef padded =
        exact_quotient(bytes, cache_line) && bytes != 0
            ? sizes.ref(bytes)
            : sizes.apply(Multiply, sizes.apply(Divide, sizes.ref(bytes + cache_line), line), line);
    ends[block] = sizes.apply(Add, offsets[block], padded);
    offsets.back() = highest(offsets.back(), ends[block]);
  }
  return offsets;
}

}  // namespace taper
