#include "backends/cpu/code_key.h"

namespace taper::cpu {

std::string code_key(const kernel::Kernel& kernel, const Schedule& schedule) {
  std::string key;
  const auto add = [&](const auto&... fields) {
    (key.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
  };
  const auto add_each = [&](const auto& items, const auto& add_one) {
    add(items.size());
    llvm::for_each(items, add_one);
  };
  const auto add_stores = [&](llvm::ArrayRef<kernel::Store> stores) {
    add_each(stores, [&](const kernel::Store& store) {
      add(store.access, store.value, store.offset,
          &store != &stores.back() && are_neighbours(kernel, store, *std::next(&store)));
    });
  };
  const auto add_nest = [&](const Nest& nest) {
    add(nest.is_vectorized, nest.includes_tail, nest.has_fixed_lanes, nest.short_extent);
    add_each(nest.loops, add);
    add_each(nest.prefetches, add);
  };

  add(kernel.extents.size(), schedule.lanes);
  add_each(kernel.accesses, [&](const kernel::Access& access) {
    add(access.dtype, access.step == kernel::Access::no_memory);
    add_each(access.position.strides, [&](Size stride) {
      add(static_cast<std::int8_t>(is_compiled_in(stride) ? stride.example() : 127));
    });
  });
  add_each(kernel.exprs, [&](const kernel::Expr& expr) {
    add(expr.kind, expr.dtype, expr.opcode, expr.immediate, expr.axes);
    add_each(expr.operands, add);
  });
  add_each(kernel.stages, [&](const kernel::Stage& stage) {
    add_each(stage.accumulators, add);
    add_stores(stage.stores);
  });
  add_stores(kernel.stores);
  add_nest(schedule.rows);
  add_each(schedule.stages, add_nest);
  add_each(schedule.cached, add);
  add_each(schedule.staged(), [&](const Staged& each) { add(each.access, each.across); });
  return key;
}

}  // namespace taper::cpu
