// Operator profiles: the tensors that calls have taken and given.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/type.h"

namespace taper {

struct TensorProfile {
  /// PyTorch's number for the only layout that Taper's tensors have.
  static constexpr int strided = 7;

  std::size_t rank;
  DType dtype;
  std::string device;  ///< `cpu` or `cuda:0`.
  int layout = strided;

  /// With unknown sizes.
  ir::TensorFacts facts() const;

  bool operator==(const TensorProfile&) const = default;
};

struct CallProfile {
  std::vector<TensorProfile> arguments{};
  std::vector<TensorProfile> results{};

  bool operator==(const CallProfile&) const = default;
};

/// By the operator's qualified name.
using ProfileSet = std::map<std::string, std::vector<CallProfile>, std::less<>>;

/// One for each tensor among the values, or in their lists and tuples.
std::vector<TensorProfile> profile_tensors(llvm::ArrayRef<Value> values);

/// The same from static types, but without what lists and tuples hold, which PyTorch leaves out of
/// its files. Empty unless they tell each tensor's rank and dtype.
std::optional<std::vector<TensorProfile>> profile_tensors(llvm::ArrayRef<ir::Type> types);

/// Whether some of the calls may list the items of these arguments, as those that Taper records do.
/// Types then cannot say which call is meant.
bool may_profile_items(llvm::ArrayRef<CallProfile> calls, llvm::ArrayRef<ir::Type> types);

/// Whether the tensors agree in everything but the index of their device.
bool are_alike(llvm::ArrayRef<TensorProfile> left, llvm::ArrayRef<TensorProfile> right);

/// The call that had such arguments, or null.
const CallProfile* find_profile(llvm::ArrayRef<CallProfile> calls,
                                llvm::ArrayRef<TensorProfile> arguments);

/// The same, but throws an error that lists the calls if there is none.
const CallProfile& require_profile(llvm::ArrayRef<CallProfile> calls,
                                   llvm::ArrayRef<TensorProfile> arguments);

/// `(2-d float32 cpu, 1-d int64 cpu)`.
std::string describe(llvm::ArrayRef<TensorProfile> tensors);

/// Reads PyTorch's YAML format. Throws an input error that starts with `name` and the line.
ProfileSet parse_profiles(const std::string& text, std::string_view name);

std::string format_profiles(const ProfileSet& profiles, std::string_view torch_version);

}  // namespace taper
