// What a plan does with its arguments before it launches anything: it takes lists apart, computes
// with numbers, and checks the guards on those.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <llvm/ADT/SmallVector.h>

#include "backends/trace.h"
#include "builtins/host.h"

namespace taper {

using HostFunction = void (*)(const HostCall&);

struct HostProgram {
  struct Instruction {
    enum class Kind : std::uint8_t {
      Guard,    ///< Its two arguments must be the same.
      HasKind,  ///< Whether its two arguments are of one kind.
      Unpack,
      Apply,  ///< `op`, a host operator.
    };
    Kind kind;
    const Operator* op = nullptr;
    llvm::SmallVector<Slot, 3> arguments{};
    llvm::SmallVector<Slot, 1> results{};
  };

  Slot slot_count = 0;
  std::vector<std::pair<Slot, Value>> constants;
  std::vector<Instruction> instructions;

  /// Fills the slots after the arguments, and has no other effect. Gives the instruction that
  /// failed, if one did.
  const Instruction* run(Value* slots) const;
};

}  // namespace taper
