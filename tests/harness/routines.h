// Calls a library routine's layout rule directly.
#pragma once

#include "builtins/library_calls.h"
#include "core/tensor.h"
#include "core/value.h"

namespace taper {

inline RoutineArguments fixed_arguments(const std::vector<Value>& values) {
  RoutineArguments arguments{values, {}};
  for (const Value& value : values) {
    arguments.layouts.push_back(value.kind() == Value::Kind::Tensor ? sized(tensor_of(value))
                                                                    : SizedLayout());
  }
  return arguments;
}

}  // namespace taper
