#include "backends/cuda/library/key_sort.h"

#include <array>
#include <utility>

#include <fmt/core.h>
#include <llvm/Support/MathExtras.h>

#include "backends/cuda/library/dense_copy.h"

namespace taper::cuda {
namespace {

constexpr std::int64_t sort_tile = 2048;
constexpr int sort_threads = 512;

constexpr const char* merge_round_source = R"(
struct Parameters {
  const Key* keys;
  const uint32* order;
  Key* merged_keys;
  uint32* merged_order;
  int64 length, width;
};

__device__ inline void element(Index index, const Parameters& merge) {
  const uint32 at = index % Index(merge.length);
  const Index line = index - at;
  const Index to = line + merged_place(merge.keys + line, merge.length, at, merge.width);
  merge.merged_keys[to] = merge.keys[index];
  merge.merged_order[to] = merge.order[index];
}
)";

}  // namespace

KeySort::KeySort(std::int64_t lines, std::int64_t length, bool is_wide, Compiler& compiler)
    : lines_(lines),
      length_(length),
      key_bytes_(is_wide ? 8 : 4),
      key_source_(fmt::format("using Key = uint{};\n", 8 * key_bytes_)),
      sort_tiles_(compiler.load(fmt::format(
          "{}constexpr int tile = {}, threads = {};\n{}{}", key_source_, sort_tile, sort_threads,
          source_file("library/merge.cuh"), source_file("library/sort_tiles.cuh")))) {
  if (length > sort_tile) {
    merge_.emplace(
        compiler, lines * length,
        fmt::format("{}{}{}", key_source_, source_file("library/merge.cuh"), merge_round_source));
  }
}

KeySort::Lines KeySort::allocate() const {
  return {allocate_scratch(lines_ * length_ * key_bytes_), allocate_scratch(lines_ * length_ * 4)};
}

void KeySort::sort(Lines& lines) const {
  const std::int64_t blocks = merge_ ? lines_ * llvm::divideCeilSigned(length_, sort_tile)
                                     : llvm::divideCeilSigned(lines_, sort_tile / length_);
  Words words = {word_of(lines.keys), word_of(lines.order), lines_, length_};
  std::array<void*, 4> addresses = {words.data(), &words[1], &words[2], &words[3]};
  sort_tiles_.launch({.blocks_x = blocks, .threads = sort_threads}, addresses.data());
  if (!merge_) {
    return;
  }

  Lines merged = allocate();
  for (std::int64_t width = sort_tile; width < length_; width *= 2) {
    merge_->launch(lines_ * length_,
                   Words{word_of(lines.keys), word_of(lines.order), word_of(merged.keys),
                         word_of(merged.order), length_, width});
    std::swap(lines, merged);
  }
}

}  // namespace taper::cuda
