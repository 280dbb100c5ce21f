// What one module is compiled against: the built-in library, and the user's extensions over it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "builtins/environment.h"
#include "decompositions/custom_operators.h"
#include "decompositions/embedded_scripts.h"
#include "decompositions/extension.h"

namespace taper {

/// Safe to use from many threads once nothing more is being added.
class Scope final : public Scripts {
 public:
  /// A new built-in library, with no extensions.
  Scope();

  /// Shares the built-in operators and the compiled scripts of `root`, which the other constructor
  /// made. With `record`, each call to a custom operator is reported.
  explicit Scope(std::shared_ptr<const Scope> root, ProfileRecorder record = {});

  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  /// Throws, naming both places, if it defines an operator that has a different definition.
  void add(const Extension& extension);
  void add_all(const Extensions& extensions);

  /// Where new tensors go. Call it before anything is compiled in this scope.
  void set_device(Device device) { environment_.device = device; }

  const Environment& environment() const { return environment_; }
  const CustomOperators& custom_operators() const { return custom_; }

  /// The operators that users' scripts define: by a decomposition, or as a kernel.
  const std::vector<std::string>& user_defined() const { return user_defined_; }

  /// `file:line`, or the form that the operator is derived as. Empty with no decomposition.
  std::string provenance(const Operator& op) const;

  /// Whether the operator is `target`, or a product that PyTorch defines by way of it.
  bool leads_to(const Operator& op, const Operator& target) const;

  const ir::Function* decomposition(const Operator& op) const override;
  const ir::Function* composite_decomposition(const Operator& op, Family family) const override;
  const ir::Function* lowering(const Operator& op) const override;
  llvm::ArrayRef<UserPass> passes() const override { return passes_; }
  const Derivative* derivative(const Operator& op) const override;
  bool has_effect(const Operator& op) const override;
  std::vector<const ir::Function*> functions(std::string_view dotted_name) const override;
  std::vector<std::string> members(std::string_view module) const override;
  std::optional<std::vector<ir::Type>> profiled_results(
      const Operator& op, llvm::ArrayRef<ir::Type> inputs) const override;

 private:
  struct Resolution {
    /// Owns the function only if it was generated.
    std::shared_ptr<const ir::Function> function{};
    std::string provenance{};
    /// Whether it is the user's decomposition, or a form of it.
    bool is_users = false;
  };

  const Resolution& resolution(const Operator& op) const;
  Resolution resolve(const Operator& op) const;
  Resolution resolve_built_in(const Operator& op) const;
  std::shared_ptr<const ir::Function> resolve_composite(const Operator& op, Family family) const;
  std::vector<const Operator*> parts_of_product(const Operator& op) const;

  std::shared_ptr<const Scope> root_;
  OperatorRegistry operators_;
  BuiltinTable builtins_;
  Environment environment_{operators_, builtins_, *this};
  std::shared_ptr<const EmbeddedScripts> embedded_;

  std::unordered_map<std::string, std::shared_ptr<const ir::Function>> decompositions_;
  std::unordered_map<std::string, Derivative> user_derivatives_;
  std::vector<std::string> user_defined_;
  std::vector<UserPass> passes_;
  CustomOperators custom_;

  // Never held while compiling, since the front end asks for decompositions under its own lock.
  mutable std::mutex mutex_;
  mutable std::unordered_map<const Operator*, Resolution> resolutions_;
  mutable std::unordered_map<const Operator*, std::optional<Derivative>> derivatives_;
  mutable std::unordered_map<const Operator*, bool> effects_;
  mutable std::map<std::pair<const Operator*, Family>, std::shared_ptr<const ir::Function>>
      composites_;
};

}  // namespace taper
