// Keeps track of which step holds the elements of each tensor, as writes come and go.
#pragma once

#include <unordered_map>
#include <vector>

#include "backends/trace.h"

namespace taper {

/// A tensor of the graph, as a window on memory that its other views share.
struct Window {
  SizedLayout layout;
  std::uint32_t root;
  Size offset = 0;
};

class Versions {
 public:
  explicit Versions(Trace& trace) : trace_(trace) {}

  /// For new steps.
  Device device = Device::CPU;
  const Location* location = nullptr;

  /// Adds the step, and returns a view of its whole result.
  View add(Step step);
  /// A dense copy with its axes in the same order.
  View copy(const View& source);
  /// A tensor on `device` that is the whole of a new step's result.
  Window own(const View& result);

  /// Where the next step finds the tensor's elements.
  View read(const Window& tensor);
  /// Overwrites `target` with `value`, which has its sizes and dtype.
  void write(const Window& target, const View& value);
  /// Where a step that updates part of `target` finds it.
  View prepare_update(const Window& target);
  /// Where the tensor lies in the end, in memory that may be written to or returned.
  View settle(const Window& tensor);

 private:
  /// The last write to some memory, which answers reads of the very same view.
  struct LastWrite {
    View target;
    View value;
    StepId step;
    bool is_observed = false;
  };

  /// Overwriting all of it gives it another step.
  struct SharedMemory {
    StepId step;
    Device device;
  };

  View locate(const Window& tensor) const {
    return {tensor.layout, roots_[tensor.root].step, tensor.offset};
  }

  Trace& trace_;
  std::vector<SharedMemory> roots_;
  std::unordered_map<StepId, LastWrite> last_writes_;  // By `Step::memory`.
};

}  // namespace taper
