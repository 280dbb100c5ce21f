#include "backends/cpu/launch.h"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/cpu/tasks.h"
#include "backends/cpu/transpose.h"
#include "core/tensor.h"
#include "core/thread_pool.h"

namespace taper::cpu {
namespace {

class KernelCode : public Code {
 public:
  KernelCode(const kernel::Kernel& kernel, const Schedule& schedule, LoadedCode code,
             Cutting cutting)
      : code_(std::move(code)), cutting_(std::move(cutting)) {
    for (const auto& [id, expr] : llvm::enumerate(kernel.exprs)) {
      if (expr.kind == kernel::ExprKind::Check) {
        checks_.push_back(
            {static_cast<std::int64_t>(id), expr.dtype, kernel.checks[expr.immediate]});
      }
    }
    const auto addresses_before = [&](std::size_t access) -> std::size_t {
      return llvm::count_if(
          llvm::ArrayRef(kernel.accesses).take_front(access),
          [](const auto& each) { return each.step != kernel::Access::no_memory; });
    };
    address_count_ = addresses_before(kernel.accesses.size());
    for (const auto& [access, across] : schedule.staged()) {
      copies_.push_back(
          {access, across, addresses_before(access), element_size(kernel.accesses[access].dtype)});
      column_axis_ = schedule.rows.loops.back();
    }
  }

  // The earliest share's fault is the one reported, so it is the same in every run.
  void run(std::byte* const* addresses, const std::int64_t* parameters) const override {
    const Tasks tasks(cutting_, parameters);
    if (tasks.count() == 1 && copies_.empty()) {
      Fault fault;
      code_.function(addresses, parameters, &fault);
      return report(fault);
    }
    parallel_for(tasks.shares(), tasks.threads(),
                 [&](std::int64_t share) { run_share(tasks, share, addresses); });
  }

 private:
  struct Check {
    std::int64_t expr;
    DType dtype;
    std::shared_ptr<const StepDetails> details;
  };
  struct Copy {
    std::size_t access;
    kernel::Axis across;
    std::size_t address;
    std::int64_t element_size;
  };

  void report(const Fault& fault) const {
    if (fault.expr >= 0) {
      const Check& check = *std::ranges::find(checks_, fault.expr, &Check::expr);
      throw FailedCheck{
          check.details,
          load_element(check.dtype, reinterpret_cast<const std::byte*>(&fault.value))};
    }
  }

  void run_share(const Tasks& tasks, std::int64_t share, std::byte* const* addresses) const {
    Fault fault;
    llvm::SmallVector<std::int64_t, 512> parameters;
    const auto [begin, end] = share_of(share, tasks.shares(), tasks.count());
    for (std::int64_t task = begin; task < end; ++task) {
      tasks.get_parameters(task, parameters);
      if (copies_.empty()) {
        code_.function(addresses, parameters.data(), &fault);
      } else {
        run_staged(addresses, parameters, fault);
      }
    }
    report(fault);
  }

  // Points each staged access at a row-major copy of its tile, or of the one row that repeats.
  void run_staged(std::byte* const* addresses, llvm::MutableArrayRef<std::int64_t> parameters,
                  Fault& fault) const {
    alignas(64) std::array<std::byte, max_staged_bytes> room;
    llvm::SmallVector<std::byte*, 64> redirected(addresses, addresses + address_count_);
    const ParameterLayout& layout = cutting_.layout;
    const std::int64_t columns = parameters[ParameterLayout::extent(column_axis_)];

    std::byte* next = room.data();
    for (const auto& [access, across, address, size] : copies_) {
      const std::int64_t offset = std::exchange(parameters[layout.offset(access)], 0);
      std::int64_t& row_stride = parameters[layout.stride(access, across)];
      const std::int64_t rows = row_stride == 0 ? 1 : parameters[ParameterLayout::extent(across)];
      const Transposition transpose{size, rows, columns,
                                    parameters[layout.stride(access, column_axis_)], columns};
      transpose(addresses[address] + (offset * size), next);
      row_stride *= columns;
      redirected[address] = std::exchange(next, next + (rows * columns * size));
    }
    code_.function(redirected.data(), parameters.data(), &fault);
  }

  LoadedCode code_;
  Cutting cutting_;
  std::vector<Check> checks_;

  std::vector<Copy> copies_;
  std::size_t address_count_ = 0;
  kernel::Axis column_axis_ = 0;
};

}  // namespace

Launch launch_without_code(const kernel::Kernel& kernel) {
  Launch launch{.parameters = {kernel.extents.begin(), kernel.extents.end()}, .kernel = &kernel};
  for (const kernel::Access& access : kernel.accesses) {
    if (access.step != kernel::Access::no_memory) {
      launch.addresses.push_back({access.step});
    }
    launch.parameters.push_back(access.position.offset);
    for (kernel::Axis axis = 0; axis < kernel.extents.size(); ++axis) {
      launch.parameters.push_back(access.position.stride(axis));
    }
  }
  launch.parameters.push_back(kernel.part_stride);
  return launch;
}

Launch kernel_launch(const ScheduledKernel& scheduled, LoadedCode code, const Target& target,
                     int threads) {
  const auto& [kernel, schedule] = scheduled;
  Launch launch = launch_without_code(kernel);
  launch.code = std::make_shared<KernelCode>(kernel, schedule, std::move(code),
                                             Cutting(kernel, schedule, target, threads));
  return launch;
}

}  // namespace taper::cpu
