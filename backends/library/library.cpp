#include "backends/library/library.h"

#include <algorithm>

#include "backends/library/routines.h"
#include "core/device.h"
#include "core/value.h"

namespace taper {
namespace {

PreparedCall prepare_external(const ExternalRoutine& routine, const routines::Request& request) {
  return [&routine, examples = request.arguments.vec(),
          layouts = request.results.vec()](std::byte* const* tensors) {
    llvm::SmallVector<Value, 8> values(examples.begin(), examples.end());
    for (Value& argument : values) {
      if (argument.kind() == Value::Kind::Tensor) {
        const Tensor tensor = tensor_at(tensor_of(argument), *tensors++);
        // Only Taper's own code is ready for negative strides.
        argument = tensor->offset > 0 ? tensor.contiguous() : tensor;
      }
    }
    for (const Layout& layout : layouts) {
      values.emplace_back(tensor_at(layout, *tensors++));
    }
    const llvm::ArrayRef all(values);
    routine.run(all.take_front(examples.size()), all.take_back(layouts.size()));
  };
}

PreparedCall prepare_routine(const LibraryCall& call, const routines::Request& request) {
  switch (call.routine) {
    case Routine::External:
      return prepare_external(*call.external, request);
    case Routine::Matmul:
      return prepare_matmul(request);
    case Routine::Convolution:
      return prepare_convolution(request);
    case Routine::Attention:
      return prepare_attention(request);
    case Routine::Fft:
      return prepare_fft(request);
    case Routine::Argsort:
      return prepare_argsort(request);
    case Routine::Lu:
      return prepare_lu(request);
    case Routine::PivotOrder:
      return prepare_pivot_order(request);
    case Routine::SolveTriangular:
      return prepare_solve_triangular(request);
    case Routine::Cholesky:
      return prepare_cholesky(request);
    case Routine::Ldl:
      return prepare_ldl(request);
    case Routine::LdlSolve:
      return prepare_ldl_solve(request);
    case Routine::Reflectors:
      return prepare_reflectors(request);
    case Routine::Eig:
      return prepare_eig(request);
    case Routine::Qr:
      return prepare_qr(request);
    case Routine::Eigh:
      return prepare_eigh(request);
    case Routine::Svd:
      break;
  }
  return prepare_svd(request);
}

}  // namespace

PreparedCall prepare_library_call(const LibraryCall& call, llvm::ArrayRef<Value> arguments,
                                  llvm::ArrayRef<Layout> results, int threads, Holdings& holdings) {
  if (std::ranges::all_of(results, [](const Layout& result) { return result.numel() == 0; })) {
    return [](std::byte* const* /*tensors*/) {};
  }
  return prepare_routine(call, {arguments, results, std::max(threads, 1), holdings});
}

Prepare preparing(const StepDetails& call, int threads) {
  return [&routine = *call.callee->library_call, threads](auto arguments, auto results,
                                                          Holdings& holdings) {
    return prepare_library_call(routine, arguments, results, threads, holdings);
  };
}

Launch library_launch(const Trace& trace, StepId call, int threads) {
  return prepared_launch(trace, call, preparing(*trace.steps[call].details, threads));
}

}  // namespace taper
