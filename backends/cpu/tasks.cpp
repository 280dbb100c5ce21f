#include "backends/cpu/tasks.h"

#include <algorithm>

#include <llvm/Support/MathExtras.h>

#include "core/thread_pool.h"

namespace taper::cpu {
namespace {

// Waking a thread takes about as long as this many vector additions.
constexpr double min_work_per_thread = 12'000;

// About a millisecond: what a thread that loses its core can hold up, and a deadline be missed by.
constexpr double max_work_per_share = 2e6;
constexpr double max_shares_per_thread = 1 << 30;

// With this many tasks for each share, an uneven share no longer matters.
constexpr std::int64_t plenty = 8;

}  // namespace

Tasks::Tasks(const kernel::Kernel& kernel, const Schedule& schedule, int max_threads)
    : layout_{kernel.extents.size()},
      access_count_(kernel.accesses.size()),
      parameters_(kernel.extents.begin(), kernel.extents.end()),
      threads_(static_cast<int>(
          std::clamp<double>(schedule.work / min_work_per_thread, 1, max_threads))),
      shares_(threads_ *
              static_cast<std::int64_t>(std::clamp(schedule.work / threads_ / max_work_per_share,
                                                   1.0, max_shares_per_thread))) {
  for (const kernel::Access& access : kernel.accesses) {
    parameters_.push_back(access.position.offset);
    for (kernel::Axis axis = 0; axis < layout_.axis_count; ++axis) {
      parameters_.push_back(access.position.stride(axis));
    }
  }

  if (kernel.parts > 1) {
    cut_reduction(kernel, schedule);
  } else {
    cut_rows(kernel, schedule);
  }
  shares_ = std::min(shares_, count_);
}

void Tasks::add_cut(Cut cut) {
  cuts_.push_back(cut);
  count_ *= cut.pieces;
}

// Into tiles, or else from the outermost loop inwards until the tasks share out evenly.
void Tasks::cut_rows(const kernel::Kernel& kernel, const Schedule& schedule) {
  const llvm::ArrayRef<kernel::Axis> loops = schedule.rows.loops;
  for (const auto& [depth, axis] : llvm::enumerate(loops)) {
    const std::size_t inside = loops.size() - depth - 1;
    std::int64_t grain = schedule.rows.is_vectorized && inside == 0 ? schedule.lanes : 1;
    if (schedule.tile && inside < 2) {
      grain = inside == 0 ? schedule.tile->columns : schedule.tile->rows;
    }

    const std::int64_t grains = llvm::divideCeilSigned(kernel.extents[axis], grain);
    if (schedule.tile) {
      add_cut({axis, grains, grain});
    } else if (count_ % shares_ != 0 && count_ < plenty * shares_) {
      add_cut({axis, grains < plenty * shares_ ? grains : shares_, grain});
    }
  }
}

void Tasks::cut_reduction(const kernel::Kernel& kernel, const Schedule& schedule) {
  const Nest& nest = schedule.stages.front();
  const auto is_long = [&](kernel::Axis axis) {
    return kernel.extents[axis] >= plenty * kernel.parts;
  };
  const auto* found = llvm::find_if(nest.loops, is_long);
  const kernel::Axis axis = found != nest.loops.end() ? *found : nest.loops.front();
  add_cut(
      {axis, kernel.parts, nest.is_vectorized && axis == nest.loops.back() ? schedule.lanes : 1});

  part_stride_ = kernel.part_stride;
  for (const kernel::Store& store : kernel.stores) {
    partial_results_.push_back(store.access);
  }
}

void Tasks::get_parameters(std::int64_t task,
                           llvm::SmallVectorImpl<std::int64_t>& parameters) const {
  parameters.assign(parameters_.begin(), parameters_.end());
  for (const std::uint32_t access : partial_results_) {
    parameters[layout_.offset(access)] += task * part_stride_;
  }

  for (const auto& [axis, pieces, grain] : llvm::reverse(cuts_)) {
    // A part of a reduction may be empty. It still stores its neutral element.
    std::int64_t& extent = parameters[ParameterLayout::extent(axis)];
    const auto [begin, end] = share_of(task % pieces, pieces, extent, grain);
    task /= pieces;
    extent = end - begin;
    if (extent == 0) {
      continue;
    }
    for (std::size_t access = 0; access < access_count_; ++access) {
      parameters[layout_.offset(access)] += begin * parameters[layout_.stride(access, axis)];
    }
  }
}

}  // namespace taper::cpu
