// The operators that users define, with their kernels, meta functions and profiles.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "builtins/registry.h"
#include "decompositions/extension.h"

namespace taper {

using ProfileRecorder = std::function<void(const std::string& qualified_name, CallProfile)>;

/// The CPU, unless a tensor among the arguments is elsewhere.
Device device_of_call(std::span<const Value> arguments);

/// A custom operator has no meaning of its own. Each scope gives it a decomposition that calls the
/// kernel which is registered there, so code that was compiled earlier follows later registrations.
class CustomOperators {
 public:
  explicit CustomOperators(ProfileRecorder record = {}) : record_(std::move(record)) {}

  /// Throws, naming both places, if the name has a different definition.
  void define(const OperatorDefinition& definition, OperatorRegistry& operators);
  void add(const DeviceKernel& kernel);
  void add(const MetaFunction& meta);

  /// Declares each profiled operator that `operators` lacks.
  void apply(const ProfileSet& profiles, OperatorRegistry& operators);

  /// Where the operator was defined. Empty if it was not.
  std::string place_of(const Operator& op) const;

  const ProfileSet& profiles() const { return profiles_; }

  /// Each is null if the operator has none.
  const NativeFunction* meta_of(const Operator& op) const;
  const std::vector<CallProfile>* profiles_of(const Operator& op) const;

  /// As in `Scripts`.
  std::optional<std::vector<ir::Type>> profiled_results(const Operator& op,
                                                        llvm::ArrayRef<ir::Type> inputs) const;

  /// Runs the C++ kernel for the device of its arguments, or fails for want of one.
  NativeFunction native_kernel(const Operator& op) const;

  bool has_kernel(const Operator& op) const { return kernels_.contains(ir::to_string(op)); }

  /// A decomposition that runs the operator's kernel. For want of one it runs `otherwise`, or
  /// fails.
  std::shared_ptr<const ir::Function> call_kernel(
      const Operator& op, const std::shared_ptr<const ir::Function>& otherwise = {}) const;

  /// The decomposition, made to record its calls and to hold them to the operator's profiles.
  std::shared_ptr<const ir::Function> with_profiles(
      const Operator& op, std::shared_ptr<const ir::Function> decomposition) const;

 private:
  std::shared_ptr<const ir::Function> call_native_kernel(const Operator& op) const;

  ProfileRecorder record_;

  // By qualified name.
  std::map<std::string, OperatorDefinition> definitions_;
  ProfileSet profiles_;

  // By schema.
  std::map<std::string, std::map<Device, DeviceKernel>> kernels_;
  std::map<std::string, NativeFunction> metas_;
};

}  // namespace taper
