// Cuts a kernel's domain into boxes for threads and tiles.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/cpu/abi.h"
#include "backends/cpu/schedule.h"

namespace taper::cpu {

/// How a kernel's domain may be cut, whatever its extents.
struct Cutting {
  Cutting() = default;
  Cutting(const kernel::Kernel& kernel, const Schedule& schedule, const Target& target,
          int threads);

  struct Loop {
    kernel::Axis axis;
    std::int64_t grain;  ///< A piece's length is a multiple of it.
  };

  ParameterLayout layout{};
  std::size_t access_count = 0;
  int max_threads = 1;
  /// Outermost first: those of the rows, or of a split reduction.
  llvm::SmallVector<Loop, 6> loops;
  /// Whether each grain is a task.
  bool is_tiled = false;

  /// In additions, it is `unit_work` times the extents of the axes that vary.
  double unit_work = 0;
  llvm::SmallVector<kernel::Axis, 6> varying;

  /// In a split reduction, each part stores its results further on, by the launch's last parameter.
  std::int64_t parts = 1;
  std::vector<std::uint32_t> partial_results;
};

/// The boxes of one launch.
class Tasks {
 public:
  /// Uses fewer threads where the work is too small to repay waking them. Both must outlive it.
  Tasks(const Cutting& cutting, const std::int64_t* parameters);

  std::int64_t count() const { return count_; }
  int threads() const { return threads_; }
  /// A thread takes a share of the tasks at a time.
  std::int64_t shares() const { return shares_; }

  /// For one task's box.
  void get_parameters(std::int64_t task, llvm::SmallVectorImpl<std::int64_t>& parameters) const;

 private:
  /// A loop in pieces. Each combination is a task.
  struct Cut {
    Cutting::Loop loop;
    std::int64_t pieces;
  };

  void cut_rows();
  void cut_reduction();
  void add_cut(Cut cut);

  const Cutting& cutting_;
  const std::int64_t* parameters_;
  llvm::SmallVector<Cut, 6> cuts_;
  std::int64_t count_ = 1;
  int threads_ = 1;
  std::int64_t shares_ = 1;
};

}  // namespace taper::cpu
