// What `tile_template.h` needs, with no instruction set of its own. It is included in a namespace
// that has `vector_bytes`.

using Floats [[gnu::vector_size(vector_bytes)]] = float;
using Doubles [[gnu::vector_size(vector_bytes)]] = double;
using Words [[gnu::vector_size(vector_bytes)]] = std::uint32_t;

template <typename Lanes>
Lanes multiply_add(Lanes a, Lanes b, Lanes c) {
  return (a * b) + c;
}

inline Words multiply_add(Words a, Words b, Words c) {
  using Ints [[gnu::vector_size(vector_bytes)]] = std::int32_t;
  for (int byte = 0; byte < 4; ++byte, a <<= 8, b <<= 8) {
    c += (a >> 24) * reinterpret_cast<Words>(reinterpret_cast<Ints>(b) >> 24);
  }
  return c;
}
inline Words multiply_add_quickly(Words a, Words b, Words c) {
  return multiply_add(a, b, c);
}
constexpr bool suits_quick_bytes(const TileWork& /*work*/, int /*rows*/) {
  return true;
}

inline Floats load_words(const std::byte* address, std::int64_t count) {
  Floats words{};
  std::memcpy(&words, address, count * sizeof(float));
  return words;
}
inline void store_words(std::byte* address, std::int64_t count, Floats words) {
  std::memcpy(address, &words, count * sizeof(float));
}

inline Words load_shorts(const std::byte* address) {
  using Shorts [[gnu::vector_size(vector_bytes / 2)]] = std::uint16_t;
  Shorts shorts;
  std::memcpy(&shorts, address, sizeof shorts);
  return __builtin_convertvector(shorts, Words);
}

// A product moves the exponent to float32's bias, and normalises what was subnormal.
inline Floats load_halves(const std::byte* address) {
  const Words bits = load_shorts(address);
  const Floats magnitude = reinterpret_cast<Floats>((bits & 0x7FFF) << 13) * 0x1p112F;
  const Words top_exponent = reinterpret_cast<Words>(magnitude >= 0x1p16F) & 0x7F800000;
  return reinterpret_cast<Floats>(reinterpret_cast<Words>(magnitude) | top_exponent |
                                  ((bits & 0x8000) << 16));
}
