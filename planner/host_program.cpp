#include "planner/host_program.h"

#include "core/same_constant.h"
#include "taper/error.h"

namespace taper {

const HostProgram::Instruction* HostProgram::run(Value* slots) const {
  for (const auto& [slot, value] : constants) {
    slots[slot] = value;
  }
  for (const Instruction& instruction : instructions) {
    using enum Instruction::Kind;
    const HostCall call{slots, instruction.arguments, instruction.results};
    if (instruction.kind == Guard && !is_same_constant(call[0], call[1])) {
      return &instruction;
    }
    if (instruction.kind == HasKind) {
      call.result() = call[0].kind() == call[1].kind();
    }
    for (std::size_t index = 0; instruction.kind == Unpack && index < call.results.size();
         ++index) {
      call.result(index) = items_of(call[0])[index];
    }
    try {
      if (instruction.kind == Apply) {
        instruction.op->host.run(call);
      }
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
