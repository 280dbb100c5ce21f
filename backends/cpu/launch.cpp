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

class KernelLaunch {
 public:
  KernelLaunch(const kernel::Kernel& kernel, const Schedule& schedule, LoadedCode code, int threads)
      : code_(std::move(code)), tasks_(kernel, schedule, threads) {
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
  void operator()(std::byte* const* addresses) const {
    if (tasks_.count() == 1 && copies_.empty()) {
      Fault fault;
      code_.function(addresses, tasks_.parameters().data(), &fault);
      return report(fault);
    }
    parallel_for(tasks_.shares(), tasks_.threads(),
                 [&](std::int64_t share) { run_share(share, addresses); });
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
      throw check_failure(
          *check.details,
          load_element(check.dtype, reinterpret_cast<const std::byte*>(&fault.value)));
    }
  }

  void run_share(std::int64_t share, std::byte* const* addresses) const {
    Fault fault;
    llvm::SmallVector<std::int64_t, 512> parameters;
    const auto [begin, end] = share_of(share, tasks_.shares(), tasks_.count());
    for (std::int64_t task = begin; task < end; ++task) {
      tasks_.get_parameters(task, parameters);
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
    const ParameterLayout& layout = tasks_.layout();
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
  Tasks tasks_;
  std::vector<Check> checks_;

  std::vector<Copy> copies_;
  std::size_t address_count_ = 0;
  kernel::Axis column_axis_ = 0;
};

}  // namespace

std::vector<Launcher> make_launchers(llvm::ArrayRef<const kernel::Kernel*> kernels,
                                     Compiler& compiler, int threads) {
  std::vector<ScheduledKernel> scheduled;
  for (const kernel::Kernel* kernel : kernels) {
    scheduled.push_back({*kernel, schedule(*kernel, compiler.target())});
  }
  std::vector<Launcher> launchers;
  for (auto&& [each, code] : llvm::zip(scheduled, compiler.load(scheduled, threads))) {
    launchers.emplace_back(KernelLaunch(each.kernel, each.schedule, std::move(code), threads));
  }
  return launchers;
}

}  // namespace taper::cpu
