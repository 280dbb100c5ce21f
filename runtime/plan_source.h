// Where the interpreter gets its plans: from the planner, or from a bundle.
#pragma once

#include <cstdint>
#include <memory>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "planner/plan_runner.h"
#include "runtime/call_mode.h"
#include "runtime/region.h"
#include "taper/module.h"

namespace taper {

class PlanSource {
 public:
  virtual ~PlanSource() = default;

  /// The plan, which the runner has then bound to the signature. Throws the error of the region's
  /// first node.
  virtual std::shared_ptr<const RegionPlan> find(const Region& region, Signature& signature,
                                                 PlanRunner& runner, CallMode mode) = 0;

  /// Whether the list in one of the region's inputs has had more than one length, this one
  /// included.
  virtual bool varies_in_length(const Region& region, std::size_t input, std::size_t length) {
    return region.varies_in_length(input, length);
  }

  /// A rehearsal has come to a node that reads elements, which `run` runs. `place` tells apart the
  /// node and the calls that led to it.
  virtual void read_elements(std::size_t /*place*/, const HostCall& /*call*/, CallMode mode,
                             llvm::function_ref<void()> run) {
    mode == CallMode::DryRehearsal ? throw NeedsData{} : run();
  }
};

}  // namespace taper
