// The floating-point mode that Taper works in, whatever mode its host has chosen.
#pragma once

#include <cfenv>
#include <optional>

namespace taper {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing. So no answer
/// depends on the host's mode, and the unused lanes of a vector cannot raise a signal.
class DefaultFloatMode {
 public:
  DefaultFloatMode();
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode();

 private:
  std::optional<std::fenv_t> hosts_;
};

}  // namespace taper
