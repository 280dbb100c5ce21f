// Moves a saved program, whose graphs name the CPU and hold its tensors, to the GPU.
#pragma once

#include <map>
#include <memory>

#include <llvm/ADT/DenseSet.h>

#include "builtins/registry.h"
#include "core/tensor.h"
#include "ir/graph.h"

namespace taper::passes {

/// Makes each `x.to("cpu")` an `x.cpu()`, which names no device to relocate. A tracer records a
/// dtype too, so one without was written by hand. This comes before attributes become constants.
void keep_moves_to_cpu(ir::Graph& graph, const OperatorRegistry& operators);

/// It changes tensors in place, so nothing else may be using them. Those that share storage still
/// do afterwards.
class Relocation {
 public:
  /// Each tensor and each device in it.
  void move(Value& value);

 private:
  std::map<std::shared_ptr<Storage>, std::shared_ptr<Storage>> copies_;
  llvm::DenseSet<const void*> visited_;
};

}  // namespace taper::passes
