// Moves a saved program, whose graphs name the CPU and hold its tensors, to the GPU.
#pragma once

#include <map>
#include <memory>

#include <llvm/ADT/DenseSet.h>

#include "core/tensor.h"
#include "ir/graph.h"

namespace taper::passes {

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
