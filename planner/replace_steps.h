// Rewrites a trace by putting several steps in the place of one.
#pragma once

#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "backends/trace.h"

namespace taper {

class StepInserter {
 public:
  StepInserter(std::vector<Step>& steps, const Step& replaced)
      : steps_(steps), replaced_(replaced) {}

  /// The step takes the device and the location of the one that is being replaced.
  View add(Step step);

 private:
  std::vector<Step>& steps_;
  const Step& replaced_;
};

/// `replace` gives the last step that it has added, which has the layout of the old one, or of its
/// only result if that is a call.
void replace_steps(Trace& trace, llvm::function_ref<bool(const Step&)> is_replaced,
                   llvm::function_ref<View(StepInserter&, const Step&)> replace);

}  // namespace taper
