#include "planner/reduction_order.h"

#include <algorithm>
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
constexpr std::size_t max_sources = 8;

// The distinct strides of what a step's elements are computed from, one for one.
using Sources = llvm::SmallVector<const Sizes*, 2>;

class SourceFinder {
 public:
  explicit SourceFinder(const Trace& trace) : steps_(trace.steps), sources_(steps_.size()) {
    for (const auto [step, sources] : llvm::zip(steps_, sources_)) {
      for (const View& operand :
           step.kind == StepKind::Elementwise ? llvm::ArrayRef(step.operands) : std::nullopt) {
        add(operand, sources);
      }
    }
  }

  void add(const View& view, Sources& sources) const {
    const Step& step = steps_[view.step];
    const bool is_whole = step.kind == StepKind::Elementwise && view.dtype == step.layout.dtype &&
                          view.rank() == step.layout.rank() &&
                          equal_sizes(view.strides, step.layout.strides) &&
                          equal_sizes(view.sizes, step.layout.sizes);
    for (const Sizes* strides : is_whole ? sources_[view.step] : Sources{&view.strides}) {
      const auto is_alike = [&](const Sizes* other) { return *other == *strides; };
      if (sources.size() < max_sources && llvm::none_of(sources, is_alike)) {
        sources.push_back(strides);
      }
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
    order.is_laned = takes_lanes(best != loops.rend());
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
      const auto follows_on = [&](const Sizes* strides) {
        return equal((*strides)[loops.back().back()], (*strides)[dim] * source_.sizes[dim]);
      };
      const bool joins =
          !loops.empty() && follows_on(&source_.strides) && llvm::all_of(sources_, follows_on);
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
    return llvm::all_of(sources_, [&](const Sizes* strides) { return is_near((*strides)[dim]); });
  }

  // Whether what is strided along it repeats along another, as in a distance between all pairs, and
  // so is worth transposing once.
  bool is_shared(std::int64_t dim) const {
    return llvm::all_of(sources_, [&](const Sizes* strides) {
      return is_near((*strides)[dim]) ||
             llvm::any_of(kept_, [&](std::int64_t other) { return (*strides)[other] == 0; });
    });
  }

  bool takes_lanes(bool has_dense_loop) const {
    const Size length = kernel::reduction_length(step_);
    const bool has_dense_rows =
        llvm::any_of(kept_, [&](std::int64_t dim) { return is_dense(dim); });
    const bool has_shared_rows =
        llvm::any_of(kept_, [&](std::int64_t dim) { return is_shared(dim); });
    if (kept_.empty() || (has_dense_loop && !has_shared_rows)) {
      return true;
    }
    if (has_dense_rows && !has_dense_loop) {
      return are_at_least_zero(
          {length - min_long_reduction, max_short_loop - step_.layout.numel()});
    }
    return length > max_short_reduction;
  }

  const Step& step_;
  const View& source_;
  Sources sources_;
  Shape kept_;
};

}  // namespace

void fix_reduction_orders(Trace& trace, const Machines& machines) {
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
