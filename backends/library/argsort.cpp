// Stable sorting. Elements become unsigned keys in the same order, so one sort serves every dtype.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "backends/library/batch.h"
#include "backends/library/routines.h"
#include "backends/library/workers.h"
#include "core/budget.h"
#include "core/convert.h"

namespace taper::routines {
namespace {

struct SortEntry {
  std::uint64_t key;
  std::int64_t index;

  auto operator<=>(const SortEntry&) const = default;
};

/// Below this length, clearing and summing a radix sort's counters costs more than comparing does.
constexpr std::size_t worth_radix_sort = 96;

template <typename T>
std::uint64_t sort_key(T value) {
  if constexpr (HalfElement<T>) {
    return sort_key(to_float(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr Bits sign = Bits{1} << ((8 * sizeof(T)) - 1);
    const auto bits = std::bit_cast<Bits>(value == 0 ? T{0} : value);  // The zeros are equal.
    if (std::isnan(value)) {
      return ~Bits{0};
    }
    return (bits & sign) != 0 ? ~bits : bits | sign;
  } else {
    return static_cast<std::uint64_t>(std::int64_t{value}) -
           static_cast<std::uint64_t>(std::int64_t{std::numeric_limits<T>::min()});
  }
}

using KeyReader = void (*)(const Batch& vectors, std::byte* first, std::int64_t index,
                           std::uint64_t flip, SortEntry* entries);

template <typename T>
void read_keys(const Batch& vectors, std::byte* first, std::int64_t index, std::uint64_t flip,
               SortEntry* entries) {
  const MatrixView<T> vector = vectors.item<T>(first, index);
  for (std::int64_t k = 0; k < vector.columns; ++k) {
    entries[k] = {sort_key(vector(0, k)) ^ flip, k};
  }
}

KeyReader key_reader(DType dtype) {
  return visit_dtype(dtype, []<typename T>() -> KeyReader {
    if constexpr (ComplexElement<T>) {
      return nullptr;
    } else {
      return read_keys<T>;
    }
  });
}

/// Returns whichever of the two buffers ends up holding the sorted entries.
std::span<SortEntry> sort_entries(std::span<SortEntry> entries, std::span<SortEntry> spare) {
  if (entries.size() < worth_radix_sort) {
    std::ranges::sort(entries);
    return entries;
  }

  std::uint64_t varying = 0;
  for (const SortEntry& entry : entries) {
    varying |= entry.key ^ entries[0].key;
  }

  for (int shift = 0; shift < 64; shift += 8) {
    const auto digit = [&](std::uint64_t key) { return (key >> shift) & 0xff; };
    if (digit(varying) == 0) {
      continue;
    }
    std::array<std::size_t, 256> places{};
    for (const SortEntry& entry : entries) {
      ++places[digit(entry.key)];
    }
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for (const SortEntry& entry : entries) {
      spare[places[digit(entry.key)]++] = entry;
    }
    std::swap(entries, spare);
  }
  return entries;
}

}  // namespace

PreparedCall prepare_argsort(const Request& request) {
  const Layout& result = request.results[0];
  if (result.rank() == 0) {
    return [](std::byte* const* tensors) { *reinterpret_cast<std::int64_t*>(tensors[1]) = 0; };
  }

  const Batch keys = Batch::of_vectors(request.layout(0), request.arguments[1].to_int());
  const Batch orders = Batch::of_vectors(result, request.arguments[1].to_int());
  const KeyReader read = key_reader(request.layout(0).dtype);
  const std::uint64_t flip = request.arguments[2].to_bool() ? ~std::uint64_t{0} : 0;
  const int threads = threads_for(30.0 * result.numel(), request.threads);

  return [=](std::byte* const* tensors) {
    split_among_threads(keys.count(), threads, [&](std::int64_t begin, std::int64_t end) {
      const Scratch scratch(2 * keys.columns * std::int64_t{sizeof(SortEntry)});
      const std::span entries(scratch.as<SortEntry>(), keys.columns);
      const std::span spare(entries.data() + keys.columns, keys.columns);

      for (std::int64_t index = begin; index < end; ++index) {
        check_budget();
        read(keys, tensors[0], index, flip, entries.data());
        const auto order = orders.item<std::int64_t>(tensors[1], index);
        for (std::int64_t k = 0; const SortEntry& entry : sort_entries(entries, spare)) {
          order(0, k++) = entry.index;
        }
      }
    });
  };
}

}  // namespace taper::routines
