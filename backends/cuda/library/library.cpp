#include "backends/cuda/library/library.h"

#include "backends/cuda/library/key_sort.h"
#include "backends/cuda/library/routines.h"
#include "core/tensor.h"
#include "core/value.h"

namespace taper::cuda {

bool has_routine(const LibraryCall& call, llvm::ArrayRef<Value> arguments) {
  if (call.routine == Routine::Argsort) {
    const Layout& keys = tensor_of(arguments[0]);
    const bool selects = arguments.size() > 3;
    return !selects && keys.rank() > 0 && keys.sizes[arguments[1].to_int()] <= KeySort::max_length;
  }
  const auto dtype = [&](std::size_t index) { return tensor_of(arguments[index]).dtype; };
  return call.routine == Routine::Fft ||
         (call.routine == Routine::Convolution && dtype(0) == DType::Float32) ||
         (call.routine == Routine::Matmul && dtype(0) != DType::Int64 && dtype(0) == dtype(1));
}

PreparedCall prepare_library_call(const LibraryCall& call, llvm::ArrayRef<Value> arguments,
                                  llvm::ArrayRef<Layout> results, Compiler& compiler) {
  if (results[0].numel() == 0) {
    return [](std::byte* const* /*tensors*/) {};
  }
  switch (call.routine) {
    case Routine::Matmul:
      return prepare_matmul(arguments, results[0], compiler);
    case Routine::Convolution:
      return prepare_convolution(arguments, results[0], compiler);
    case Routine::Argsort:
      return prepare_argsort(arguments, results[0], compiler);
    default:
      return prepare_fft(arguments, results[0], compiler);
  }
}

}  // namespace taper::cuda
