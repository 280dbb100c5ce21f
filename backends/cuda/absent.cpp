// NVRTC and the libraries, in a build without the CUDA Toolkit.

#include "backends/cuda/library/library.h"
#include "backends/cuda/nvrtc.h"
#include "core/error.h"

namespace taper::cuda {

std::string compile_to_ptx(const std::string& /*source*/, int /*architecture*/) {
  fail(ErrorKind::Unsupported, "this build of Taper has no NVRTC: build it with the CUDA Toolkit");
}

std::string compile_to_image(const std::string& source, int architecture) {
  return compile_to_ptx(source, architecture);
}

bool has_routine(const LibraryCall& /*call*/, llvm::ArrayRef<Value> /*arguments*/) {
  return false;
}

PreparedCall prepare_library_call(const LibraryCall& /*call*/, llvm::ArrayRef<Value> /*arguments*/,
                                  llvm::ArrayRef<Layout> /*results*/, Compiler& /*compiler*/) {
  fail(ErrorKind::Unsupported, "this build of Taper has no cuBLAS: build it with the CUDA Toolkit");
}

bool sorts_to_scatter(const Step& /*step*/) {
  return false;
}

PreparedCall prepare_scatter(const Step& /*step*/, Compiler& /*compiler*/) {
  fail(ErrorKind::Unsupported, "this build of Taper has no CUDA: build it with the CUDA Toolkit");
}

}  // namespace taper::cuda
