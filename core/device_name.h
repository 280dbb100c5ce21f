// A device as a script's value, which may name one that no tensor can be on, such as `cuda:1`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "taper/value.h"

namespace taper {

/// From `cpu`, `cuda:1` or `mps`. Empty if PyTorch has no such device.
std::optional<Value> parse_device(std::string_view text);

// Each takes a value of kind `Device`.
std::string_view device_type(const Value& device);
std::optional<int> device_index(const Value& device);
std::string device_name(const Value& device);

}  // namespace taper
