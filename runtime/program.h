// A graph laid out for the interpreter: a flat list of instructions, with jumps for its blocks.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "builtins/gradient_use.h"
#include "builtins/host.h"
#include "runtime/instruction.h"

namespace taper {

using Registers = llvm::SmallVector<Register, 4>;

/// A node other than a constant. The sites of one block are consecutive in memory.
struct Site {
  const ir::Node* node;
  HostFunction host;  ///< Set if that is all there is to do.
  Registers arguments;
  Registers results;
  /// Registers whose objects are not needed after it.
  Registers dead{};
  /// The position after its instructions, where those registers are released.
  std::uint32_t end = 0;

  /// Set where a region may start. It is built when first reached.
  struct LazyRegion {
    std::size_t length;  ///< In sites.
    std::once_flag once{};
    std::unique_ptr<const Region> region{};
  };
  std::unique_ptr<LazyRegion> start{};
};

/// The region that starts at this site, which must have a `start`.
const Region& region_at(const Site& site);

struct Program {
  const ir::Graph* graph = nullptr;
  std::vector<Instruction> instructions;
  std::vector<std::vector<Site>> sites;  ///< By block.

  /// They hold the constants, and None elsewhere.
  std::vector<Value> initial_registers;
  Registers inputs;
  /// Registers to release once the result has been read.
  Registers dead;
  /// Set for a program that a call starts with.
  GradientUse gradients = GradientUse::None;
};

/// The graph must outlive the program. If `is_fused`, all of it counts as a fusion group.
Program lay_out(const ir::Graph& graph, bool is_fused);

}  // namespace taper
