// What each built-in script defines. The build finds out by parsing them: see
// tools/taper_index.cpp.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace taper {

struct IndexedName {
  enum class Kind : std::uint8_t {
    Decomposition,  ///< Of some overload of the operator `name`.
    Derivative,     ///< The same.
    Lowering,       ///< The same.
    Sparse,         ///< The same, and so are the next two.
    Nested,
    Quantized,
    Function,  ///< Of a module.
    Export,    ///< An import that a module lists in `__all__`.
  };

  std::string_view file;  ///< As in `script_files()`.
  Kind kind;
  std::string_view name;
  std::string_view origin;  ///< An export's dotted name.
};

std::span<const IndexedName> script_index();

}  // namespace taper
