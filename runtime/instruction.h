// One step of the interpreter.
#pragma once

#include <cstdint>

#include "runtime/region.h"

namespace taper {

struct Site;

struct Instruction {
  enum class Operation : std::uint8_t {
    Host,        ///< Calls the site's host operator.
    TensorWork,  ///< Runs the region that starts at the site, or steps into its callee.
    Copy,        ///< From `left` to `result`.
    Release,     ///< Lets go of the object in `result`.
    Jump,        ///< To `target`.
    JumpUnless,  ///< To `target`, if `left` is false.
    StartCount,  ///< Makes `left` the count before a loop's first pass.
    Repeat,      ///< Counts in `left`, and jumps to `target` while that is below `right`.
    Return,      ///< Gives `left`.
    Watch,       ///< Tells the cycle collector that `left` has been stored in a container.
    WatchParts,  ///< The same, for what `left` holds.

    // Shortcuts for host operators, from `left` and `right` to `result`.
    AddInts,
    SubtractInts,
    MultiplyInts,
    DivideInts,
    ReduceInts,
    IntsEqual,
    IntsDiffer,
    IntLess,
    IntAtMost,
    Add,
    Subtract,
    Multiply,
    Divide,
    Less,
    AtMost,
    ToFloat,
    Negate,
    SquareRoot,
    Magnitude,
    Floor,
  };

  Operation operation;
  Register left = 0;
  Register right = 0;
  Register result = 0;
  std::uint32_t target = 0;  ///< A position among the program's instructions.
  const Site* site = nullptr;
};

}  // namespace taper
