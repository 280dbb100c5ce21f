// The reference backend: it runs each primitive by itself, with plain loops over scalars.
#pragma once

#include "backends/cpu/machine.h"

namespace taper {

class ReferenceMachine : public Machine {
 public:
  /// It leaves library calls to `routines`.
  explicit ReferenceMachine(cpu::Machine& routines) : routines_(routines) {}

  Traits traits() const override { return {.fuses = false}; }
  bool claims(const Step& /*step*/) const override { return true; }
  void add_launches(Trace& trace, llvm::ArrayRef<Group> groups,
                    std::vector<Launch>& launches) override;

 private:
  cpu::Machine& routines_;
};

}  // namespace taper
