// Where a user's pass runs.
#pragma once

namespace taper {

enum class PassStage {
  /// Once for each function, on `aten` operators whose shapes are not known.
  BeforeSpecializing,
  /// Once for each plan, on straight code of primitives whose types give their layouts.
  AfterSpecializing,
};

}  // namespace taper
