// Turns one exported program into a method of a module.
#pragma once

#include <string>
#include <vector>

#include "builtins/registry.h"
#include "frontend/exported/code.h"
#include "frontend/exported/json.h"

namespace taper::frontend {

/// Writes its functions to `code`, and gives the lines of the methods that call them. A weight is
/// the module's attribute of that name, after `prefix`. If any input is nested, a second method,
/// `flat_method(name)`, takes them one by one.
std::vector<std::string> write_program(const Json& program, const std::string& name,
                                       const std::string& prefix, const OperatorRegistry& operators,
                                       Code& code);

inline std::string flat_method(std::string_view name) {
  return std::string(name) + "_flat";
}

}  // namespace taper::frontend
