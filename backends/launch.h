// What every backend turns work into.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "backends/kernel/kernel.h"
#include "backends/trace.h"

namespace taper {

/// A kernel or a routine that is ready to run. Many threads may run it at once.
class Code {
 public:
  virtual ~Code() = default;

  /// Takes the launch's addresses and parameters as they are in this call. Throws an error, or a
  /// `FailedCheck`.
  virtual void run(std::byte* const* addresses, const std::int64_t* parameters) const = 0;

  /// Roughly how much it keeps in tables and the like.
  virtual std::size_t held_bytes() const { return 0; }
};

/// Does one fixed piece of work on the memory at `addresses`.
using PreparedCall = std::function<void(std::byte* const* addresses)>;

/// Code that takes no parameters.
std::shared_ptr<const Code> code_of(PreparedCall call);

/// A place in the memory that a step defines.
struct Address {
  StepId step;
  Size bytes = 0;
};

struct Launch {
  std::shared_ptr<const Code> code;
  std::vector<Address> addresses;
  std::vector<Size> parameters{};

  /// What it does, for a profile: a kernel, or a whole step, or a step and then a kernel.
  const kernel::Kernel* kernel = nullptr;
  std::optional<StepId> step{};
};

/// For a step that runs whole. It takes the first element of each operand, and then of each result.
Launch step_launch(const Trace& trace, StepId id, std::shared_ptr<const Code> code);

/// For a step that copies between devices.
Launch transfer_launch(const Trace& trace, StepId id);

/// Adds the layout's sizes and then its strides.
void add_parameters(std::vector<Size>& parameters, const SizedLayout& layout);

/// Gives a layout of the right dtype and rank the values that `add_parameters` added, and steps
/// past them.
void read_parameters(const std::int64_t*& parameters, Layout& layout);

}  // namespace taper
