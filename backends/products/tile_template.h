// The code of `Tiles`, for any width of vector. It is included once in each instruction set's
// namespace, after these:
//
//   TAPER_VECTOR_CODE      the attributes of a function that may use those instructions
//   Floats, Doubles, Words vectors, the last of std::uint32_t
//   tile_vectors           as many as fit in the registers, with `tile_rows` of each
//   multiply_add           of Floats, of Doubles, and of Words that each hold four bytes
//   multiply_add_quickly   the last of those, for a tile that `suits_quick_bytes`
//   load_words, store_words  which touch only the first few words of a vector
//   load_halves, load_shorts which widen 16-bit elements to Floats and to Words
//
// NOLINTBEGIN(modernize-avoid-c-arrays, modernize-loop-convert): the arrays are registers.

struct Half {
  std::uint16_t bits;
};
struct BrainFloat {
  std::uint16_t bits;
};
struct QuickBytes {
  std::uint32_t bits;
};

template <typename Stored>
using Wide = std::conditional_t<std::is_same_v<Stored, QuickBytes>, std::uint32_t,
                                std::conditional_t<sizeof(Stored) == 2, float, Stored>>;
template <typename Stored>
using Vector =
    std::conditional_t<std::is_same_v<Stored, double>, Doubles,
                       std::conditional_t<std::is_same_v<Wide<Stored>, float>, Floats, Words>>;
template <typename Stored>
constexpr std::int64_t lanes_of = sizeof(Floats) / sizeof(Wide<Stored>);

template <typename T>
TAPER_VECTOR_CODE inline Vector<T> splat(T value) {
  return value - Vector<T>{};
}

// Vector `index` of a row.
template <typename Stored>
TAPER_VECTOR_CODE inline Vector<Stored> load(const std::byte* row, std::int64_t index = 0) {
  const std::byte* address = row + (index * lanes_of<Stored> * sizeof(Stored));
  if constexpr (std::is_same_v<Stored, Half>) {
    return load_halves(address);
  } else if constexpr (std::is_same_v<Stored, BrainFloat>) {
    return reinterpret_cast<Floats>(load_shorts(address) << 16);
  } else {
    Vector<Stored> vector;
    std::memcpy(&vector, address, sizeof vector);
    return vector;
  }
}

// The same, of a row that has only `length` elements. Those past its end are 0.
template <typename Stored>
TAPER_VECTOR_CODE inline Vector<Stored> load(const std::byte* row, std::int64_t index,
                                             std::int64_t length) {
  const std::int64_t left = length - (index * lanes_of<Stored>);
  if (left >= lanes_of<Stored>) [[likely]] {
    return load<Stored>(row, index);
  }
  const std::byte* address = row + (index * lanes_of<Stored> * sizeof(Stored));
  if constexpr (sizeof(Stored) == 2) {
    std::array<std::byte, sizeof(Floats)> copy{};
    std::memcpy(copy.data(), address, left * sizeof(Stored));
    return load<Stored>(copy.data());
  } else {
    return reinterpret_cast<Vector<Stored>>(load_words(address, left * sizeof(Stored) / 4));
  }
}

template <typename T>
TAPER_VECTOR_CODE inline void store(std::byte* row, std::int64_t index, std::int64_t length,
                                    Vector<T> vector) {
  const std::int64_t left = length - (index * lanes_of<T>);
  std::byte* address = row + (index * sizeof vector);
  if (left >= lanes_of<T>) [[likely]] {
    std::memcpy(address, &vector, sizeof vector);
  } else {
    store_words(address, left * sizeof(T) / 4, reinterpret_cast<Floats>(vector));
  }
}

// Only the last vector may be partial.
template <typename T, int Rows, int Vectors>
TAPER_VECTOR_CODE inline void finish_tile(const TileWork& work,
                                          const Vector<T> (&sums)[Rows][Vectors]) {
  const std::byte* start = work.start;
  std::byte* result = work.result;
  const std::int64_t columns = work.columns;
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
    for (int index = 0; index < Vectors; ++index) {
      const std::int64_t length = index + 1 < Vectors ? Vectors * lanes_of<T> : columns;
      store<T>(
          result, index, length,
          start != nullptr ? sums[row][index] + load<T>(start, index, length) : sums[row][index]);
    }
    start = start != nullptr ? start + work.start_stride : nullptr;
    result += work.result_stride;
  }
}

// Adds a column of the left operand times a row of the right.
template <typename Stored, int Rows, int Vectors>
TAPER_VECTOR_CODE [[gnu::always_inline]] inline void add_term(
    Vector<Stored> (&sums)[Rows][Vectors], const Wide<Stored>* const (&left)[Rows],
    std::int64_t position, const std::byte* right) {
  Vector<Stored> factors[Vectors];
#pragma GCC unroll 4
  for (int index = 0; index < Vectors; ++index) {
    factors[index] = load<Stored>(right, index);
  }
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
    const Vector<Stored> element = splat(left[row][position]);
#pragma GCC unroll 4
    for (int index = 0; index < Vectors; ++index) {
      if constexpr (std::is_same_v<Stored, QuickBytes>) {
        sums[row][index] = multiply_add_quickly(element, factors[index], sums[row][index]);
      } else {
        sums[row][index] = multiply_add(element, factors[index], sums[row][index]);
      }
    }
  }
}

template <typename Stored, int Rows, int Vectors>
TAPER_VECTOR_CODE void product_tile(const TileWork& work) {
  using T = Wide<Stored>;
  // With narrow vectors, the loop's own instructions would otherwise count.
  constexpr int unrolled = sizeof(Floats) == 32 && Rows > 3 ? 4 : 1;
  Vector<T> sums[Rows][Vectors] = {};
  const std::byte* right = work.right;
  std::uintptr_t prefetch = work.prefetch;
  std::int64_t segment = 0;
  do {
    const T* left[Rows];
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
      left[row] = reinterpret_cast<const T*>(work.left[(segment * work.left_pitch) + row] +
                                             work.left_offset);
    }
    std::int64_t position = 0;
    for (; position + unrolled <= work.length;
         position += unrolled, prefetch += unrolled * work.prefetch_step) {
      __builtin_prefetch(std::bit_cast<const void*>(prefetch), 0, 2);
#pragma GCC unroll 4
      for (int term = 0; term < unrolled; ++term, right += work.right_stride) {
        add_term<Stored>(sums, left, position + term, right);
      }
    }
    for (; unrolled > 1 && position < work.length; ++position, right += work.right_stride) {
      add_term<Stored>(sums, left, position, right);
    }
  } while (++segment < work.segments);
  finish_tile<T>(work, sums);
}

template <int Rows, int Vectors>
TAPER_VECTOR_CODE void byte_tile(const TileWork& work) {
  suits_quick_bytes(work, Rows) ? product_tile<QuickBytes, Rows, Vectors>(work)
                                : product_tile<std::uint32_t, Rows, Vectors>(work);
}

template <typename T, int Rows, int Vectors, bool IsWhole = false>
TAPER_VECTOR_CODE void depthwise_tile(const TileWork& work) {
  if constexpr (!IsWhole && Vectors == tile_vectors) {
    if (work.columns == Vectors * lanes_of<T>) {
      return depthwise_tile<T, Rows, Vectors, true>(work);
    }
  }
  Vector<T> sums[Rows][Vectors] = {};
  const std::int64_t last_words = (work.columns - ((Vectors - 1) * lanes_of<T>)) * sizeof(T) / 4;
  std::int64_t segment = 0;
  do {
    Vector<T> factors[Vectors];
#pragma GCC unroll 4
    for (int index = 0; index < Vectors; ++index) {
      factors[index] = load<T>(work.right + (segment * work.right_stride), index);
    }
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
      const std::byte* left = work.left[(segment * work.left_pitch) + row] + work.left_offset;
#pragma GCC unroll 4
      for (int index = 0; index < Vectors; ++index) {
        const Vector<T> elements = IsWhole || index + 1 < Vectors
                                       ? load<T>(left, index)
                                       : reinterpret_cast<Vector<T>>(load_words(
                                             left + (index * sizeof(Floats)), last_words));
        sums[row][index] = multiply_add(elements, factors[index], sums[row][index]);
      }
    }
  } while (++segment < work.segments);
  finish_tile<T>(work, sums);
}

// The even or the odd lanes of both.
template <std::size_t First, typename Lanes, std::size_t... Index>
TAPER_VECTOR_CODE inline Lanes alternate(Lanes low, Lanes high,
                                         std::index_sequence<Index...> /*lanes*/) {
  return __builtin_shufflevector(low, high, ((2 * Index) + First)...);
}

// The sums of neighbouring lanes: those of `low`, and then those of `high`.
template <typename T>
TAPER_VECTOR_CODE inline Vector<T> add_pairs(Vector<T> low, Vector<T> high) {
  constexpr auto lanes = std::make_index_sequence<lanes_of<T>>();
  return alternate<0>(low, high, lanes) + alternate<1>(low, high, lanes);
}

// The total of each vector, in the first lanes.
template <typename T, int Count>
TAPER_VECTOR_CODE inline Vector<T> totals_of(Vector<T> (&sums)[Count]) {
#pragma GCC unroll 4
  for (std::int64_t lanes = lanes_of<T>, count = Count; lanes > 1;
       lanes /= 2, count = (count + 1) / 2) {
#pragma GCC unroll 4
    for (std::int64_t index = 0; index < count; index += 2) {
      sums[index / 2] = add_pairs<T>(sums[index], sums[std::min(index + 1, count - 1)]);
    }
  }
  return sums[0];
}

template <typename Stored>
TAPER_VECTOR_CODE void dots(const DotWork& work) {
  using T = Wide<Stored>;
  constexpr int count = std::min<int>(lanes_of<T>, 8);
  constexpr std::int64_t block = 128 * lanes_of<T>;  // So that no chain of additions is long.
  for (std::int64_t column = 0; column < work.columns; column += count) {
    const std::int64_t present = std::min<std::int64_t>(count, work.columns - column);
    const std::byte* rows[count];
#pragma GCC unroll 8
    for (int row = 0; row < count; ++row) {
      rows[row] =
          work.right + ((column + std::min<std::int64_t>(row, present - 1)) * work.right_stride);
    }
    Vector<T> total = work.start != nullptr ? load<T>(work.start + (column * sizeof(T)), 0, present)
                                            : Vector<T>{};
    for (std::int64_t first = 0; first < work.length; first += block) {
      Vector<T> sums[count] = {};
      const std::int64_t end = std::min(first + block, work.length);
      for (std::int64_t index = first / lanes_of<T>; index * lanes_of<T> < end; ++index) {
        const Vector<T> left = load<T>(work.left, index, end);
#pragma GCC unroll 8
        for (int row = 0; row < count; ++row) {
          const std::uintptr_t later =
              reinterpret_cast<std::uintptr_t>(rows[row]) + (count * work.right_stride);
          __builtin_prefetch(
              std::bit_cast<const void*>(later + (index * lanes_of<T> * sizeof(Stored))));
          sums[row] = multiply_add(left, load<Stored>(rows[row], index, end), sums[row]);
        }
      }
      total += totals_of<T>(sums);
    }
    store<T>(work.result + (column * sizeof(T)), 0, present, total);
  }
}

#include "backends/products/softmax_template.h"
#include "backends/products/winograd_template.h"

template <typename Stored, int... Index>
constexpr Tiles make_tiles(std::integer_sequence<int, Index...> /*tiles*/) {
  using T = Wide<Stored>;
  Tiles tiles{sizeof(T),    sizeof(Stored),
              lanes_of<T>,  lanes_of<T> * tile_vectors,
              {},           {},
              dots<Stored>, nullptr,
              nullptr,      spread_patch,
              collect_patch};
  if constexpr (std::is_integral_v<T>) {
    ((tiles.product[Index % tile_rows][Index / tile_rows] =
          byte_tile<(Index % tile_rows) + 1, (Index / tile_rows) + 1>),
     ...);
  } else {
    ((tiles.product[Index % tile_rows][Index / tile_rows] =
          product_tile<Stored, (Index % tile_rows) + 1, (Index / tile_rows) + 1>),
     ...);
    tiles.softmax = softmax<T>;
    tiles.scale_rows = scale_rows<T>;
    ((tiles.depthwise[Index % tile_rows][Index / tile_rows] =
          depthwise_tile<T, (Index % tile_rows) + 1, (Index / tile_rows) + 1>),
     ...);
  }
  return tiles;
}

template <typename Stored>
constexpr Tiles tiles_of =
    make_tiles<Stored>(std::make_integer_sequence<int, tile_rows * tile_vectors>());

const Tiles& tiles_for(DType right) {  // NOLINT(misc-definitions-in-headers)
  switch (right) {
    case DType::Float16:
      return tiles_of<Half>;
    case DType::BFloat16:
      return tiles_of<BrainFloat>;
    case DType::Int32:
      return tiles_of<std::uint32_t>;
    case DType::Float32:
      return tiles_of<float>;
    default:
      return tiles_of<double>;
  }
}

// NOLINTEND(modernize-avoid-c-arrays, modernize-loop-convert)
