#include "backends/library/radix_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "core/budget.h"
#include "core/thread_pool.h"

namespace taper::routines {
namespace {

constexpr int widest_digit = 11;
constexpr int uncached_digit = 7;
constexpr int most_leading_bits = 32;
/// Up to this many, comparing every pair is quickest.
constexpr std::int64_t few_words = 24;
/// Up to this many, the passes over them stay in the cache.
constexpr std::size_t cached_words = 1 << 15;

struct Digit {
  std::size_t of(std::uint64_t word) const { return (word >> shift) & (count() - 1); }
  std::size_t count() const { return std::size_t{1} << width; }

  /// Sets `starts[d]` to how many words have a smaller digit than `d`.
  void find_starts(std::span<const std::uint64_t> words) {
    std::fill_n(starts.begin(), count() + 1, 0);
    const int low = shift;
    const std::size_t mask = count() - 1;
    for (const std::uint64_t word : words) {
      ++starts[((word >> low) & mask) + 1];
    }
    std::partial_sum(starts.begin(), starts.begin() + count() + 1, starts.begin());
  }

  /// It leaves each start at the end of its words.
  void distribute(std::span<const std::uint64_t> words, std::uint64_t* target) {
    find_starts(words);
    const int low = shift;
    const std::size_t mask = count() - 1;
    for (const std::uint64_t word : words) {
      target[starts[(word >> low) & mask]++] = word;
    }
  }

  int shift;
  int width;
  std::array<std::size_t, (1 << widest_digit) + 1> starts;
};

}  // namespace

RadixSorter::RadixSorter(std::int64_t length, int threads)
    : length_(length),
      threads_(threads),
      position_bits_(static_cast<int>(std::bit_width<std::uint64_t>(length))),
      position_mask_((std::uint64_t{1} << position_bits_) - 1),
      keys_(8 * length),
      words_(8 * length),
      spare_(8 * length) {}

void RadixSorter::sort(std::int64_t first, std::int64_t last) {
  skipped_ = 0;
  const Words words(words_.as<std::uint64_t>(), length_);
  if (length_ <= few_words) {
    const std::uint64_t* const all = keys();
    for (std::int64_t index = 0, length = length_; index < length; ++index) {
      const std::uint64_t key = all[index];
      const std::int64_t rank =
          std::count_if(all, all + index, [&](std::uint64_t other) { return other <= key; }) +
          std::count_if(all + index + 1, all + length,
                        [&](std::uint64_t other) { return other < key; });
      words[rank] = index;
    }
  } else if (last < few_words && 16 * last < length_) {
    keep_least(last + 1);
  } else {
    std::iota(words.begin(), words.end(), 0);
    sort_positions(words, first, last);
  }
}

void RadixSorter::keep_least(std::int64_t count) {
  const std::uint64_t* const all = keys();
  auto* const best = words_.as<std::uint64_t>();
  const auto insert = [&](std::int64_t place, std::int64_t index) {
    for (; place > 0 && all[best[place - 1]] > all[index]; --place) {
      best[place] = best[place - 1];
    }
    best[place] = index;
  };
  for (std::int64_t index = 0; index < count; ++index) {
    insert(index, index);
  }
  std::uint64_t bar = all[best[count - 1]];
  for (std::int64_t index = count, length = length_; index < length; ++index) {
    if (all[index] < bar) {
      insert(count - 1, index);
      bar = all[best[count - 1]];
    }
  }
}

// It sorts by the leading bits of the keys' range, and then each run of ties by the rest.
void RadixSorter::sort_positions(Words words, std::int64_t first, std::int64_t last) {
  const std::uint64_t* const all = keys();
  const std::uint64_t mask = position_mask_;
  const int low = position_bits_;
  std::uint64_t least = ~std::uint64_t{0};
  std::uint64_t most = 0;
  for (const std::uint64_t word : words) {
    least = std::min(least, all[word & mask]);
    most = std::max(most, all[word & mask]);
  }
  const auto range_bits = static_cast<int>(std::bit_width(most - least));
  int bits = std::min({range_bits, most_leading_bits, 64 - low});
  const int dropped = range_bits - bits;
  for (std::uint64_t& word : words) {
    word = (((all[word & mask] - least) >> dropped) << low) | (word & mask);
  }

  words = narrowed(words, bits, first, last);
  sort_words(words, bits, threads_);
  for (std::size_t begin = 0, end = 0; dropped > 0 && begin < words.size(); begin = end) {
    while (end < words.size() && (words[end] ^ words[begin]) <= mask) {
      ++end;
    }
    if (end - begin > 1) {
      sort_positions(words.subspan(begin, end - begin), 0, length_);
    }
  }
}

// Drops the words whose leading digits put them outside the ranks, and the bits that the rest
// share.
RadixSorter::Words RadixSorter::narrowed(Words words, int& bits, std::int64_t first,
                                         std::int64_t last) {
  while (bits > 0 && std::ssize(words) > (2 * (last - first)) + few_words) {
    Digit digit;
    digit.width =
        std::min({bits, widest_digit, static_cast<int>(std::bit_width(words.size())) - 2});
    digit.shift = position_bits_ + bits - digit.width;
    digit.find_starts(words);
    const auto digit_at = [&](std::int64_t rank) -> std::size_t {
      const std::span starts(digit.starts.data(), digit.count());
      return std::ranges::upper_bound(starts, static_cast<std::size_t>(rank - skipped_)) -
             starts.begin() - 1;
    };
    const std::size_t lowest = digit_at(first);
    const std::size_t spread = digit_at(last) - lowest;
    std::size_t kept = 0;
    for (const std::uint64_t word : words) {
      words[kept] = word;
      kept += digit.of(word) - lowest <= spread ? 1 : 0;
    }
    words = words.first(kept);
    skipped_ += static_cast<std::int64_t>(digit.starts[lowest]);
    if (spread > 0) {
      break;
    }
    bits -= digit.width;
  }
  return words;
}

std::uint64_t* RadixSorter::spare_for(Words words) const {
  return spare_.as<std::uint64_t>() + (words.data() - words_.as<std::uint64_t>());
}

void RadixSorter::sort_words(Words words, int bits, int threads) const {
  if (bits == 0) {
    return;
  }
  std::uint64_t* const spare = spare_for(words);
  if (std::ssize(words) <= few_words) {
    for (const std::uint64_t word : words) {
      spare[std::ranges::count_if(words, [&](std::uint64_t other) { return other < word; })] = word;
    }
    std::copy_n(spare, words.size(), words.begin());
    return;
  }

  Digit digit;
  if (words.size() > cached_words) {
    check_budget();
    digit.width = std::min(bits, uncached_digit);
    digit.shift = position_bits_ + bits - digit.width;
    digit.distribute(words, spare);
    parallel_for(static_cast<std::int64_t>(digit.count()), threads, [&](std::int64_t index) {
      const std::size_t begin = index == 0 ? 0 : digit.starts[index - 1];
      const Words part = words.subspan(begin, digit.starts[index] - begin);
      std::copy_n(spare + begin, part.size(), part.begin());
      sort_words(part, bits - digit.width, 1);
    });
    return;
  }

  const int widest = std::min(static_cast<int>(std::bit_width(words.size())) - 1, widest_digit);
  const int passes = (bits + widest - 1) / widest;
  std::array<std::uint64_t*, 2> buffers = {words.data(), spare};
  for (int pass = 0; pass < passes; ++pass) {
    digit.shift = position_bits_ + (bits * pass / passes);
    digit.width = position_bits_ + (bits * (pass + 1) / passes) - digit.shift;
    digit.distribute({buffers[0], words.size()}, buffers[1]);
    std::swap(buffers[0], buffers[1]);
  }
  std::copy_n(spare, passes % 2 == 1 ? words.size() : 0, words.begin());
}

}  // namespace taper::routines
