#include "backends/cpu/machine.h"

#include <algorithm>

#include "backends/cpu/launch.h"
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
      threads_ > 1 &&
      are_at_least_zero({(length * rows) - kernel::min_parallel_work, length - (64 * threads_),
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

Launch Machine::whole_launch(const Trace& trace, StepId id) {
  return trace.steps[id].kind == StepKind::Transfer
             ? transfer_launch(trace, id)
             : library_launch(trace, id, threads_, packed_weights_);
}

void Machine::add_launches(Trace& trace, llvm::ArrayRef<Group> groups,
                           std::vector<Launch>& launches) {
  std::vector<const kernel::Kernel*> kernels;
  for (const Group& group : groups) {
    llvm::append_range(kernels, llvm::make_pointer_range(group.kernels));
  }
  std::vector<Launch> compiled = kernel_launches(kernels, compiler_, threads_);

  auto next = std::make_move_iterator(compiled.begin());
  for (const Group& group : groups) {
    if (group.kernels.empty()) {
      launches.push_back(whole_launch(trace, group.roots.front()));
    }
    launches.insert(launches.end(), next, next + std::ssize(group.kernels));
    next += std::ssize(group.kernels);
  }
}

}  // namespace taper::cpu
