#include "backends/cuda/machine.h"

#include "backends/cuda/emit.h"
#include "backends/cuda/fault_watch.h"
#include "backends/cuda/host_call.h"
#include "backends/cuda/launch.h"
#include "backends/cuda/library/library.h"
#include "backends/cuda/schedule.h"
#include "backends/kernel/lower.h"
#include "core/dtype.h"

namespace taper::cuda {
namespace {

bool is_call_on_gpu(const Step& step) {
  return step.kind == StepKind::Call &&
         has_routine(*step.details->callee->library_call, step.details->arguments);
}

}  // namespace

kernel::Kernel with_fixed_sizes(kernel::Kernel kernel) {
  const auto fix = [](Size& size) { size = size.pin(); };
  llvm::for_each(kernel.extents, fix);
  fix(kernel.part_stride);
  for (kernel::Access& access : kernel.accesses) {
    Size& offset = access.position.offset;
    if (access.step != kernel::Access::no_memory && !offset.is_constant()) {
      access.shift = std::exchange(offset, 0) * element_size(access.dtype);
    }
    fix(offset);
    llvm::for_each(access.position.strides, fix);
  }
  return kernel;
}

bool Machine::claims(const Step& step) const {
  return step.kind == StepKind::Scatter && sorts_to_scatter(step);
}

int Machine::reduction_parts(const Step& reduction) const {
  return reduction.operands[0].numel() < kernel::min_parallel_work
             ? 1
             : cuda::reduction_parts(reduction);
}

// The rows are enough only for about as much work as the reduction's own.
bool Machine::starves(const Step& reduction, std::int64_t /*rows*/, std::int64_t rest) const {
  return rest > 8 * kernel::reduction_length(reduction);
}

Launch Machine::whole_launch(const Trace& trace, StepId id) {
  const Step& step = trace.steps[id];
  if (step.kind != StepKind::Call) {
    return step.is_claimed ? step_launch(trace, id, code_of(prepare_scatter(step, compiler_)))
                           : transfer_launch(trace, id);
  }
  const LibraryCall& call = *step.details->callee->library_call;
  return prepared_launch(
      trace, id,
      [this, &call, is_on_gpu = is_call_on_gpu(step)](auto arguments, auto results,
                                                      Holdings& holdings) {
        return is_on_gpu ? prepare_library_call(call, arguments, results, compiler_)
                         : prepare_call_on_host(call, arguments, results, threads_, holdings);
      });
}

void Machine::add_launches(Trace& trace, llvm::ArrayRef<Group> groups,
                           std::vector<Launch>& launches) {
  FaultWatch faults(trace, launches);
  for (const Group& group : groups) {
    if (group.kernels.empty()) {
      const Step& step = trace.steps[group.roots.front()];
      is_call_on_gpu(step) || step.is_claimed ? faults.before_steps(group.roots) : faults.look();
      launches.push_back(whole_launch(trace, group.roots.front()));
    }
    for (const kernel::Kernel& original : group.kernels) {
      const kernel::Kernel kernel = with_fixed_sizes(original);
      Launch launch{.kernel = &original};
      for (const kernel::Access& access : kernel.accesses) {
        if (access.step != kernel::Access::no_memory) {
          launch.addresses.push_back({access.step, access.shift});
        }
      }
      const int first_site = faults.before_kernel(kernel, launch.addresses);
      launch.code = kernel_code(emit(kernel, trace, first_site), compiler_);
      launches.push_back(std::move(launch));
    }
  }
  faults.look();
}

}  // namespace taper::cuda
