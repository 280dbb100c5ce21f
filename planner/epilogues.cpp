#include "planner/epilogues.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

namespace taper {
namespace {

using kernel::Axis;
using kernel::just;
using kernel::Kernel;

// By step, how many groups and products read its memory.
std::vector<int> count_readers(const Trace& trace, llvm::ArrayRef<Group> groups) {
  std::vector<int> readers(trace.steps.size());
  for (const Product& product : trace.products) {
    readers[product.view.step] += product.kind == Value::Kind::Tensor ? 1 : 0;
  }
  for (const Group& group : groups) {
    for (const View& operand : group.kernels.empty()
                                   ? llvm::ArrayRef(trace.steps[group.roots.front()].operands)
                                   : std::nullopt) {
      ++readers[operand.step];
    }
    for (const Kernel& kernel : group.kernels) {
      for (const kernel::Access& access : kernel.accesses) {
        if (access.step != kernel::Access::no_memory) {
          ++readers[access.step];
        }
      }
    }
  }
  return readers;
}

// Small work that an epilogue needs, such as a scale for each channel, often comes after the
// product. This moves the product past it, up to the first group that reads its result.
void delay_products(const Trace& trace, const Machines& machines, std::vector<Group>& groups) {
  constexpr std::size_t longest_delay = 6;
  for (std::size_t index = groups.size(); index-- > 0;) {
    const StepId call = groups[index].roots.front();
    const Step& step = trace.steps[call];
    if (step.kind != StepKind::Call || !machines[step].epilogue_columns(trace, call)) {
      continue;
    }
    const auto reads_result = [&](const Kernel& kernel) {
      return llvm::is_contained(
          llvm::map_range(kernel.accesses, std::mem_fn(&kernel::Access::step)), call + 1);
    };
    const auto must_follow = [&](const Group& group) {
      return group.kernels.empty() || llvm::any_of(group.kernels, reads_result) ||
             llvm::any_of(group.roots, [&](StepId id) { return trace.steps[id].is_write(); });
    };
    const auto later =
        llvm::MutableArrayRef(groups).drop_front(index + 1).take_front(longest_delay);
    Group* reader = llvm::find_if(later, must_follow);
    if (reader != later.end() && llvm::any_of(reader->kernels, reads_result)) {
      std::rotate(&groups[index], later.begin(), reader);
    }
  }
}

// Blocks are finished in any order, while others are still being computed.
bool can_run_in_blocks(const Trace& trace, const Kernel& kernel, StepId call) {
  const auto disturbs = [&](const kernel::Store& store) {
    const StepId memory = trace.steps[kernel.accesses[store.access].step].memory;
    return store.offset != kernel::no_expr || memory == trace.steps[call + 1].memory ||
           llvm::any_of(trace.steps[call].operands, [&](const View& operand) {
             return trace.steps[operand.step].memory == memory;
           });
  };
  const auto is_irregular = [&](const kernel::Expr& expr) {
    return expr.kind == kernel::ExprKind::Check ||
           (expr.kind == kernel::ExprKind::Load && !expr.operands.empty() &&
            kernel.accesses[expr.immediate].step == call + 1);
  };
  return kernel.stages.empty() && !kernel.is_ordered && kernel.parts == 1 &&
         kernel.extents.size() < kernel::max_axes && llvm::none_of(kernel.stores, disturbs) &&
         llvm::none_of(kernel.exprs, is_irregular);
}

// Leaves the axis `inner` iterations, and adds one that counts the rounds of those.
Axis split_axis(Kernel& kernel, Axis axis, Size inner, Size outer) {
  const auto added = static_cast<Axis>(kernel.extents.size());
  kernel.extents[axis] = inner;
  kernel.extents.push_back(outer);
  for (kernel::Access& access : kernel.accesses) {
    access.position.add(added, access.position.stride(axis) * inner);
  }
  const auto extend = [&](kernel::AxisSet& axes) {
    axes |= (axes & just(axis)) != 0 ? just(added) : 0;
  };
  extend(kernel.rows);
  llvm::for_each(kernel.exprs, [&](kernel::Expr& expr) { extend(expr.axes); });
  llvm::for_each(kernel.stores, [&](kernel::Store& store) { extend(store.axes); });
  return added;
}

// Set if the kernel reads each element of the result once, and takes vectors along its rows.
std::optional<Epilogue> fit_epilogue(Kernel& kernel, StepId result, const SizedLayout& layout,
                                     Size columns) {
  const auto access = std::ranges::find(kernel.accesses, result, &kernel::Access::step);
  if (std::ranges::count(kernel.accesses, result, &kernel::Access::step) != 1 ||
      access->dtype != layout.dtype || access->position.offset != 0) {
    return std::nullopt;
  }
  llvm::SmallVector<Axis, 6> axes = kernel::axes_in(kernel.rows);
  std::ranges::sort(axes, {}, [&](Axis axis) { return access->position.stride(axis).example(); });
  Size reach = 1;
  for (const Axis axis : axes) {
    if (access->position.stride(axis).simplified() != reach.simplified()) {
      return std::nullopt;
    }
    reach *= kernel.extents[axis];
  }
  const auto is_strided = [&](const kernel::Access& other) {
    return other.position.stride(axes[0]) != 0 && other.position.stride(axes[0]) != 1;
  };
  const std::optional<Size> rounds =
      axes.empty() ? std::nullopt : exact_quotient(kernel.extents[axes[0]], columns);
  if (!rounds || reach.simplified() != layout.numel().simplified() ||
      llvm::any_of(kernel.accesses, is_strided)) {
    return std::nullopt;
  }

  Epilogue epilogue{.access = static_cast<std::size_t>(access - kernel.accesses.begin()),
                    .columns = axes[0]};
  if (*rounds != 1) {
    epilogue.rows.push_back(split_axis(kernel, axes[0], columns, *rounds));
  }
  llvm::append_range(epilogue.rows, llvm::drop_begin(axes));
  return epilogue;
}

}  // namespace

void join_epilogues(const Trace& trace, const Machines& machines, std::vector<Group>& groups) {
  delay_products(trace, machines, groups);
  std::vector<int> readers;
  for (std::size_t index = 0; index + 1 < groups.size(); ++index) {
    Group& product = groups[index];
    Group& next = groups[index + 1];
    const StepId call = product.roots.front();
    const Step& step = trace.steps[call];
    const std::optional<Size> columns =
        step.kind == StepKind::Call ? machines[step].epilogue_columns(trace, call) : std::nullopt;
    if (!columns || next.kernels.size() != 1 ||
        trace.steps[next.roots.front()].device != step.device ||
        !can_run_in_blocks(trace, next.kernels.front(), call)) {
      continue;
    }
    if (readers.empty()) {
      readers = count_readers(trace, groups);
    }
    product.epilogue =
        fit_epilogue(next.kernels.front(), call + 1, trace.steps[call + 1].layout, *columns);
    if (product.epilogue) {
      product.epilogue->keeps_result = readers[call + 1] > 1;
      product.kernels = std::move(next.kernels);
      llvm::append_range(product.roots, std::exchange(next.roots, {}));
      ++index;
    }
  }
  std::erase_if(groups, [](const Group& group) { return group.roots.empty(); });
}

}  // namespace taper
