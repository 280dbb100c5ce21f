// The tiles for AVX2, whose 16 registers hold 12 sums.

#ifdef __x86_64__

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include <immintrin.h>

#include "backends/products/tiles.h"

#define TAPER_VECTOR_CODE [[gnu::target("avx2,fma,f16c")]]

namespace taper::products::avx2 {

using Floats [[gnu::vector_size(32)]] = float;
using Doubles [[gnu::vector_size(32)]] = double;
using Words [[gnu::vector_size(32)]] = std::uint32_t;
constexpr int tile_vectors = 2;

TAPER_VECTOR_CODE inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a, b, c);
}
TAPER_VECTOR_CODE inline Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return _mm256_fmadd_pd(a, b, c);
}
TAPER_VECTOR_CODE inline Words multiply_add(Words a, Words b, Words c) {
  const auto right = reinterpret_cast<__m256i>(b);
  c +=
      reinterpret_cast<Words>(_mm256_madd_epi16(reinterpret_cast<__m256i>(a & 0x00FF00FF),
                                                _mm256_srai_epi16(_mm256_slli_epi16(right, 8), 8)));
  c += reinterpret_cast<Words>(_mm256_madd_epi16(_mm256_srli_epi16(reinterpret_cast<__m256i>(a), 8),
                                                 _mm256_srai_epi16(right, 8)));
  asm("" : "+x"(c));  // Or the compiler reorders the additions, and runs out of registers.
  return c;
}

TAPER_VECTOR_CODE inline __m256i first_words(std::int64_t count) {
  return reinterpret_cast<__m256i>(Words{0, 1, 2, 3, 4, 5, 6, 7} <
                                   static_cast<std::uint32_t>(count));
}
TAPER_VECTOR_CODE inline Floats load_words(const std::byte* address, std::int64_t count) {
  return _mm256_maskload_ps(reinterpret_cast<const float*>(address), first_words(count));
}
TAPER_VECTOR_CODE inline void store_words(std::byte* address, std::int64_t count, Floats words) {
  _mm256_maskstore_ps(reinterpret_cast<float*>(address), first_words(count), words);
}

TAPER_VECTOR_CODE inline Floats load_halves(const std::byte* address) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i_u*>(address)));
}
TAPER_VECTOR_CODE inline Words load_shorts(const std::byte* address) {
  return reinterpret_cast<Words>(
      _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i_u*>(address))));
}

// It adds two products in 16 bits, where they are sure to fit if the left bytes are below 128.
// PyTorch's quantisation for x86 aims for that range.
TAPER_VECTOR_CODE inline Words multiply_add_quickly(Words a, Words b, Words c) {
  const __m256i pairs =
      _mm256_maddubs_epi16(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b));
  c += reinterpret_cast<Words>(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  asm("" : "+x"(c));
  return c;
}
TAPER_VECTOR_CODE inline bool suits_quick_bytes(const TileWork& work, int rows) {
  const std::int64_t whole = work.length / 8;
  __m256i bits{};
  for (std::int64_t segment = 0; segment < work.segments; ++segment) {
    for (int row = 0; row < rows; ++row) {
      const std::byte* left = work.left[(segment * work.left_pitch) + row] + work.left_offset;
      __m256i own = _mm256_castps_si256(load_words(left + (whole * sizeof bits), work.length % 8));
#pragma GCC unroll 4
      for (std::int64_t index = 0; index < whole; ++index) {
        own |= _mm256_loadu_si256(reinterpret_cast<const __m256i_u*>(left) + index);
      }
      bits |= own;
    }
  }
  return _mm256_movemask_epi8(bits) == 0;
}

#include "backends/products/tile_template.h"

}  // namespace taper::products::avx2

#undef TAPER_VECTOR_CODE

#endif
