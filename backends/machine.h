// What the planner asks of a backend.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "backends/kernel/kernel.h"
#include "backends/launch.h"
#include "backends/trace.h"

namespace taper {

/// How an elementwise kernel lies over the result of a product, seen as a matrix of dense rows.
struct Epilogue {
  std::size_t access;  ///< The kernel's only one to that result.
  kernel::Axis columns;
  llvm::SmallVector<kernel::Axis, 4> rows{};  ///< Innermost first.
  /// Whether anything else reads the result, which otherwise needs no memory.
  bool keeps_result = true;
};

/// Stored steps that are computed together.
struct Group {
  std::vector<StepId> roots;
  /// Arranged. There is one for each piece of the domain, and none for a step that runs whole.
  std::vector<kernel::Kernel> kernels{};
  /// If set, the first root is a call, and the one kernel runs on each block of its result.
  std::optional<Epilogue> epilogue{};
};

/// One device, as one backend drives it. Safe to use from many threads.
class Machine {
 public:
  struct Traits {
    /// Without, every step runs whole and as it was written.
    bool fuses = true;
    /// Without, each shape needs a plan of its own. An offset may still vary.
    bool takes_varying_sizes = true;
    /// If set, the planner fixes the order of each floating reduction, so that its bits do not
    /// depend on fusion. One along memory then keeps this many partial results.
    int reduction_lanes = 0;
    /// Without those, a sum of up to so many elements that is not split stays in float32.
    std::int64_t longest_narrow_sum = 0;
  };

  virtual ~Machine() = default;

  virtual Traits traits() const = 0;

  /// Whether it runs the step whole, with no kernel. It always does a call or a transfer.
  virtual bool claims(const Step& /*step*/) const { return false; }

  /// The length of the rows of the call's result, if it can take an epilogue.
  virtual std::optional<Size> epilogue_columns(const Trace& /*trace*/, StepId /*call*/) const {
    return std::nullopt;
  }

  /// Into how many parts a large reduction must be split to keep the device busy.
  virtual int reduction_parts(const Step& /*reduction*/) const { return 1; }

  /// Whether so few rows, each with `rest` elements to compute after the reduction, would leave the
  /// device idle. The counts are estimates.
  virtual bool starves(const Step& /*reduction*/, std::int64_t /*rows*/,
                       std::int64_t /*rest*/) const {
    return false;
  }

  /// Compiles consecutive groups on this device, and adds their launches. It may add steps for
  /// memory of its own. When they have run, any check that they failed has been reported.
  virtual void add_launches(Trace& trace, llvm::ArrayRef<Group> groups,
                            std::vector<Launch>& launches) = 0;
};

/// By device.
struct Machines {
  std::array<Machine*, 2> all;

  Machine& on(Device device) const { return *all[static_cast<std::size_t>(device)]; }
  Machine& operator[](const Step& step) const { return on(step.device); }
};

}  // namespace taper
