#include "planner/placement.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "backends/kernel/arrange.h"

namespace taper {
namespace {

constexpr StepId never = std::numeric_limits<StepId>::max();

// Cheaper values are computed again in each kernel that wants them. Storing one that outgrows the
// near caches costs more than a transcendental function does.
int min_shared_cost(const Step& step) {
  return step.layout.numel().estimate() < 1 << 18 ? 6 : 28;
}

// Reading more tensors than this again costs more than storing their result, as in a residual sum.
constexpr int max_shared_streams = 3;

constexpr int max_cost = 10'000;

// These keep kernels quick to compile, and the lowering's recursion shallow.
constexpr double max_inlined_steps = 400;
constexpr int max_inlined_depth = 150;

// What inlining a step brings with it.
struct Inlined {
  StepId expiry = never;
  int depth = 1;
  int reduction_depth = 0;
  int concatenation_depth = 0;
  double size = 1;

  // A chain of reductions is cut where a value has several readers, as each would compute it. So is
  // one of concatenations, each of which multiplies the pieces of a kernel.
  bool is_too_long(int readers) const {
    return depth > max_inlined_depth || size > max_inlined_steps ||
           ((reduction_depth >= kernel::max_reduction_depth || concatenation_depth > 1) &&
            readers > 1);
  }

  void include(const Inlined& operand, int readers) {
    expiry = std::min(expiry, operand.expiry);
    depth = std::max(depth, operand.depth + 1);
    reduction_depth = std::max(reduction_depth, operand.reduction_depth);
    concatenation_depth = std::max(concatenation_depth, operand.concatenation_depth);
    size += operand.size / readers;
  }
};

bool needs_loop(const Step& step) {
  return step.kind == StepKind::Reduce && !kernel::is_unrolled(step);
}

bool can_inline(const Step& step) {
  return step.parts == 1 && !step.is_claimed &&
         llvm::is_contained({StepKind::Iota, StepKind::Elementwise, StepKind::Concatenate,
                             StepKind::Reduce, StepKind::Gather},
                            step.kind);
}

// The operands that the step needs the address of.
llvm::ArrayRef<View> addressed_operands(const Trace& trace, const Step& step) {
  const llvm::ArrayRef<View> operands = step.operands;
  if (step.kind == StepKind::Call || step.is_claimed) {
    return operands;
  }
  switch (step.kind) {
    case StepKind::Scatter: {
      // Its indices are checked in full before it writes to anything that an error would leave.
      const Step& target = trace.steps[trace.steps[operands.front().step].memory];
      const bool is_private = target.kind != StepKind::Input && step.device == Device::CPU &&
                              !operands.front().is_empty();
      return is_private ? operands.take_front() : operands.drop_back();
    }
    case StepKind::Gather:
    case StepKind::Write:
      return operands.take_front();
    default:
      return {};
  }
}

}  // namespace

Placements::Placements(const Trace& trace)
    : trace_(trace),
      is_live_(find_live_steps(trace)),
      needs_memory_(trace.steps.size()),
      placements_(trace.steps.size()) {
  find_required();
  store_before_writes();
  store_shared();
  for (StepId id = 0; id < trace.steps.size(); ++id) {
    update_cost(id);
  }
}

void Placements::find_required() {
  for (const Product& product : trace_.products) {
    if (product.kind == Value::Kind::Tensor) {
      needs_memory_[product.view.step] = true;
    }
  }
  for (StepId id = 0; id < trace_.steps.size(); ++id) {
    if (is_live_[id]) {
      for (const View& operand : addressed_operands(trace_, trace_.steps[id])) {
        needs_memory_[operand.step] = true;
      }
      for (const View& operand : trace_.steps[id].operands) {
        if (trace_.steps[operand.step].device != trace_.steps[id].device) {
          needs_memory_[operand.step] = true;
        }
      }
    }
  }
  for (StepId id = 0; id < trace_.steps.size(); ++id) {
    placements_[id].is_stored = needs_memory_[id] || !can_inline(trace_.steps[id]);
  }
}

// An inlined step is computed when its reader is, so it expires at the first write to memory that
// it reads. On the way, this also cuts chains that grow too long.
void Placements::store_before_writes() {
  const std::vector<Step>& steps = trace_.steps;
  std::unordered_map<StepId, std::vector<StepId>> writes;  // By memory.
  std::vector<int> readers(steps.size());
  for (StepId id = 0; id < steps.size(); ++id) {
    for (const View& operand : steps[id].operands) {
      readers[operand.step] += is_live_[id] ? 1 : 0;
    }
    if (is_live_[id] && steps[id].is_write()) {
      writes[steps[steps[id].operands[0].step].memory].push_back(id);
    }
  }
  const auto next_write = [&](StepId step, StepId after) {
    const std::vector<StepId>& list = writes[steps[step].memory];
    const auto found = std::ranges::upper_bound(list, after);
    return found == list.end() ? never : *found;
  };

  std::vector<Inlined> inlined(steps.size());
  for (StepId id = 0; id < steps.size(); ++id) {
    if (!is_live_[id]) {
      continue;
    }
    Inlined& own = inlined[id];
    for (const View& view : steps[id].operands) {
      const Inlined& operand = inlined[view.step];
      // A write checks for itself what it reads in place, but a scatter cannot.
      const bool has_expired =
          operand.expiry < id || (operand.expiry == id && steps[id].kind == StepKind::Scatter);
      if (has_expired || operand.is_too_long(readers[view.step])) {
        placements_[view.step].is_stored = true;
      }
      if (is_stored(view.step)) {
        own.expiry = std::min(own.expiry, next_write(view.step, id));
      } else {
        own.include(operand, readers[view.step]);
      }
    }
    own.reduction_depth += needs_loop(steps[id]) ? 1 : 0;
    own.concatenation_depth += steps[id].kind == StepKind::Concatenate ? 1 : 0;
    update_cost(id);
  }
}

void Placements::store_shared() {
  constexpr StepId several = never - 1;
  std::vector<StepId> owners(trace_.steps.size(), never);  // The stored step that inlines each.
  for (auto id = static_cast<StepId>(trace_.steps.size()); id-- > 0;) {
    if (!is_live_[id]) {
      continue;
    }
    kernel::Placement& placement = placements_[id];
    if (owners[id] == several &&
        (placement.cost >= min_shared_cost(trace_.steps[id]) || placement.has_row_loop ||
         placement.streams > max_shared_streams)) {
      placement.is_stored = true;
    }
    const StepId owner = placement.is_stored ? id : owners[id];
    for (const View& operand : trace_.steps[id].operands) {
      StepId& other = owners[operand.step];
      other = other == never || other == owner ? owner : several;
    }
  }
}

void Placements::update_cost(StepId id) {
  const Step& step = trace_.steps[id];
  kernel::Placement& own = placements_[id];
  const bool is_copy =
      step.opcode == Opcode::Convert && step.operands[0].dtype == step.layout.dtype;
  own.cost = is_copy ? 0 : kernel::cost_of(step.opcode);
  own.has_row_loop = false;
  own.streams = 0;

  bool is_uniform = step.kind == StepKind::Elementwise;  // Then it is computed once a launch.
  for (const View& view : step.operands) {
    const kernel::Placement& operand = placements_[view.step];
    const int load_cost = trace_.steps[view.step].kind == StepKind::Number ? 0 : 1;
    const int cost = operand.is_stored ? load_cost : operand.cost;
    own.cost = step.kind == StepKind::Concatenate ? std::max(own.cost, cost) : own.cost + cost;
    own.has_row_loop |= !operand.is_stored && operand.has_row_loop;
    is_uniform &= cost == 0;
    if (step.kind == StepKind::Elementwise &&
        trace_.steps[view.step].layout.numel() == step.layout.numel() && step.layout.numel() != 1) {
      own.streams = std::min(own.streams + (operand.is_stored ? 1 : operand.streams), max_cost);
    }
  }

  if (step.kind == StepKind::Reduce) {
    own.has_row_loop |= needs_loop(step);
    own.cost *=
        static_cast<int>(std::min(kernel::reduction_length(step).estimate(), kernel::max_unrolled));
  }
  own.cost = is_uniform ? 0 : std::min(own.cost, max_cost);
}

void Placements::store(StepId id, StepId reader) {
  placements_[id].is_stored = true;
  for (StepId later = id + 1; later <= reader; ++later) {
    if (is_live_[later]) {
      update_cost(later);
    }
  }
}

}  // namespace taper
