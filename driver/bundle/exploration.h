// Rehearses a function until a bundle would have a plan for each call in its ranges.
#pragma once

#include "driver/bundle/recorder.h"
#include "driver/handles.h"

namespace taper::bundle {

/// Gives the shapes that the calls span. Throws if the function fails at every size.
ArgumentRanges explore(const CompiledFunction& function, const ExampleCalls& calls,
                       Recorder& recorder);

}  // namespace taper::bundle
