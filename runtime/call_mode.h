// The reasons to run a function.
#pragma once

#include <cstdint>

namespace taper {

enum class CallMode : std::uint8_t {
  Real,
  Rehearsal,  ///< For its plans, which are pinned. It leaves out what would only report.
  /// The same without launching anything. It throws `NeedsData` where the elements would matter.
  DryRehearsal,
};

struct NeedsData {};

}  // namespace taper
