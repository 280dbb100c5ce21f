#include "planner/host_program.h"

#include "core/same_constant.h"
#include "taper/error.h"

namespace taper {

const HostProgram::Instruction* HostProgram::run(Value* slots) const {
  for (const auto& [slot, value] : constants) {
    slots[slot] = value;
  }
  for (const Instruction& instruction : instructions) {
    const auto& [function, arguments, results] = instruction;
    if (function == nullptr) {
      if (!is_same_constant(slots[arguments[0]], slots[arguments[1]])) {
        return &instruction;
      }
      continue;
    }
    try {
      function({slots, arguments, results});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Resource) {
        throw;
      }
      return &instruction;  // Specialising again raises it from its own line.
    }
  }
  return nullptr;
}

}  // namespace taper
