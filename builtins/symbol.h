// The interned name of a built-in operator, which all its overloads share.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace taper {

/// A hash of the name, so that symbols are constants and need no table. A test checks that no two
/// built-in names collide. Users' operators, and nodes that are no operators, have `Symbol{}`.
enum class Symbol : std::uint64_t {};

constexpr Symbol symbol_named(std::string_view name) {
  std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a.
  for (const char character : name) {
    hash = (hash ^ static_cast<unsigned char>(character)) * 0x100000001B3;
  }
  return Symbol{hash};
}

consteval Symbol operator""_symbol(const char* name, std::size_t length) {
  return symbol_named({name, length});
}

template <typename... Names>
consteval auto symbols(Names... names) {
  return std::array{symbol_named(names)...};
}

}  // namespace taper
