// The tiles for any processor with vectors of 16 bytes, and the choice among all tiles.

#include "backends/products/tiles.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#define TAPER_VECTOR_CODE

namespace taper::products {
namespace portable {

constexpr int vector_bytes = 16;
constexpr int tile_vectors = 2;

#include "backends/products/portable_vectors.h"
#include "backends/products/tile_template.h"

}  // namespace portable

InstructionSet instruction_set([[maybe_unused]] int vector_bits) {
#ifdef __x86_64__
  if (vector_bits > 128) {
    return vector_bits > 256 ? avx512::tiles_for : avx2::tiles_for;
  }
#endif
  return portable::tiles_for;
}

}  // namespace taper::products

#undef TAPER_VECTOR_CODE
