// Shows the kernels that a graph becomes.
#pragma once

#include <memory>
#include <string>

#include "passes/pipeline.h"

namespace taper {

enum class KernelFormat {
  Kernel,  ///< Each plan's launches, in kernel IR.
  LLVM,
  Assembly,
  CUDA,  ///< What the plans would launch on a GPU, as one file of CUDA C++.
  Dot,   ///< Each plan's primitives, with a cluster for each kernel.
};

/// Runs the graph on the arguments, since data may decide which plans it needs, and prints them.
/// A call on `earlier` ones comes first, if there are any, and the sizes that differ then vary.
std::string describe_kernels(std::unique_ptr<ir::Graph> graph, llvm::ArrayRef<Value> earlier,
                             llvm::ArrayRef<Value> arguments, const passes::Options& passes,
                             KernelFormat format);

}  // namespace taper
