#include "core/float_mode.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace taper {
namespace {

// Changing the environment costs as much as a small call.
bool is_known_to_be_default() {
#ifdef __x86_64__
  return (_mm_getcsr() & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK;
#else
  return false;
#endif
}

}  // namespace

DefaultFloatMode::DefaultFloatMode() {
  if (!is_known_to_be_default()) {
    std::fegetenv(&hosts_.emplace());
    std::fesetenv(FE_DFL_ENV);
  }
}

DefaultFloatMode::~DefaultFloatMode() {
  if (hosts_) {
    std::fesetenv(&*hosts_);
  }
}

}  // namespace taper
