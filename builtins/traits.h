// What an operator does that its schema cannot say.
#pragma once

#include <bitset>
#include <cstdint>

#include "builtins/symbol.h"

namespace taper {

enum class Trait : std::uint8_t {
  ChangesLayout,     ///< Of a tensor that it is given, as `t_` does.
  ObservesIdentity,  ///< It can tell a tensor or a list from an equal copy.
  Reinterprets,      ///< It may read a tensor's bytes as another dtype.
  ShapeFromData,     ///< It may have to read elements to know its result's shape.
  CrossesDevices,    ///< Its tensors may be on different devices.
  HasSizesBuiltIn,   ///< A primitive whose arguments are right for only one layout of its tensor.
  ChangesTheCall,    ///< An effect that gives nothing back, but that what follows depends on.
  MayBeWide,         ///< Its result is as long as a format says.

  UsesTape,        ///< A host operator that reads or changes what gradients are taken through.
  TakesGradients,  ///< As `grad` and `backward` do.
  Detaches,        ///< No gradient passes through it.

  // How little a host operator needs to know of its arguments. With none of these, it needs every
  // number and every layout.
  ReadsKinds,  ///< A number's kind, and all of a tensor but its sizes and strides.
  ReadsDType,
  ReadsRank,
};

class Traits {
 public:
  bool has(Trait trait) const { return bits_[static_cast<std::size_t>(trait)]; }
  void add(Trait trait) { bits_.set(static_cast<std::size_t>(trait)); }

 private:
  std::bitset<16> bits_;
};

Traits traits_of(Symbol symbol);

}  // namespace taper
