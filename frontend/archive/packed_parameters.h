// The C++ classes in which quantised layers keep their weights. Here each is a tuple, which
// `decompositions/modules/taper/saved/` takes apart.
#pragma once

#include <optional>
#include <string_view>

#include "ir/type.h"
#include "taper/value.h"

namespace taper::frontend {

/// Empty unless the dotted name is that of such a class.
std::optional<ir::Type> packed_type(std::string_view name);

/// The tuple for the state that an instance was saved as. Throws if that has an unknown form.
Value packed_tuple(std::string_view name, const Value& state);

}  // namespace taper::frontend
