// Turns a specialised graph into a trace, and into the programs that its numbers and sizes need.
#pragma once

#include <vector>

#include "backends/machine.h"
#include "planner/host_program.h"
#include "planner/size_program.h"
#include "trace/assumptions.h"
#include "trace/signature.h"

namespace taper {

struct Extraction {
  Trace trace;
  HostProgram host;
  SizeProgramBuilder sizes;
  std::vector<Slot> seeds;    ///< Each takes new random bits at each run.
  std::vector<Slot> outputs;  ///< Where a run leaves the items of the graph's result.
};

/// The trace points into the graph.
Extraction extract(const ir::Graph& graph, const Assumptions& assumptions,
                   const Signature& signature, const Machines& machines);

}  // namespace taper
