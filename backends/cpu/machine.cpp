#include "backends/cpu/machine.h"

#include <algorithm>

#include "backends/cpu/launch.h"
#include "backends/cpu/product_launch.h"
#include "backends/kernel/lower.h"
#include "backends/library/library.h"

namespace taper::cpu {

Machine::Traits Machine::traits() const {
  return {.reduction_lanes = compiler_.target().reduction_lanes()};
}

// The parts decide the order of a sum, so each comparison here is guarded.
int Machine::reduction_parts(const Step& reduction) const {
  const Size length = kernel::reduction_length(reduction);
  const Size rows = reduction.layout.numel();
  // Where neighbours in memory go to different results, one vector takes many rows at a time.
  const std::int64_t least_rows = kernel::reduces_along_memory(reduction) ? 2 : 64;
  const bool is_shared =
      threads_ > 1 && are_at_least_zero({(length * rows) - kernel::min_parallel_work,
                                         length - (std::int64_t{64} * threads_),
                                         (least_rows * threads_) - rows - 1});
  const int parts = is_shared ? threads_ : 1;

  // A deadline is checked only between parts.
  constexpr std::int64_t max_part_length = 1 << 23;
  constexpr std::int64_t max_rounds = 1 << 16;
  int rounds = 1;
  while (rounds < max_rounds && length >= 2 * max_part_length * parts * rounds) {
    rounds *= 2;
  }
  return parts * rounds;
}

bool Machine::starves(const Step& /*reduction*/, std::int64_t rows, std::int64_t /*rest*/) const {
  return threads_ > 1 && rows < 2 * std::int64_t{threads_};
}

// The stride of a very short row would be compiled into the kernel.
std::optional<Size> Machine::epilogue_columns(const Trace& trace, StepId call) const {
  const Step& step = trace.steps[call];
  const Routine routine = step.details->callee->library_call->routine;
  if (!is_tiled_product(step) || routine == Routine::Attention) {
    return std::nullopt;
  }
  const Sizes& sizes = trace.steps[call + 1].layout.sizes;
  const Size columns = routine == Routine::Matmul ? sizes.back() : sizes[1];
  return is_compiled_in(columns) ? std::nullopt : std::optional(columns);
}

void Machine::add_launches(Trace& trace, llvm::ArrayRef<Group> groups,
                           std::vector<Launch>& launches) {
  std::vector<ScheduledKernel> scheduled;
  for (const Group& group : groups) {
    for (const kernel::Kernel& kernel : group.kernels) {
      scheduled.push_back({kernel, group.epilogue ? schedule_along(kernel, group.epilogue->columns,
                                                                   compiler_.target())
                                                  : schedule(kernel, compiler_.target())});
    }
  }
  const std::vector<LoadedCode> codes = compiler_.load(scheduled, threads_);

  std::size_t next = 0;
  for (const Group& group : groups) {
    const StepId root = group.roots.front();
    if (is_tiled_product(trace.steps[root])) {
      launches.push_back(
          product_launch(trace, group, group.epilogue ? codes[next++] : LoadedCode(),
                         {compiler_.target().vector_bits, threads_, packed_weights_}));
    } else if (group.kernels.empty()) {
      launches.push_back(trace.steps[root].kind == StepKind::Transfer
                             ? transfer_launch(trace, root)
                             : library_launch(trace, root, threads_));
    } else {
      for (const std::size_t end = next + group.kernels.size(); next < end; ++next) {
        launches.push_back(
            kernel_launch(scheduled[next], codes[next], compiler_.target(), threads_));
      }
    }
  }
}

}  // namespace taper::cpu
