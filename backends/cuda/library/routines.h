// One function for each library call that the GPU has, which prepares it.
#pragma once

#include "backends/cuda/library/library.h"

namespace taper::cuda {

// The arguments are valid, and the result has elements.
PreparedCall prepare_matmul(llvm::ArrayRef<Value> arguments, const Layout& result,
                            Compiler& compiler);
PreparedCall prepare_convolution(llvm::ArrayRef<Value> arguments, const Layout& result,
                                 Compiler& compiler);
PreparedCall prepare_argsort(llvm::ArrayRef<Value> arguments, const Layout& result,
                             Compiler& compiler);
PreparedCall prepare_fft(llvm::ArrayRef<Value> arguments, const Layout& result, Compiler& compiler);

}  // namespace taper::cuda
