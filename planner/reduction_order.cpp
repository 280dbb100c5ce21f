#include "planner/reduction_order.h"

#include <algorithm>
#include <optional>
#include <vector>

#include <llvm/ADT/Sequence.h>

#include "backends/kernel/lower.h"
#include "core/dtype.h"

namespace taper {
namespace {

// A loop of this many elements would leave most of a vector empty.
constexpr std::int64_t max_short_loop = 4;
// Up to this length, combining lanes would take about as long as filling them.
constexpr std::int64_t max_short_reduction = 64;
constexpr std::int64_t min_long_reduction = 256;
constexpr std::int64_t max_narrow_laned_sum = 1024;
constexpr std::size_t max_sources = 8;

// The distinct strides of what a step's elements are computed from, one for one.
using Sources = llvm::SmallVector<Sizes, 2>;

// For each axis of the view, the step's own, if the two differ only in axes of size 1.
std::optional<Shape> match_axes(const View& view, const SizedLayout& layout) {
  Shape axes(view.rank(), -1);
  std::size_t own = 0;
  const auto skip_ones = [&] {
    while (own < layout.rank() && layout.sizes[own] == 1) {
      ++own;
    }
  };
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.sizes[axis] != 1) {
      skip_ones();
      if (own == layout.rank() || !equal(view.strides[axis], layout.strides[own]) ||
          !equal(view.sizes[axis], layout.sizes[own])) {
        return std::nullopt;
      }
      axes[axis] = static_cast<std::int64_t>(own++);
    }
  }
  skip_ones();
  return own == layout.rank() && view.dtype == layout.dtype ? std::optional(axes) : std::nullopt;
}

// It looks through elementwise steps, and through reductions as short as one over coordinates.
class SourceFinder {
 public:
  explicit SourceFinder(const Trace& trace) : steps_(trace.steps), sources_(steps_.size()) {
    for (const auto [step, sources] : llvm::zip(steps_, sources_)) {
      const bool is_mapped = step.kind == StepKind::Elementwise || step.kind == StepKind::Reduce;
      for (const View& operand : is_mapped ? llvm::ArrayRef(step.operands) : std::nullopt) {
        add(operand, sources);
      }
    }
  }

  void add(const View& view, Sources& sources) const {
    const auto add_once = [&](const Sizes& strides) {
      if (sources.size() < max_sources && !llvm::is_contained(sources, strides)) {
        sources.push_back(strides);
      }
    };
    const Step& step = steps_[view.step];
    const std::optional<Shape> axes =
        sources_[view.step].empty() ? std::nullopt : match_axes(view, step.layout);
    if (!axes || (step.kind == StepKind::Reduce &&
                  (step.layout.numel() == 1 || kernel::reduction_length(step) > max_short_loop))) {
      return add_once(view.strides);
    }
    for (const Sizes& strides : sources_[view.step]) {
      add_once(Sizes(
          llvm::map_range(*axes, [&](std::int64_t axis) { return axis < 0 ? 0 : strides[axis]; })));
    }
  }

 private:
  const std::vector<Step>& steps_;
  std::vector<Sources> sources_;
};

class OrderChooser {
 public:
  OrderChooser(const Step& step, Sources sources)
      : step_(step), source_(step.operands[0]), sources_(std::move(sources)) {
    for (const std::int64_t dim : llvm::seq<std::int64_t>(source_.rank())) {
      if (source_.sizes[dim] != 1 && !llvm::is_contained(step.dims, dim)) {
        kept_.push_back(dim);
      }
    }
  }

  ReductionOrder choose() const {
    std::vector<Shape> loops = find_loops();
    ReductionOrder order;
    if (loops.empty()) {
      return order;
    }
    const auto is_long = [&](const Shape& loop) {
      return loops.size() == 1 || length_of(loop) > max_short_loop;
    };
    auto best = std::find_if(loops.rbegin(), loops.rend(), [&](const Shape& loop) {
      return is_dense(loop.back()) && is_long(loop);
    });
    choose_lanes(order, best != loops.rend());
    if (order.is_laned) {
      best = best != loops.rend() ? best : std::find_if(loops.rbegin(), loops.rend() - 1, is_long);
      std::rotate(loops.rbegin(), best, best + 1);
    }

    for (const Shape& loop : loops) {
      for (const std::int64_t dim : loop) {
        order.dims.push_back(dim);
        order.is_joined.push_back(dim != loop.front());
      }
    }
    return order;
  }

 private:
  // The reduced dimensions, outermost first, in runs that every source lets merge.
  std::vector<Shape> find_loops() const {
    Shape dims = step_.dims;
    llvm::erase_if(dims, [&](std::int64_t dim) { return source_.sizes[dim] == 1; });
    std::ranges::sort(dims);
    std::ranges::stable_sort(dims, [&](std::int64_t left, std::int64_t right) {
      return abs(source_.strides[left]) > abs(source_.strides[right]);
    });

    std::vector<Shape> loops;
    for (const std::int64_t dim : dims) {
      const auto follows_on = [&](const Sizes& strides) {
        return equal(strides[loops.back().back()], strides[dim] * source_.sizes[dim]);
      };
      const bool joins =
          !loops.empty() && follows_on(source_.strides) && llvm::all_of(sources_, follows_on);
      (joins ? loops.back() : loops.emplace_back()).push_back(dim);
    }
    return loops;
  }

  Size length_of(const Shape& loop) const {
    Size length = 1;
    for (const std::int64_t dim : loop) {
      length *= source_.sizes[dim];
    }
    return length;
  }

  static bool is_near(Size stride) { return stride == 0 || stride == 1 || stride == -1; }

  bool is_dense(std::int64_t dim) const {
    return llvm::all_of(sources_, [&](const Sizes& strides) { return is_near(strides[dim]); });
  }

  // Whether what is strided along it repeats along another, as in a distance between all pairs, and
  // so is worth transposing once.
  bool is_shared(std::int64_t dim) const {
    return llvm::all_of(sources_, [&](const Sizes& strides) {
      return is_near(strides[dim]) ||
             llvm::any_of(kept_, [&](std::int64_t other) { return strides[other] == 0; });
    });
  }

  // Whether what is strided along it is the same throughout a reduction, and so is gathered once.
  bool is_dense_or_fixed(std::int64_t dim) const {
    return llvm::all_of(sources_, [&](const Sizes& strides) {
      return is_near(strides[dim]) ||
             llvm::all_of(step_.dims, [&](std::int64_t other) { return strides[other] == 0; });
    });
  }

  void choose_lanes(ReductionOrder& order, bool has_dense_loop) const {
    const Size length = kernel::reduction_length(step_);
    const bool has_dense_rows =
        llvm::any_of(kept_, [&](std::int64_t dim) { return is_dense_or_fixed(dim); });
    const bool has_shared_rows =
        llvm::any_of(kept_, [&](std::int64_t dim) { return is_shared(dim); });
    const bool widens = step_.opcode == Opcode::Add && real_dtype(source_.dtype) != DType::Float64;
    if (kept_.empty() || (has_dense_loop && !has_shared_rows)) {
      order.is_laned = true;
    } else if (has_dense_rows && !has_dense_loop) {
      order.is_laned =
          are_at_least_zero({length - min_long_reduction, max_short_loop - step_.layout.numel()});
      order.is_narrow = widens && !order.is_laned && length <= max_short_reduction;
    } else {
      order.is_laned = length > max_short_reduction;
      order.is_narrow = !order.is_laned;
    }
    order.is_narrow =
        widens && (order.is_narrow || (order.is_laned && length <= max_narrow_laned_sum));
  }

  const Step& step_;
  const View& source_;
  Sources sources_;
  Shape kept_;
};

}  // namespace

void fix_reduction_orders(Trace& trace, const Machines& machines) {
  for (Step& step : trace.steps) {
    const std::int64_t longest =
        step.kind == StepKind::Reduce ? machines[step].traits().longest_narrow_sum : 0;
    if (longest > 0 && step.opcode == Opcode::Add &&
        real_dtype(step.layout.dtype) == DType::Float32) {
      // Along memory, many more threads share it.
      step.order.is_narrow = kernel::reduction_length(step) <=
                                 (kernel::reduces_along_memory(step) ? 32 : 1) * longest &&
                             machines[step].reduction_parts(step) == 1;
    }
  }

  const auto needs_order = [&](const Step& step) {
    return step.kind == StepKind::Reduce && category_of(step.layout.dtype) >= Category::Floating &&
           machines[step].traits().reduction_lanes > 0;
  };
  if (llvm::none_of(trace.steps, needs_order)) {
    return;
  }
  const SourceFinder finder(trace);
  for (Step& step : trace.steps) {
    if (needs_order(step)) {
      Sources sources;
      finder.add(step.operands[0], sources);
      step.order = OrderChooser(step, std::move(sources)).choose();
    }
  }
}

}  // namespace taper
