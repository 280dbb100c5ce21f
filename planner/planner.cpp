#include "planner/planner.h"

#include <utility>

#include "backends/cpu/launch.h"
#include "backends/cuda/host_call.h"
#include "backends/cuda/launch.h"
#include "backends/cuda/library/library.h"
#include "backends/reference/reference.h"
#include "core/cores.h"
#include "core/device.h"
#include "core/error.h"
#include "planner/fault_watch.h"
#include "planner/layouts.h"
#include "planner/split_reductions.h"

namespace taper {
namespace {

std::vector<Address> operand_addresses(const Step& step) {
  std::vector<Address> addresses;
  std::ranges::transform(step.operands, std::back_inserter(addresses), address_of);
  return addresses;
}

std::vector<Address> kernel_addresses(const kernel::Kernel& kernel) {
  std::vector<Address> addresses;
  for (const kernel::Access& access : kernel.accesses) {
    if (access.step != kernel::Access::no_memory) {
      addresses.push_back({access.step, 0, access.shift, access.shift_size});
    }
  }
  return addresses;
}

std::vector<const kernel::Kernel*> cpu_kernels(const Trace& trace, llvm::ArrayRef<Group> groups) {
  std::vector<const kernel::Kernel*> kernels;
  for (const Group& group : groups) {
    if (trace.steps[group.roots.front()].device == Device::CPU) {
      llvm::append_range(kernels, llvm::make_pointer_range(group.kernels));
    }
  }
  return kernels;
}

Launcher transfer_launcher(const Step& step) {
  const std::int64_t bytes = step.layout.numel() * element_size(step.layout.dtype);
  return [bytes, device = step.device](std::byte* const* addresses) {
    transfer_bytes(addresses[1], device, addresses[0], bytes);
  };
}

bool is_call_on_gpu(const Step& step) {
  return step.kind == StepKind::Call && step.device == Device::CUDA &&
         cuda::has_routine(*step.details->callee->library_call, step.details->arguments);
}

}  // namespace

Planner::Planner(const Options& options)
    : backend_(options.backend),
      threads_(options.threads > 0 ? options.threads : default_thread_count()),
      compiler_(cpu::host_target(options.max_vector_bits), gate_) {}

PreparedCall Planner::prepare_call(const Step& call, llvm::ArrayRef<Layout> results,
                                   Holdings& holdings) {
  const LibraryCall& routine = *call.details->callee->library_call;
  const llvm::ArrayRef<Value> arguments = call.details->arguments;
  if (call.device == Device::CPU) {
    return prepare_library_call(routine, arguments, results, threads_, holdings);
  }
  if (is_call_on_gpu(call)) {
    return cuda::prepare_library_call(routine, arguments, results, gpu_compiler_);
  }
  return cuda::prepare_call_on_host(routine, arguments, results, threads_, holdings);
}

Launch Planner::library_launch(const Trace& trace, StepId id) {
  const Step& call = trace.steps[id];
  std::vector<Address> addresses = operand_addresses(call);
  std::vector<Layout> results;
  for (const StepId result : results_of_call(trace, id)) {
    addresses.push_back({result});
    results.push_back(trace.steps[result].layout);
  }

  const auto locating_errors = [details = call.details](const auto& work) {
    try {
      return work();
    } catch (const Error& error) {
      throw unwound_through(error, *details);
    }
  };
  Holdings holdings{packed_weights_};
  const PreparedCall prepared =
      locating_errors([&] { return prepare_call(call, results, holdings); });
  return {[=](std::byte* const* tensors) { locating_errors([&] { prepared(tensors); }); },
          std::move(addresses), holdings.bytes};
}

Launch Planner::step_launch(const Trace& trace, StepId id) {
  const Step& step = trace.steps[id];
  Launch launch;
  if (step.kind == StepKind::Call) {
    launch = library_launch(trace, id);
  } else if (step.is_sorted) {
    launch = {cuda::prepare_scatter(step, gpu_compiler_), operand_addresses(step)};
  } else if (step.kind == StepKind::Transfer) {
    launch = {transfer_launcher(step), {address_of(step.operands[0]), {id}}};
  } else {
    launch = {reference_launcher(step), operand_addresses(step)};
    if (!step.is_write()) {
      launch.addresses.push_back({id});
    }
  }
  if (profiler) {
    launch.run = profiler->timed(std::move(launch.run), trace, id);
  }
  return launch;
}

std::vector<Launch> Planner::reference_launches(const Trace& trace) {
  const std::vector<bool> is_live = find_live_steps(trace);
  std::vector<Launch> launches;
  for (StepId id = 0; id < trace.steps.size(); ++id) {
    if (is_live[id] && trace.steps[id].is_launched()) {
      launches.push_back(step_launch(trace, id));
    }
  }
  return launches;
}

std::vector<Launch> Planner::fused_launches(Trace& trace) {
  split_reductions(trace, threads_);
  follow_convolution_layouts(trace);
  for (Step& step : trace.steps) {
    step.is_sorted = step.kind == StepKind::Scatter && step.device == Device::CUDA &&
                     cuda::sorts_to_scatter(step);
  }
  const std::vector<Group> groups = fuse(trace, threads_);
  if (observer) {
    observer(trace, groups);
  }

  std::vector<Launcher> cpu_launchers =
      cpu::make_launchers(cpu_kernels(trace, groups), compiler_, threads_);
  auto next_cpu_launcher = cpu_launchers.begin();

  std::vector<Launch> launches;
  FaultWatch faults(trace, launches);
  for (const Group& group : groups) {
    const Step& first = trace.steps[group.roots.front()];
    const bool is_on_gpu = first.device == Device::CUDA;
    if (group.kernels.empty() ? !is_call_on_gpu(first) && !first.is_sorted : !is_on_gpu) {
      faults.look();
    }
    if (group.kernels.empty()) {
      faults.before_steps(group.roots);
      launches.push_back(step_launch(trace, group.roots.front()));
    }

    for (const kernel::Kernel& kernel : group.kernels) {
      Launch launch{.addresses = kernel_addresses(kernel)};
      if (is_on_gpu) {
        const int first_site = faults.before_kernel(kernel, launch.addresses);
        launch.run = cuda::make_launcher(cuda::emit(kernel, trace, first_site), gpu_compiler_);
      } else {
        launch.run = std::move(*next_cpu_launcher++);
      }
      if (profiler) {
        launch.run = profiler->timed(std::move(launch.run), trace, kernel);
      }
      launches.push_back(std::move(launch));
    }
  }
  faults.look();
  return launches;
}

Plan Planner::plan(Trace trace) {
  const bool uses_gpu =
      llvm::any_of(trace.steps, [](const Step& step) { return step.device == Device::CUDA; });
  if (uses_gpu && backend_ == Backend::Reference) {
    fail(ErrorKind::Unsupported, "the reference backend cannot compute with a tensor on cuda");
  }
  std::vector<Launch> launches =
      backend_ == Backend::Reference ? reference_launches(trace) : fused_launches(trace);
  return assign_memory(std::move(trace), std::move(launches));
}

}  // namespace taper
