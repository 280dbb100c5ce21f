// Turns `return`, `break` and `continue` into structured control flow.
//
// While a function is emitted, a block that leaves early just ends with a marker. Once the function
// is whole, what follows each early exit moves into the branch that did not take it, and the
// markers' values become the outputs of the blocks around them.
#pragma once

#include <cstdint>
#include <vector>

#include <llvm/ADT/DenseMap.h>

#include "ir/builder.h"

namespace taper::frontend {

enum class ExitKind : std::uint8_t {
  Return,       ///< (result).
  Iteration,    ///< (whether to go on, carried...): ends one pass of the innermost loop.
  Unreachable,  ///< After a `raise`, or a loop that never ends.
};

class Exits {
 public:
  /// Nothing may follow the marker in its block.
  void mark(ir::Builder& builder, ExitKind kind, llvm::ArrayRef<ir::Value*> values);

  /// The markers of the returns in the function's body, in order.
  std::vector<ir::Node*> returns(ir::Block& body) const;

  /// Removes every marker, and gives each loop's body and the function's their outputs. Every path
  /// through those must end with a marker.
  void lower(ir::Block& body, const ir::Type& result);

 private:
  llvm::DenseMap<const ir::Node*, ExitKind> markers_;
};

/// A value that no path reads, defined just before `node`.
ir::Value* uninitialized_before(ir::Node& node, const ir::Type& type);

}  // namespace taper::frontend
