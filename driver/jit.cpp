#include "driver/jit.h"

#include <utility>

#include "ir/builder.h"

namespace taper {

Jit::Jit(passes::Options passes, const Options& options, std::shared_ptr<cpu::KernelCache> kernels)
    : passes_(std::move(passes)),
      planner_(options, cpu::host_target(options.max_vector_bits), std::move(kernels)),
      plans_(passes_, planner_, options),
      executor_(passes_.environment, plans_, options) {}

const Program& Jit::load(std::unique_ptr<ir::Graph> graph) {
  graph = ir::clone(*graph);  // Erased values would waste registers.
  Program program = lay_out(*graph, /*is_fused=*/false);
  program.gradients = gradient_use(*graph, passes_.environment.scripts);
  const std::scoped_lock lock(mutex_);
  return programs_.emplace_back(std::move(graph), std::move(program)).second;
}

Module::Stats Jit::stats() const {
  const CompileGate& gate = planner_.gate();
  Module::Stats stats{
      .compiles = gate.count(), .compile_time = gate.time(), .code_bytes = gate.bytes()};
  plans_.add_stats(stats);
  return stats;
}

}  // namespace taper
