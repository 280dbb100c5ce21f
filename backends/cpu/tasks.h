// Cuts a kernel's domain into boxes for threads and tiles.
#pragma once

#include <vector>

#include "backends/cpu/abi.h"
#include "backends/cpu/schedule.h"

namespace taper::cpu {

class Tasks {
 public:
  /// Uses fewer threads where the work is too small to repay waking them.
  Tasks(const kernel::Kernel& kernel, const Schedule& schedule, int max_threads);

  std::int64_t count() const { return count_; }
  int threads() const { return threads_; }
  /// A thread takes a share of the tasks at a time.
  std::int64_t shares() const { return shares_; }

  const ParameterLayout& layout() const { return layout_; }

  /// For the whole domain.
  const std::vector<std::int64_t>& parameters() const { return parameters_; }

  /// For one task's box.
  void get_parameters(std::int64_t task, llvm::SmallVectorImpl<std::int64_t>& parameters) const;

 private:
  /// An axis in pieces, whose lengths are multiples of `grain`. Each combination is a task.
  struct Cut {
    kernel::Axis axis;
    std::int64_t pieces;
    std::int64_t grain;
  };

  void cut_rows(const kernel::Kernel& kernel, const Schedule& schedule);
  void cut_reduction(const kernel::Kernel& kernel, const Schedule& schedule);
  void add_cut(Cut cut);

  ParameterLayout layout_;
  std::size_t access_count_;
  std::vector<std::int64_t> parameters_;
  std::vector<Cut> cuts_;
  std::int64_t count_ = 1;
  int threads_;
  std::int64_t shares_;

  // In a split reduction, each task stores its results further on.
  std::vector<std::uint32_t> partial_results_;
  std::int64_t part_stride_ = 0;
};

}  // namespace taper::cpu
