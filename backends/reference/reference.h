// The reference backend: it runs each primitive by itself, with plain loops over scalars, and
// each product by its definition. Transforms, sorts and factorisations are the CPU backend's.
#pragma once

#include "backends/machine.h"

namespace taper {

class ReferenceMachine : public Machine {
 public:
  Traits traits() const override { return {.fuses = false}; }
  bool claims(const Step& /*step*/) const override { return true; }
  void add_launches(Trace& trace, llvm::ArrayRef<Group> groups,
                    std::vector<Launch>& launches) override;
};

}  // namespace taper
