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

class KernelCode : public Code, public KernelData {
 public:
  explicit KernelCode(KernelData data) : KernelData(std::move(data)) {}

  // The earliest share's fault is the one reported, so it is the same in every run.
  void run(std::byte* const* addresses, const std::int64_t* parameters) const override {
    const Tasks tasks(cutting, parameters);
    if (tasks.count() == 1 && copies.empty()) {
      Fault fault;
      code.function(addresses, parameters, &fault);
      return report(fault);
    }
    parallel_for(tasks.shares(), tasks.threads(),
                 [&](std::int64_t share) { run_share(tasks, share, addresses); });
  }

 private:
  void report(const Fault& fault) const {
    if (fault.expr >= 0) {
      const Check& check = *std::ranges::find(checks, fault.expr, &Check::expr);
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
      if (copies.empty()) {
        code.function(addresses, parameters.data(), &fault);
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
    llvm::SmallVector<std::byte*, 64> redirected(addresses, addresses + address_count);
    const ParameterLayout& layout = cutting.layout;
    const std::int64_t columns = parameters[ParameterLayout::extent(column_axis)];

    std::byte* next = room.data();
    for (const auto& [access, across, address, size] : copies) {
      const std::int64_t offset = std::exchange(parameters[layout.offset(access)], 0);
      std::int64_t& row_stride = parameters[layout.stride(access, across)];
      const std::int64_t rows = row_stride == 0 ? 1 : parameters[ParameterLayout::extent(across)];
      const Transposition transpose{size, rows, columns,
                                    parameters[layout.stride(access, column_axis)], columns};
      transpose(addresses[address] + (offset * size), next);
      row_stride *= columns;
      redirected[address] = std::exchange(next, next + (rows * columns * size));
    }
    code.function(redirected.data(), parameters.data(), &fault);
  }
};

}  // namespace

std::shared_ptr<const Code> code_of(KernelData data) {
  return std::make_shared<KernelCode>(std::move(data));
}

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
  KernelData data{std::move(code), Cutting(kernel, schedule, target, threads)};
  for (const auto& [id, expr] : llvm::enumerate(kernel.exprs)) {
    if (expr.kind == kernel::ExprKind::Check) {
      data.checks.push_back(
          {static_cast<std::int64_t>(id), expr.dtype, kernel.checks[expr.immediate]});
    }
  }
  const auto addresses_before = [&](std::size_t access) -> std::size_t {
    return llvm::count_if(llvm::ArrayRef(kernel.accesses).take_front(access),
                          [](const auto& each) { return each.step != kernel::Access::no_memory; });
  };
  data.address_count = addresses_before(kernel.accesses.size());
  for (const auto& [access, across] : schedule.staged()) {
    data.copies.push_back(
        {access, across, addresses_before(access), element_size(kernel.accesses[access].dtype)});
    data.column_axis = schedule.rows.loops.back();
  }
  launch.code = code_of(std::move(data));
  return launch;
}

}  // namespace taper::cpu
