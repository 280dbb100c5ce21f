#include "backends/kernel/arrange.h"

#include <algorithm>
#include <map>
#include <utility>

namespace taper::kernel {
namespace {

void drop_unused(Kernel& kernel) {
  const std::vector<bool> is_needed = kernel.needed_by(roots_of(kernel.stores), true);
  const std::vector<Expr> exprs = std::exchange(kernel.exprs, {});
  const std::vector<Access> accesses = std::exchange(kernel.accesses, {});

  std::vector<std::int64_t> new_access(accesses.size(), -1);
  const auto keep_access = [&](std::size_t access) {
    if (new_access[access] < 0) {
      new_access[access] = std::ssize(kernel.accesses);
      kernel.accesses.push_back(accesses[access]);
    }
    return static_cast<std::uint32_t>(new_access[access]);
  };

  std::vector<ExprId> new_id(exprs.size());
  for (ExprId id = 0; id < exprs.size(); ++id) {
    if (is_needed[id]) {
      new_id[id] = static_cast<ExprId>(kernel.exprs.size());
      Expr& expr = kernel.exprs.emplace_back(exprs[id]);
      for (ExprId& operand : expr.operands) {
        operand = new_id[operand];
      }
      expr.immediate = expr.has_access() ? keep_access(expr.immediate) : expr.immediate;
    }
  }
  for (Store& store : kernel.stores) {
    store.access = keep_access(store.access);
    store.value = new_id[store.value];
    store.offset = store.offset == no_expr ? no_expr : new_id[store.offset];
  }
}

std::vector<AxisSet*> axis_sets(Kernel& kernel) {
  std::vector<AxisSet*> sets = {&kernel.rows};
  for (Expr& expr : kernel.exprs) {
    sets.insert(sets.end(), {&expr.axes, &expr.over});
  }
  for (Store& store : kernel.stores) {
    sets.push_back(&store.axes);
  }
  return sets;
}

bool keeps_order(const Kernel& kernel, const Order& order, Axis outer, Axis inner) {
  const auto* place = llvm::find(order.loops, inner);
  if (place == order.loops.end() || place == order.loops.begin()) {
    return place == order.loops.end() && !llvm::is_contained(order.loops, outer);
  }
  const auto is_joined = [&](Axis axis) { return is_subset(just(axis), order.joined); };
  const bool starts_lanes = order.is_laned && std::all_of(place + 1, order.loops.end(), is_joined);
  return place[-1] == outer && (is_joined(inner) || (kernel.parts == 1 && !starts_lanes));
}

bool can_merge(const Kernel& kernel, llvm::ArrayRef<AxisSet*> sets, Axis outer, Axis inner) {
  const AxisSet both = just(outer) | just(inner);
  if (kernel.is_ordered && !is_subset(both, kernel.rows) && inner != outer + 1) {
    return false;
  }
  // Only a merge that an order needs is worth a guard.
  const bool is_needed = llvm::any_of(
      kernel.orders, [&](const Order& order) { return is_subset(just(inner), order.joined); });
  const auto follows_on = [&](const Access& access) {
    const Size reach = access.position.stride(inner) * kernel.extents[inner];
    return is_needed ? equal(access.position.stride(outer), reach)
                     : access.position.stride(outer) == reach;
  };
  const auto holds_both_or_neither = [&](const AxisSet* set) {
    return (*set & both) == 0 || (*set & both) == both;
  };
  const auto is_kept = [&](const Order& order) { return keeps_order(kernel, order, outer, inner); };
  return llvm::all_of(sets, holds_both_or_neither) && llvm::all_of(kernel.orders, is_kept) &&
         llvm::all_of(kernel.accesses, follows_on);
}

// The loop after the axis takes its place.
void remove_from_order(Order& order, Axis axis) {
  if (auto* place = llvm::find(order.loops, axis); place != order.loops.end()) {
    const AxisSet heir = just(place[1]);
    order.joined = (order.joined & ~heir) | (is_subset(just(axis), order.joined) ? heir : 0);
    order.loops.erase(place);
  }
  order.joined = (order.joined & (just(axis) - 1)) | ((order.joined >> 1) & ~(just(axis) - 1));
  for (Axis& loop : order.loops) {
    loop -= loop > axis ? 1 : 0;
  }
}

void remove_axis(Kernel& kernel, llvm::ArrayRef<AxisSet*> sets, Axis axis) {
  const AxisSet below = just(axis) - 1;
  for (AxisSet* set : sets) {
    *set = (*set & below) | ((*set >> 1) & ~below);
  }
  for (Access& access : kernel.accesses) {
    Affine& position = access.position;
    position.add(axis, -position.stride(axis));
    if (axis < position.strides.size()) {
      position.strides.erase(position.strides.begin() + axis);
    }
  }
  for (Order& order : kernel.orders) {
    remove_from_order(order, axis);
  }
  kernel.extents.erase(kernel.extents.begin() + axis);
}

bool merge_two_axes(Kernel& kernel, llvm::ArrayRef<AxisSet*> sets) {
  for (Axis outer = 0; outer < kernel.extents.size(); ++outer) {
    for (Axis inner = 0; inner < kernel.extents.size(); ++inner) {
      if (outer != inner && can_merge(kernel, sets, outer, inner)) {
        kernel.extents[inner] *= kernel.extents[outer];
        remove_axis(kernel, sets, outer);
        return true;
      }
    }
  }
  return false;
}

// Reductions over the same axes share a stage, unless one needs the other's result or their orders
// differ.
void form_stages(Kernel& kernel) {
  std::map<std::pair<int, AxisSet>, std::vector<ExprId>> reductions;
  std::vector<ExprId> scans;
  const std::vector<int> depths = reduction_depths(kernel);
  for (ExprId id = 0; id < kernel.exprs.size(); ++id) {
    const Expr& expr = kernel.exprs[id];
    if (expr.kind == ExprKind::Reduce) {
      reductions[{depths[id], expr.over}].push_back(id);
    } else if (expr.kind == ExprKind::Scan) {
      scans.push_back(id);
    }
  }
  for (auto& [key, accumulators] : reductions) {
    const std::size_t first = kernel.stages.size();
    std::ranges::stable_sort(accumulators, {},
                             [&](ExprId id) { return kernel.exprs[id].immediate == 0; });
    for (const ExprId id : accumulators) {
      const std::int64_t which = kernel.exprs[id].immediate;
      const Order order = which == 0 ? Order() : kernel.orders[which - 1];
      const auto shared =
          std::find_if(kernel.stages.begin() + first, kernel.stages.end(),
                       [&](const Stage& stage) { return which == 0 || stage.order == order; });
      (shared != kernel.stages.end()
           ? *shared
           : kernel.stages.emplace_back(Stage{.axes = key.second, .order = order}))
          .accumulators.push_back(id);
    }
  }

  const auto inner = std::ranges::stable_partition(
      kernel.stores, [&](const Store& store) { return store.axes == kernel.rows; });
  if (!inner.empty()) {
    kernel.stages.push_back(
        {inner.front().axes & ~kernel.rows, std::move(scans), {inner.begin(), inner.end()}});
    kernel.stores.erase(inner.begin(), inner.end());
  }
}

}  // namespace

std::vector<int> reduction_depths(const Kernel& kernel) {
  std::vector<int> depths;
  for (const Expr& expr : kernel.exprs) {
    int depth = 0;
    for (const ExprId operand : expr.operands) {
      depth = std::max(depth, depths[operand]);
    }
    depths.push_back(expr.kind == ExprKind::Reduce ? depth + 1 : depth);
  }
  return depths;
}

bool can_merge(Kernel& kernel, Axis outer, Axis inner) {
  return can_merge(kernel, axis_sets(kernel), outer, inner);
}

void arrange(Kernel& kernel) {
  drop_unused(kernel);
  const std::vector<AxisSet*> sets = axis_sets(kernel);
  while (merge_two_axes(kernel, sets)) {
  }
  form_stages(kernel);
}

}  // namespace taper::kernel
