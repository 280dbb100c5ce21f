// The things that a user can register.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "builtins/environment.h"
#include "builtins/operator.h"
#include "builtins/profile.h"
#include "ir/function.h"

namespace taper {

/// Takes one value for each parameter, and returns as a decomposition does.
using NativeFunction = std::function<Value(std::span<const Value>)>;

// An extension belongs to the text of a schema, not to an `Operator`. So it outlives a definition
// that is made again, and can never apply to another operator that takes the name.

/// The qualified name that a schema's text starts with.
inline std::string name_in_schema(const std::string& schema) {
  return schema.substr(0, schema.find('('));
}

struct UserDecomposition {
  std::string schema;
  std::shared_ptr<const ir::Function> function;
};

struct UserDerivative {
  std::string schema;
  Derivative derivative;
};

struct OperatorDefinition {
  std::shared_ptr<const Operator> op;
  /// Equal for two definitions only if they have the same kernel.
  std::string identity;
  std::string place;
};

/// Exactly one of `native` and `script` is set.
struct DeviceKernel {
  std::string schema;
  Device device;
  NativeFunction native{};
  std::shared_ptr<const ir::Function> script{};
};

struct MetaFunction {
  std::string schema;
  NativeFunction function;
};

struct BuiltinRow {
  std::string dotted_name;
  std::string operator_name;
};

using Extension = std::variant<UserDecomposition, UserDerivative, OperatorDefinition, DeviceKernel,
                               MetaFunction, UserPass, BuiltinRow, ProfileSet>;

/// What one handle keeps alive. A later extension shadows an earlier one.
using Extensions = std::vector<Extension>;

}  // namespace taper
