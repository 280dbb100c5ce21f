#include "backends/cuda/schedule.h"

#include <algorithm>

#include <llvm/Support/MathExtras.h>

#include "backends/kernel/lower.h"

namespace taper::cuda {
namespace {

using kernel::Access;
using kernel::Axis;
using kernel::AxisSet;
using kernel::ExprKind;
using kernel::Kernel;

constexpr std::int64_t warp_size = 32;

// About as many as a large GPU holds at once.
constexpr std::int64_t threads_to_fill_gpu = 1 << 18;

// With fewer neighbouring rows than this, most of a warp that took one each would be idle.
constexpr std::int64_t min_rows_across = 16;

// How far apart the memory of neighbouring threads lies, summed over the accesses that vary along
// `within`. Past a warp's width, further is no worse.
std::int64_t scatter_along(const Kernel& kernel, Axis axis, AxisSet within) {
  std::int64_t total = 0;
  for (const Access& access : kernel.accesses) {
    if (access.step != Access::no_memory && (access.position.axes() & within) != 0) {
      total += std::min(std::abs(access.position.stride(axis).example()), warp_size);
    }
  }
  return total;
}

Nest coalesced_nest(const Kernel& kernel, AxisSet axes) {
  Nest nest{kernel::axes_in(axes)};
  std::ranges::stable_sort(nest.axes, {},
                           [&](Axis axis) { return -scatter_along(kernel, axis, axes); });
  return nest;
}

// One instruction moves up to 16 bytes.
int pack_for(const Kernel& kernel, Axis axis) {
  std::int64_t widest = 0;
  for (const Access& access : kernel.accesses) {
    if (access.step != Access::no_memory && access.position.stride(axis) == 1) {
      widest = std::max(widest, element_size(access.dtype));
    }
  }
  const std::int64_t pack = widest == 0 ? 1 : std::min<std::int64_t>(16 / widest, 8);
  const std::int64_t extent = kernel.extents[axis].example();
  return extent >= 4 * pack || extent % pack == 0 ? static_cast<int>(pack) : 1;
}

// Walks in strips if an operand is dense along another axis, and far apart along the last.
void suit_transposes(const Kernel& kernel, Nest& rows) {
  const Axis last = rows.axes.back();
  for (const Access& access : kernel.accesses) {
    auto* const dense = std::ranges::find_if(rows.axes, [&](Axis axis) {
      return std::abs(access.position.stride(axis).example()) == 1 &&
             kernel.extents[axis] >= warp_size;
    });
    if (access.step != Access::no_memory && dense != rows.axes.end() &&
        std::abs(access.position.stride(last).example()) >= warp_size &&
        kernel.extents[last] >= warp_size) {
      std::rotate(dense, dense + 1, rows.axes.end() - 1);
      rows.strip = 4;
      return;
    }
  }
}

// A product stays whole, since a part's may overflow where the running product is 0.
std::int64_t scan_span_for(const Kernel& kernel, const Schedule& chosen) {
  const kernel::Stage& stage = kernel.stages.front();
  const auto can_split = [&](kernel::ExprId id) {
    const kernel::Expr& expr = kernel.exprs[id];
    return expr.kind == ExprKind::Scan && (expr.opcode != Opcode::Mul || !is_floating(expr.dtype));
  };
  if (kernel.stages.size() > 1 || stage.accumulators.empty() ||
      !llvm::all_of(stage.accumulators, can_split)) {
    return 0;
  }
  const std::int64_t turns =
      llvm::divideCeilSigned(chosen.stages.front().step_count(kernel), chosen.lanes);
  const std::int64_t parts =
      std::min({threads_to_fill_gpu / (kernel.count(kernel.rows) * chosen.lanes),
                turns / (chosen.lanes > 1 ? 4 : 32), std::int64_t{128} * chosen.lanes});
  return parts < 4 ? 0 : llvm::divideCeilSigned(turns, parts) * chosen.lanes;
}

// There are only a few choices, so that most lengths share a kernel.
int lanes_for(std::int64_t steps) {
  if (steps <= 512) {
    return steps <= 32 ? 8 : 32;
  }
  return steps <= 4096 ? 256 : 512;
}

bool has_scatter(const Kernel& kernel) {
  return llvm::any_of(kernel.stages.back().stores,
                      [](const kernel::Store& store) { return store.offset != kernel::no_expr; });
}

bool runs_along_rows(const Kernel& kernel, const Schedule& chosen) {
  if (chosen.rows.axes.empty() || kernel.extents[chosen.rows.axes.back()] < min_rows_across) {
    return true;
  }
  const AxisSet within = kernel.stages.front().axes;
  return scatter_along(kernel, chosen.stages.front().axes.back(), within) <=
         scatter_along(kernel, chosen.rows.axes.back(), within);
}

void share_stages(const Kernel& kernel, Schedule& chosen) {
  for (const kernel::Stage& stage : kernel.stages) {
    chosen.stages.push_back(kernel.is_ordered ? Nest{kernel::axes_in(stage.axes)}
                                              : coalesced_nest(kernel, stage.axes));
  }
  chosen.runs_along_rows = runs_along_rows(kernel, chosen);

  std::int64_t steps = 0;
  for (Nest& nest : chosen.stages) {
    if (chosen.runs_along_rows && !kernel.is_ordered) {
      nest.pack = pack_for(kernel, nest.axes.back());
    }
    steps = std::max(steps, nest.step_count(kernel));
  }

  // A scatter keeps to one lane, so that indices which repeat take effect in order.
  if (chosen.runs_along_rows && !has_scatter(kernel)) {
    chosen.lanes = kernel.parts > 1 ? 256 : lanes_for(steps);
  } else if (!kernel.is_ordered && steps >= warp_size) {
    chosen.lanes = chosen.threads() / warp_size;
  }
}

// With room to spare, since a loop's index passes its end before it stops.
bool needs_wide_indices(const Kernel& kernel) {
  constexpr double limit = 1 << 30;
  const auto reaches_far = [&](const Access& access) {
    double reach =
        std::abs(access.position.offset.example()) + (kernel.parts * kernel.part_stride.example());
    for (const auto& [stride, extent] : llvm::zip(access.position.strides, kernel.extents)) {
      reach +=
          std::abs(static_cast<double>(stride.example())) * static_cast<double>(extent.example());
    }
    return reach >= limit;
  };
  const auto is_long = [&](const kernel::Stage& stage) {
    return kernel.count(stage.axes) >= limit;
  };
  return kernel.count(kernel.rows) >= limit || llvm::any_of(kernel.stages, is_long) ||
         llvm::any_of(kernel.accesses, reaches_far);
}

}  // namespace

std::int64_t Nest::step_count(const Kernel& kernel) const {
  std::int64_t count = 1;
  for (const Axis axis : axes) {
    count *= llvm::divideCeilSigned(kernel.extents[axis].example(),
                                    axis == axes.back() ? pack * std::max(strip, 1) : 1);
  }
  return count * std::max(strip, 1);
}

Grid Schedule::grid(const Kernel& kernel) const {
  const std::int64_t parts =
      scan_span > 0 ? llvm::divideCeilSigned(stages.front().step_count(kernel), scan_span)
                    : kernel.parts;
  return {llvm::divideCeilSigned(rows.step_count(kernel), rows_per_block()), parts, threads()};
}

Schedule schedule(const Kernel& kernel) {
  Schedule chosen{.rows = coalesced_nest(kernel, kernel.rows),
                  .needs_wide_indices = needs_wide_indices(kernel)};
  if (!kernel.stages.empty()) {
    share_stages(kernel, chosen);
    chosen.scan_span = scan_span_for(kernel, chosen);
  } else if (!chosen.rows.axes.empty()) {
    chosen.rows.pack = pack_for(kernel, chosen.rows.axes.back());
    suit_transposes(kernel, chosen.rows);
  }
  return chosen;
}

int reduction_parts(const Step& step) {
  // A few for each multiprocessor of a large GPU.
  constexpr std::int64_t wanted_blocks = 512;

  const std::int64_t rows = step.layout.numel().pin();
  const bool is_across = !kernel::reduces_along_memory(step) && rows >= min_rows_across;
  const std::int64_t blocks = is_across ? llvm::divideCeilSigned(rows, warp_size) : rows;
  const std::int64_t least_length = is_across ? 64 : 8192;
  const std::int64_t parts =
      std::min(wanted_blocks / blocks, kernel::reduction_length(step).pin() / least_length);
  return parts < 4 ? 1 : static_cast<int>(parts);
}

}  // namespace taper::cuda
