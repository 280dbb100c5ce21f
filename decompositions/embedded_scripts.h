// The operator library and the script modules that are built into the program.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "builtins/environment.h"
#include "core/embedded.h"

namespace taper {

/// The `.py` and `.txt` files under `decompositions/`.
std::span<const EmbeddedFile> script_files();

/// Parses a file only when one of its functions is needed. Safe to use from many threads.
class EmbeddedScripts {
 public:
  /// The scripts are compiled against `environment`, which is not read before the first lookup.
  explicit EmbeddedScripts(const Environment& environment);
  ~EmbeddedScripts();

  /// The function that is registered for this very overload, or null.
  const ir::Function* decomposition(const Operator& op) const;
  const ir::Function* decomposition(const Operator& op, Family family) const;
  const ir::Function* derivative(const Operator& op) const;
  const ir::Function* lowering(const Operator& op) const;

  /// As in `Scripts`.
  std::vector<const ir::Function*> functions(std::string_view dotted_name) const;
  std::vector<std::string> members(std::string_view module) const;

  /// `aten::mul` for `aten::multiply`, and `aten::mul_` for `aten::multiply_`. Otherwise empty.
  std::string alias_of(std::string_view name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace taper
