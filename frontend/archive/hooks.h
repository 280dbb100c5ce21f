// The hooks of an archive's top module. Those of a submodule are called by the code of its parent.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "frontend/scope/module_scope.h"

namespace taper::frontend {

/// The methods that are hooks.
std::vector<std::string> hook_names(const Class& module);

/// What calling the module does: `forward`, between its hooks. Null if it has none.
std::unique_ptr<ir::Function> with_hooks(ModuleScope& scope, const Class& module,
                                         const ir::Function& forward);

}  // namespace taper::frontend
