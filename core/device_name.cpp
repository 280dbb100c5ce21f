#include "core/device_name.h"

#include <algorithm>
#include <array>

#include <llvm/ADT/StringRef.h>

#include "core/error.h"
#include "core/value.h"

namespace taper {
namespace {

// The first two are in the order of `Device`.
constexpr auto device_types = std::to_array<std::string_view>(
    {"cpu", "cuda", "meta", "mps", "xpu", "xla", "hip", "hpu", "ipu", "mtia", "lazy", "vulkan"});

// A value's integer is its type, plus this times how far its index is from the type's usual one. So
// `Device::CUDA` is `cuda:0`, as a tensor's device is, and `Device::CPU` is `cpu`.
constexpr std::int64_t index_unit = 256;
constexpr int no_index = -1;

int usual_index(std::int64_t type) {
  return type == static_cast<std::int64_t>(Device::CUDA) ? 0 : no_index;
}

std::int64_t type_code(const Value& device) {
  return ValueAccess::integer(device) & (index_unit - 1);
}

}  // namespace

std::optional<Value> parse_device(std::string_view text) {
  const auto [type, digits] = llvm::StringRef(text).split(':');
  const auto* row = std::ranges::find(device_types, std::string_view(type));
  std::uint8_t index = 0;
  const bool has_index = type.size() < text.size();
  if (row == device_types.end() || (has_index && digits.getAsInteger(10, index))) {
    return std::nullopt;
  }
  const std::int64_t code = row - device_types.begin();
  return ValueAccess::device(code +
                             (((has_index ? index : no_index) - usual_index(code)) * index_unit));
}

std::string_view device_type(const Value& device) {
  return device_types[type_code(device)];
}

std::optional<int> device_index(const Value& device) {
  const std::int64_t code = type_code(device);
  const int index =
      static_cast<int>((ValueAccess::integer(device) - code) / index_unit) + usual_index(code);
  return index == no_index ? std::nullopt : std::optional(index);
}

std::string device_name(const Value& device) {
  const std::optional<int> index = device_index(device);
  return index ? fmt::format("{}:{}", device_type(device), *index)
               : std::string(device_type(device));
}

}  // namespace taper
