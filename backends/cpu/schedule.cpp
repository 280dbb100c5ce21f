#include "backends/cpu/schedule.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include <llvm/ADT/Sequence.h>

#include "backends/cpu/tiling.h"

namespace taper::cpu {
namespace {

using kernel::Axis;
using kernel::AxisSet;
using kernel::Expr;
using kernel::ExprId;
using kernel::ExprKind;
using kernel::just;
using kernel::Kernel;
using kernel::Store;

// Costs are in additions.
constexpr double loop_cost = 4;
constexpr double lane_reduction_cost = 12;
constexpr double max_light_cost = 20;
constexpr double max_widened_cost = 48;  // Beyond it, the time to compile outweighs the gain.
constexpr double min_cost_to_include_tail = 16;
constexpr int min_cached_cost = 12;
constexpr std::size_t max_cached_values = 2;

constexpr int max_widening = 4;
constexpr std::int64_t max_short_extent = 4;
constexpr std::int32_t column_prefetch_distance = 8;

// What one iteration of a loop nest does.
class Body {
 public:
  Body(const Kernel& kernel, llvm::ArrayRef<ExprId> roots, llvm::ArrayRef<Store> stores)
      : kernel_(kernel), is_needed_(kernel.needed_by(roots, false)), stores_(stores) {}

  bool needs(ExprId id) const { return is_needed_[id]; }

  // Of one iteration along `axes`, taking `lanes` at a time along `vector` if there is one.
  double cost(AxisSet axes, std::optional<Axis> vector, int lanes,
              llvm::ArrayRef<Staged> staged = {}) const {
    const auto is_staged = [&](const Expr& load) {
      return llvm::any_of(staged,
                          [&](const Staged& each) { return each.access == load.immediate; });
    };
    double total = 1;
    for (const auto& [id, expr] : llvm::enumerate(kernel_.exprs)) {
      if (is_needed_[id] && (expr.axes & axes) != 0) {
        total += expr.kind == ExprKind::Load
                     ? memory_cost(expr.immediate, expr.operands,
                                   is_staged(expr) ? std::nullopt : vector, lanes)
                     : kernel::cost_of(expr.opcode);
      }
    }
    for (const Store& store : stores_) {
      const bool is_indexed = store.offset != kernel::no_expr;
      const double once = memory_cost(
          store.access, llvm::ArrayRef(&store.offset, is_indexed ? 1 : 0), vector, lanes);
      // A scan has little arithmetic to hide a store for each lane behind.
      total += once * (kernel_.is_ordered && once >= lanes && vector ? 4 : 2);
    }
    return total;
  }

  // How far a step along the axis moves through memory. Stores count most.
  double distance(Axis axis) const {
    double total = 0;
    const auto add = [&](std::size_t access, double weight) {
      total += weight * static_cast<double>(
                            std::abs(kernel_.accesses[access].position.stride(axis).estimate()));
    };
    for (const auto& [id, expr] : llvm::enumerate(kernel_.exprs)) {
      if (is_needed_[id] && expr.kind == ExprKind::Load) {
        add(expr.immediate, 1);
      }
    }
    for (const Store& store : stores_) {
      add(store.access, 2);
    }
    return total;
  }

 private:
  double memory_cost(std::size_t access, llvm::ArrayRef<ExprId> offset, std::optional<Axis> vector,
                     int lanes) const {
    if (!vector) {
      return 1;
    }
    const Size stride = kernel_.accesses[access].position.stride(*vector);
    const bool is_scattered =
        !offset.empty() && (kernel_.exprs[offset[0]].axes & just(*vector)) != 0;
    if (is_scattered || !is_compiled_in(stride)) {
      return 2.0 * lanes;
    }
    return stride > 1 ? 2.0 * static_cast<double>(stride.example()) : 1;
  }

  const Kernel& kernel_;
  std::vector<bool> is_needed_;
  llvm::ArrayRef<Store> stores_;
};

class Scheduler {
 public:
  Scheduler(const Kernel& kernel, const Target& target)
      : kernel_(kernel), lanes_(target.lanes()), row_(kernel, row_roots(kernel), kernel.stores) {
    for (const kernel::Stage& stage : kernel.stages) {
      stages_.emplace_back(kernel, roots_of(kernel, stage), stage.stores);
    }
  }

  Schedule run() const {
    Schedule best = with_scalar_rows();
    const bool is_laned = llvm::any_of(
        kernel_.stages, [](const kernel::Stage& stage) { return stage.order.is_laned; });
    for (const Axis axis : kernel::axes_in(is_laned ? 0 : kernel_.rows)) {
      if (Schedule other = with_vector_rows(axis); other.work <= best.work) {
        best = std::move(other);
      }
    }
    best.lanes = lanes_ * widening(best);
    choose_tails(best);
    choose_cached(best);
    prefetch_next_row(best);
    prefetch_down_columns(best);
    choose_tiling(kernel_, best);
    fix_short_extents(best);
    return best;
  }

  Schedule along(Axis axis) const {
    Schedule result = with_vector_rows(axis);
    // Two vectors overlap the long chains of an activation.
    const Size width = kernel_.extents[axis];
    const bool is_widened = width.is_constant() &&
                            width.example() % (std::int64_t{2} * lanes_) == 0 &&
                            row_.cost(just(axis), std::nullopt, 1) > max_light_cost;
    result.lanes = is_widened ? 2 * lanes_ : lanes_;
    choose_tails(result);
    return result;
  }

 private:
  static std::vector<ExprId> row_roots(const Kernel& kernel) { return roots_of(kernel.stores); }

  double iterations(AxisSet axes, std::optional<Axis> vector) const {
    const auto count = static_cast<double>(kernel_.count(axes));
    return vector ? count / static_cast<double>(
                                std::min<std::int64_t>(kernel_.extents[*vector].estimate(), lanes_))
                  : count;
  }

  Nest nest(AxisSet axes, std::optional<Axis> vector) const {
    const auto distance = [&](Axis axis) {
      double total = row_.distance(axis);
      for (const Body& stage : stages_) {
        total += stage.distance(axis);
      }
      return total;
    };
    Nest result{kernel::axes_in(axes), vector.has_value()};
    if (!kernel_.is_ordered || axes == kernel_.rows) {
      std::ranges::sort(result.loops, {}, [&](Axis axis) {
        return std::tuple(axis == vector, -distance(axis), axis);
      });
    }
    return result;
  }

  Nest nest(const kernel::Stage& stage, std::optional<Axis> vector) const {
    if (stage.order.loops.empty()) {
      return nest(stage.axes, vector);
    }
    // One vector leaves the other partial results neutral.
    const Size length = kernel_.extents[stage.order.loops.back()];
    const bool is_one_vector = length.is_constant() && length <= lanes_;
    return {.loops = {stage.order.loops.begin(), stage.order.loops.end()},
            .is_vectorized = stage.order.is_laned,
            .has_fixed_lanes = stage.order.is_laned && !is_one_vector};
  }

  // That regroups the terms, which would change a floating sum or product.
  bool scans_within_vectors(const kernel::Stage& stage) const {
    const auto is_exact_scan = [&](ExprId id) {
      const Expr& expr = kernel_.exprs[id];
      return expr.kind == ExprKind::Scan &&
             (!is_floating(expr.dtype) || expr.opcode == Opcode::Maximum ||
              expr.opcode == Opcode::Minimum);
    };
    return std::has_single_bit(stage.axes) && kernel_.count(stage.axes) >= lanes_ &&
           !stage.accumulators.empty() && llvm::all_of(stage.accumulators, is_exact_scan);
  }

  AxisSet vector_choices(const kernel::Stage& stage) const {
    if (stage.order.loops.empty()) {
      return !kernel_.is_ordered || scans_within_vectors(stage) ? stage.axes : 0;
    }
    return stage.order.is_laned ? just(stage.order.loops.back()) : 0;
  }

  // Each stage takes vectors along its own best axis.
  Schedule with_scalar_rows() const {
    Schedule result{nest(kernel_.rows, std::nullopt)};
    double row_cost = row_.cost(kernel_.rows, std::nullopt, 1);
    for (const auto& [stage, body] : llvm::zip(kernel_.stages, stages_)) {
      std::optional<Axis> best;
      double best_cost = iterations(stage.axes, best) * body.cost(stage.axes, best, 1);
      for (const Axis axis : kernel::axes_in(vector_choices(stage))) {
        const double cost = iterations(stage.axes, axis) * body.cost(stage.axes, axis, lanes_);
        if (!best || cost <= best_cost) {
          best = axis;
          best_cost = cost;
        }
      }
      result.stages.push_back(nest(stage, best));
      row_cost += best_cost + loop_cost +
                  (best ? lane_reduction_cost * static_cast<double>(stage.accumulators.size()) : 0);
    }
    // Scalar code is for kernels that have no other choice.
    const bool is_scalar = kernel_.stages.empty() && kernel_.rows != 0;
    result.work = iterations(kernel_.rows, std::nullopt) * row_cost * (is_scalar ? lanes_ : 1);
    return result;
  }

  // Each lane takes a row of its own.
  Schedule with_vector_rows(Axis axis) const {
    Schedule result{nest(kernel_.rows, axis)};
    if (!kernel_.stages.empty()) {
      result.tile = tile_for_shared_operands(kernel_, result.rows, lanes_ * max_widening);
    }
    double row_cost = row_.cost(just(axis), axis, lanes_);
    for (const auto& [stage, body] : llvm::zip(kernel_.stages, stages_)) {
      result.stages.push_back(nest(stage, std::nullopt));
      row_cost += iterations(stage.axes, std::nullopt) *
                  body.cost(stage.axes, axis, lanes_, result.staged());
    }
    result.work = iterations(kernel_.rows, axis) * row_cost;
    return result;
  }

  // Several vectors at a time give a reduction independent accumulators, and overlap the long
  // chains of a transcendental function. Across rows, they also make each visit to memory a longer
  // one.
  int widening(const Schedule& chosen) const {
    const auto length = [&](const Nest& each) {
      return each.is_vectorized ? kernel_.extents[each.loops.back()].estimate() : 0;
    };
    std::int64_t longest = length(chosen.rows);
    double cost = kernel_.stages.empty() ? row_.cost(kernel_.rows, std::nullopt, 1) : 0;
    for (const auto& [stage, body, stage_nest] :
         llvm::zip(kernel_.stages, stages_, chosen.stages)) {
      longest = std::max(longest, length(stage_nest));
      cost += body.cost(stage.axes, std::nullopt, 1);
    }

    // A gather goes lane by lane, so more lanes only make more code.
    const bool gathers = llvm::any_of(kernel_.exprs, [&](const Expr& expr) {
      const auto is_along = [&](const Nest& each) {
        return each.is_vectorized &&
               (kernel_.exprs[expr.operands[0]].axes & just(each.loops.back())) != 0;
      };
      return expr.kind == ExprKind::Load && !expr.operands.empty() &&
             (is_along(chosen.rows) || llvm::any_of(chosen.stages, is_along));
    });
    const bool is_light = cost <= max_light_cost;
    // Each vector of the rows takes a pass over all the indices. Two threads can share a scatter's.
    const bool follows_indices = llvm::any_of(kernel_.exprs, [](const Expr& expr) {
      return expr.kind == ExprKind::Load && !expr.operands.empty();
    });
    if (follows_indices && !kernel_.stages.empty() && chosen.rows.is_vectorized && !gathers &&
        is_light) {
      const std::int64_t vectors = length(chosen.rows) / lanes_ / (kernel_.is_ordered ? 2 : 1);
      return vectors >= max_widening ? max_widening : vectors >= 2 ? 2 : 1;
    }
    if (kernel_.is_ordered || gathers || longest < 16 * std::int64_t{lanes_} ||
        cost > max_widened_cost || (kernel_.stages.empty() && is_light)) {
      return 1;
    }
    return chosen.rows.is_vectorized && is_light ? max_widening : 2;
  }

  // A costly loop does not feel two more branches, and compiles in half the time with them.
  void choose_tails(Schedule& chosen) const {
    const auto choose = [](Nest& each, const Body& body) {
      each.includes_tail = each.is_vectorized && body.cost(just(each.loops.back()), std::nullopt,
                                                           1) >= min_cost_to_include_tail;
    };
    if (kernel_.stages.empty()) {
      choose(chosen.rows, row_);
    }
    for (auto&& [stage_nest, body] : llvm::zip(chosen.stages, stages_)) {
      choose(stage_nest, body);
    }
  }

  // Such as three coordinates, which then need no mask and no loop. No task cuts a vector, and none
  // cuts a stage unless it is in parts.
  void fix_short_extents(Schedule& chosen) const {
    const auto fix = [&](Nest& each) {
      const Size extent = kernel_.extents[each.loops.back()];
      if (kernel_.parts == 1 && extent.is_constant() && extent.example() <= max_short_extent &&
          extent.example() < chosen.lanes) {
        each.short_extent = static_cast<int>(extent.example());
      }
    };
    if (chosen.rows.is_vectorized) {
      fix(chosen.rows);
    }
    for (auto&& [each, body] : llvm::zip(chosen.stages, stages_)) {
      if (each.is_vectorized ||
          (!each.loops.empty() &&
           body.cost(just(each.loops.back()), std::nullopt, 1) <= max_light_cost)) {
        fix(each);
      }
    }
  }

  void choose_cached(Schedule& chosen) const {
    std::vector<int> costs(kernel_.exprs.size());  // Of recomputing each within a stage.
    for (const auto& [id, expr] : llvm::enumerate(kernel_.exprs)) {
      if (!kernel::is_subset(expr.axes, kernel_.rows)) {
        costs[id] = kernel::cost_of(expr.opcode);
        for (const ExprId operand : expr.operands) {
          costs[id] = std::min(costs[id] + costs[operand], 1000);
        }
      }
    }

    for (const auto& [position, later] : llvm::enumerate(chosen.stages)) {
      if (!later.is_vectorized || later.loops.size() > 1 ||
          kernel_.extents[later.loops[0]].example() > max_cached_row) {
        continue;
      }
      const auto is_known = [&, position = position](ExprId id) {
        return llvm::any_of(llvm::seq(position), [&](std::size_t earlier) {
          return kernel_.stages[earlier].axes == kernel_.stages[position].axes &&
                 stages_[earlier].needs(id);
        });
      };
      cache_frontier(roots_of(kernel_, kernel_.stages[position]), costs, is_known, chosen.cached);
    }
    // Each stage with one loop that computes a cached value fills a row with it.
    for (const auto& [each, body] : llvm::zip(chosen.stages, stages_)) {
      if (each.is_vectorized && each.loops.size() == 1 &&
          llvm::any_of(chosen.cached, std::bind_front(&Body::needs, &body))) {
        can_assume_at_most(kernel_.extents[each.loops[0]], max_cached_row);
      }
    }
  }

  // Caches the known costly values that lie nearest to the roots.
  void cache_frontier(llvm::ArrayRef<ExprId> roots, llvm::ArrayRef<int> costs,
                      llvm::function_ref<bool(ExprId)> is_known,
                      std::vector<ExprId>& cached) const {
    std::vector<bool> is_wanted(kernel_.exprs.size());
    for (const ExprId root : roots) {
      is_wanted[root] = true;
    }
    for (auto id = static_cast<ExprId>(kernel_.exprs.size()); id-- > 0;) {
      const Expr& expr = kernel_.exprs[id];
      if (!is_wanted[id] || costs[id] < min_cached_cost || llvm::is_contained(cached, id)) {
        continue;
      }
      if (is_known(id) && expr.dtype != DType::Bool && cached.size() < max_cached_values) {
        cached.push_back(id);
        continue;
      }
      for (const ExprId operand : expr.operands) {
        is_wanted[operand] = true;
      }
    }
  }

  // During the second stage, when memory would be idle.
  void prefetch_next_row(Schedule& chosen) const {
    if (chosen.stages.size() < 2 || !chosen.stages[1].is_vectorized || chosen.rows.loops.empty()) {
      return;
    }
    for (const auto& [id, expr] : llvm::enumerate(kernel_.exprs)) {
      if (expr.kind == ExprKind::Load && expr.operands.empty() && stages_[0].needs(id)) {
        const kernel::Affine& position = kernel_.accesses[expr.immediate].position;
        if (position.stride(chosen.stages[1].loops.back()) == 1 &&
            position.stride(chosen.rows.loops.back()) != 0) {
          chosen.stages[1].prefetches.push_back(
              {static_cast<std::uint32_t>(expr.immediate), chosen.rows.loops.back(), 1});
        }
      }
    }
  }

  // The processor's own prefetcher does not follow a stride that leaves the page.
  void prefetch_down_columns(Schedule& chosen) const {
    if (!chosen.rows.is_vectorized) {
      return;
    }
    for (auto&& [nest, body] : llvm::zip(chosen.stages, stages_)) {
      for (const auto& [id, expr] : llvm::enumerate(kernel_.exprs)) {
        if (expr.kind == ExprKind::Load && expr.operands.empty() && body.needs(id)) {
          const kernel::Affine& position = kernel_.accesses[expr.immediate].position;
          if (position.stride(chosen.rows.loops.back()) == 1 &&
              !is_compiled_in(position.stride(nest.loops.back()))) {
            nest.prefetches.push_back({static_cast<std::uint32_t>(expr.immediate),
                                       nest.loops.back(), column_prefetch_distance});
          }
        }
      }
    }
  }

  const Kernel& kernel_;
  int lanes_;
  Body row_;
  std::vector<Body> stages_;
};

}  // namespace

Schedule schedule(const Kernel& kernel, const Target& target) {
  return Scheduler(kernel, target).run();
}

Schedule schedule_along(const Kernel& kernel, Axis axis, const Target& target) {
  return Scheduler(kernel, target).along(axis);
}

}  // namespace taper::cpu
