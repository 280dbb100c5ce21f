// The types and fields of a file's classes, named tuples and enums.
#pragma once

#include "frontend/scope/module_scope.h"

namespace taper::frontend {

/// Fills in the type and the declared fields, if that has not been done. Throws if the class is
/// not one that TorchScript has.
Class& read_class(Class& definition);

/// As `read_class`, and adds the attributes that `__init__` assigns.
Class& read_attributes(Class& definition);

}  // namespace taper::frontend
