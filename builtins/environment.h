// Everything that a script is compiled and run against.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "builtins/builtin_table.h"
#include "builtins/derivative.h"
#include "builtins/registry.h"
#include "core/composite.h"
#include "ir/function.h"
#include "taper/pass_stage.h"

namespace taper {

struct Environment;

/// A pass that a user has registered.
struct UserPass {
  std::string name;
  std::string description;
  PassStage stage;
  /// Gives whether it may have changed the graph.
  std::function<bool(ir::Graph&, const Environment&)> run;
  /// Set if the pass is a rewrite of one to the other.
  std::shared_ptr<const ir::Function> pattern{};
  std::shared_ptr<const ir::Function> replacement{};
};

/// The decompositions and the script modules. Safe to use from many threads.
class Scripts {
 public:
  virtual ~Scripts() = default;

  /// The function that defines the operator, or null. It has one parameter for each of the
  /// schema's, and returns a tuple where the schema has several results. Its body is compiled when
  /// `graph()` is first called.
  virtual const ir::Function* decomposition(const Operator& op) const = 0;

  /// The same, for arguments among which the first composite tensor is of that family.
  virtual const ir::Function* composite_decomposition(const Operator& /*op*/,
                                                      Family /*family*/) const {
    return nullptr;
  }

  /// A definition by way of other `aten` operators, for those who want those. It may be null.
  virtual const ir::Function* lowering(const Operator& /*op*/) const { return nullptr; }

  /// In the order in which they were registered.
  virtual llvm::ArrayRef<UserPass> passes() const { return {}; }

  /// Null if gradients are to pass through its decomposition, or if it has neither.
  virtual const Derivative* derivative(const Operator& /*op*/) const { return nullptr; }

  /// Whether a user's decomposition that the operator reaches draws random numbers, prints or does
  /// anything else that must happen once for each call.
  virtual bool has_effect(const Operator& /*op*/) const { return false; }

  /// A script module's function, such as `torch.nn.functional.relu`: none, one, or its overloads.
  virtual std::vector<const ir::Function*> functions(std::string_view dotted_name) const = 0;

  /// The public functions and submodules of a script module. Empty if there is no such module.
  virtual std::vector<std::string> members(std::string_view module) const = 0;

  /// The operator's result types for inputs of these types, if one of its profiles says.
  virtual std::optional<std::vector<ir::Type>> profiled_results(
      const Operator& /*op*/, llvm::ArrayRef<ir::Type> /*inputs*/) const {
    return std::nullopt;
  }
};

struct Environment {
  const OperatorRegistry& operators;
  const BuiltinTable& builtins;
  const Scripts& scripts;
  /// Where a new tensor goes if nothing says otherwise.
  Device device = Device::CPU;

  /// Whether the operator has a meaning.
  bool implements(const Operator& op) const {
    return op.host || op.primitive != nullptr || op.library_call != nullptr ||
           scripts.decomposition(op) != nullptr;
  }
};

}  // namespace taper
