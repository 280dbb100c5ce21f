// A user's source file, and the decompositions and operators that it registers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "decompositions/decorators.h"
#include "decompositions/registration_checks.h"
#include "decompositions/scope.h"
#include "frontend/script.h"

namespace taper {

/// Each thing that it registers is checked, added to its scope and kept in `extensions()`.
/// The scope must outlive it, and is of no further use once a registration has thrown.
class UserScript {
 public:
  UserScript(std::shared_ptr<const Source> source, Scope& scope,
             const frontend::ImportFolders& folders = {});

  const frontend::Script& script() const { return script_; }

  /// When to report that the body of a `@custom_op` does not compile.
  enum class Bodies : std::uint8_t { Now, WhenCalled };

  /// Registers every `@custom_op` function.
  void define_operators(Bodies bodies);

  /// Registers every `@register_decomposition`, `@register_derivative` and `@register_rewrite`
  /// function.
  void register_decorated();

  /// Registers the function that has the operator's name, or else the last one.
  void register_for(const Target& target);
  void register_derivative_for(const Target& target);

  const Extensions& extensions() const { return extensions_; }

 private:
  void add(Extension extension);
  void register_function(const frontend::Definition& definition, llvm::ArrayRef<Target> targets,
                         bool applies);
  void register_derivative(const frontend::Definition& definition, llvm::ArrayRef<Target> targets);
  void register_rewrite(const frontend::Definition& definition,
                        const frontend::Decorator& decorator);
  const frontend::Definition& definition_for(const Target& target) const;
  void add_kernel(const frontend::Definition& definition, const Operator& op,
                  llvm::ArrayRef<Device> devices, Bodies bodies);
  std::shared_ptr<const ir::Function> simplified(const ir::Function& function) const;
  std::shared_ptr<const ir::Function> decomposition_of(const frontend::Definition& definition,
                                                       const FittingOverload& overload) const;

  Scope& scope_;
  frontend::Script script_;
  Extensions extensions_;
};

/// The folder of the source's file, if it came from one, and then the others.
frontend::ImportFolders import_folders(const Source& source, frontend::ImportFolders others = {});

/// Whether a decorator makes the function a decomposition, a derivative, a rewrite or a part of an
/// operator.
bool is_registered(const frontend::Definition& definition);

}  // namespace taper
