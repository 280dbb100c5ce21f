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

Cutting::Cutting(const kernel::Kernel& kernel, const Schedule& schedule, const Target& target,
                 int threads)
    : layout{kernel.extents.size()},
      access_count(kernel.accesses.size()),
      max_threads(threads),
      is_tiled(schedule.tile),
      unit_work(schedule.work),
      parts(kernel.parts) {
  // Stages walk about as far as each other, so the first stands for all.
  for (const kernel::Axis axis :
       kernel::axes_in(kernel.rows | (kernel.stages.empty() ? 0 : kernel.stages[0].axes))) {
    if (!kernel.extents[axis].is_constant()) {
      varying.push_back(axis);
      unit_work /= static_cast<double>(kernel.extents[axis].estimate());
    }
  }

  const Nest& nest = parts > 1 ? schedule.stages.front() : schedule.rows;
  for (const kernel::Axis axis : nest.loops) {
    loops.push_back({axis, 1});
  }
  if (nest.is_vectorized) {
    loops.back().grain = parts > 1 ? target.reduction_lanes() : schedule.lanes;
  }
  if (is_tiled) {
    loops.back().grain = schedule.tile->columns;
    loops.rbegin()[1].grain = schedule.tile->rows;
  }
  for (const kernel::Store& store : parts > 1 ? llvm::ArrayRef(kernel.stores) : std::nullopt) {
    partial_results.push_back(store.access);
  }
}

Tasks::Tasks(const Cutting& cutting, const std::int64_t* parameters)
    : cutting_(cutting), parameters_(parameters) {
  double work = cutting.unit_work;
  for (const kernel::Axis axis : cutting.varying) {
    work *= static_cast<double>(parameters[ParameterLayout::extent(axis)]);
  }
  if (work >= 2 * min_work_per_thread) {
    threads_ = static_cast<int>(std::min<double>(work / min_work_per_thread, cutting.max_threads));
    shares_ = threads_ * static_cast<std::int64_t>(std::clamp(work / threads_ / max_work_per_share,
                                                              1.0, max_shares_per_thread));
  }
  if (cutting.parts > 1) {
    cut_reduction();
  } else if (shares_ > 1 || cutting.is_tiled) {
    cut_rows();
  }
  shares_ = std::min(shares_, count_);
}

void Tasks::add_cut(Cut cut) {
  cuts_.push_back(cut);
  count_ *= cut.pieces;
}

// Into tiles, or else from the outermost loop inwards until the tasks share out evenly.
void Tasks::cut_rows() {
  for (const Cutting::Loop& loop : cutting_.loops) {
    const std::int64_t grains =
        llvm::divideCeilSigned(parameters_[ParameterLayout::extent(loop.axis)], loop.grain);
    if (cutting_.is_tiled) {
      add_cut({loop, grains});
    } else if (count_ % shares_ != 0 && count_ < plenty * shares_) {
      add_cut({loop, grains < plenty * shares_ ? grains : shares_});
    }
  }
}

void Tasks::cut_reduction() {
  const auto* found = llvm::find_if(cutting_.loops, [&](const Cutting::Loop& loop) {
    return parameters_[ParameterLayout::extent(loop.axis)] >= plenty * cutting_.parts;
  });
  add_cut({found != cutting_.loops.end() ? *found : cutting_.loops.front(), cutting_.parts});
}

void Tasks::get_parameters(std::int64_t task,
                           llvm::SmallVectorImpl<std::int64_t>& parameters) const {
  const ParameterLayout& layout = cutting_.layout;
  const std::int64_t* const end = parameters_ + layout.offset(cutting_.access_count);
  parameters.assign(parameters_, end);
  for (const std::uint32_t access : cutting_.partial_results) {
    parameters[layout.offset(access)] += task * *end;
  }

  for (const auto& [loop, pieces] : llvm::reverse(cuts_)) {
    // A part of a reduction may be empty. It still stores its neutral element.
    std::int64_t& extent = parameters[ParameterLayout::extent(loop.axis)];
    const Share piece = share_of(task % pieces, pieces, extent, loop.grain);
    task /= pieces;
    extent = piece.size();
    for (std::size_t access = 0; extent > 0 && access < cutting_.access_count; ++access) {
      parameters[layout.offset(access)] +=
          piece.begin * parameters[layout.stride(access, loop.axis)];
    }
  }
}

}  // namespace taper::cpu
