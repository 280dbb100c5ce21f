// Sizes that change from call to call.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "taper/value.h"

namespace taper {

/// Both ends are included.
struct SizeRange {
  std::string name;
  std::int64_t min;
  std::int64_t max;
};

/// Gives a call's arguments for one value from each range, in the ranges' order.
using ArgumentsAt = std::function<std::vector<Value>(std::span<const std::int64_t> sizes)>;

}  // namespace taper
